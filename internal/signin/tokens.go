package signin

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"qz/internal/passwords"
)

const (
	// A shorter value, such as "true" or "en", is also ordinary text of a page.
	shortestCookie = 8
	shortestToken  = 16
	mostTokens     = 2000
)

var (
	tokenRun       = regexp.MustCompile(`[\w.~+/=%-]+`)
	credentialName = regexp.MustCompile(`(?i)token|secret|sess|auth|jwt|key|pass|sid|csrf`)
	dateOrPath     = regexp.MustCompile(`^(\d{4}-\d\d-\d\d|/)`)
)

// Tokens returns the values that could sign someone in, the longest first. It leaves out settings and names, which a
// page shows as its own text.
func (s *State) Tokens() []string {
	found := map[string]bool{}
	add := func(name, value string, isCredential bool) {
		if len(value) >= shortestCookie && (isCredential || credentialName.MatchString(name)) {
			found[value] = true
		}
		// A value may be JSON, or hold several fields.
		for _, run := range tokenRun.FindAllString(value, -1) {
			if len(run) >= shortestToken && strings.ContainsAny(run, "0123456789") && !dateOrPath.MatchString(run) {
				found[run] = true
			}
		}
	}
	for _, cookie := range s.Cookies {
		add(cookie.Name, cookie.Value, cookie.HTTPOnly)
		if decoded, err := url.PathUnescape(cookie.Value); err == nil {
			add(cookie.Name, decoded, cookie.HTTPOnly)
		}
	}
	for _, origin := range s.Origins {
		for _, item := range origin.LocalStorage {
			add(item.Name, item.Value, false)
		}
		for _, database := range origin.IndexedDB {
			add("", string(database), false)
		}
	}
	tokens := slices.SortedFunc(maps.Keys(found), func(a, b string) int { return len(b) - len(a) })
	return tokens[:min(len(tokens), mostTokens)]
}

// Hider replaces tokens in text. A nil *Hider hides nothing.
type Hider struct{ replacer *strings.Replacer }

// NewHider returns nil if there are no tokens. Of two that start alike, the longer must come first.
func NewHider(tokens []string) *Hider {
	if len(tokens) == 0 {
		return nil
	}
	var pairs []string
	for _, token := range tokens {
		pairs = append(pairs, token, passwords.Hidden, url.QueryEscape(token), passwords.Hidden)
	}
	return &Hider{strings.NewReplacer(pairs...)}
}

// Hide replaces each token, also where a URL has escaped it.
func (h *Hider) Hide(text string) string {
	if h == nil {
		return text
	}
	return h.replacer.Replace(text)
}
