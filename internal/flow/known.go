package flow

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"qz/internal/browser/event"
	"qz/internal/store"
)

const mostKnown = 50

var (
	wordWithDigit = regexp.MustCompile(`[\w-]*\d[\w-]*`)
	manyStars     = regexp.MustCompile(`\*+`)
)

// Known is a trouble that the saved run had too, and that therefore does not fail a replay.
type Known struct {
	Kind event.TroubleKind `json:"kind"`
	// Pattern is the trouble's key, in which * stands for any text. In a path, it stands for one part.
	Pattern string `json:"pattern"`
}

// Matches reports whether a trouble is this one.
func (k Known) Matches(trouble event.Trouble) bool {
	anything := `[^/]*`
	if k.Kind == event.UncaughtError {
		anything = `.*`
	}
	expression := "^" + strings.ReplaceAll(regexp.QuoteMeta(k.Pattern), `\*`, anything) + "$"
	matches, _ := regexp.MatchString(expression, trouble.Key) // Everything in it is quoted.
	return matches && k.Kind == trouble.Kind
}

// known returns a trouble without the parts that differ in a replay: numbers, ids and the values of parameters.
func (p *parameters) known(trouble event.Trouble) Known {
	pattern := strings.ReplaceAll(trouble.Key, hidden, "*")
	for _, each := range p.bindings {
		if !each.isShort() {
			pattern = strings.ReplaceAll(pattern, each.literal, "*")
		}
	}
	pattern = manyStars.ReplaceAllString(wordWithDigit.ReplaceAllString(pattern, "*"), "*")
	// A message with no word left would stand for every error.
	if trouble.Kind == event.UncaughtError && !strings.ContainsFunc(pattern, unicode.IsLetter) {
		pattern = trouble.Key
	}
	return Known{trouble.Kind, pattern}
}

// notePages adds to a flow what its pages did in the saved run.
func (p *parameters) notePages(flow *Flow, source Source, entries []store.Entry) {
	entries = slices.Concat(loadsBefore(source, entries), entries)
	troubles, origins := slices.Clone(source.Latest.Troubles), slices.Clone(source.Latest.Origins)
	for at, entry := range entries {
		troubles = slices.Concat(troubles, entry.Facts.Troubles, pageLeftAsItWas(entries[at:]))
		origins = append(origins, entry.Facts.Origins...)
	}
	for _, trouble := range troubles {
		if known := p.known(trouble); !slices.Contains(flow.Known, known) && len(flow.Known) < mostKnown {
			flow.Known = append(flow.Known, known)
		}
	}
	// A page asks for each origin only once, perhaps in an attempt that is left out.
	for _, entry := range source.Journal {
		isKeptTab := func(kept store.Entry) bool { return kept.Tab == entry.Tab && kept.URL == entry.URL }
		if slices.ContainsFunc(entries, isKeptTab) {
			origins = append(origins, entry.Facts.Origins...)
		}
	}
	flow.Origins = slices.Compact(slices.Sorted(slices.Values(origins)))
}

// loadsBefore returns the entries before Since that loaded the pages on which the kept ones begin. A replay loads those
// pages again.
func loadsBefore(source Source, kept []store.Entry) (loads []store.Entry) {
	seen := map[string]bool{"": true}
	for _, first := range kept {
		if seen[first.Tab] {
			continue
		}
		seen[first.Tab] = true
		if navigation, _ := replayOf(source.Tools, first).(Navigation); navigation.URL != "" {
			continue
		}
		for _, earlier := range slices.Backward(source.Journal) {
			if earlier.Step < first.Step && earlier.Tab == first.Tab && earlier.Facts.Page.URL != "" {
				loads = append(loads, earlier)
				break
			}
		}
	}
	return loads
}

// pageLeftAsItWas returns a trouble if the first entry came to a blank page or a sign-in, and the run left that page
// without having used it.
func pageLeftAsItWas(entries []store.Entry) []event.Trouble {
	page := entries[0].Facts.Page
	if !page.Blank && !page.SignIn {
		return nil
	}
	for _, next := range entries[1:] {
		switch {
		case next.Tab != entries[0].Tab:
		case next.Done > 0 || (page.Blank && len(next.Elements) > 0):
			return nil
		case next.Role == store.RoleNavigation && page.Blank:
			return []event.Trouble{event.PageTrouble(event.BlankPage, page.URL)}
		case next.Role == store.RoleNavigation:
			return []event.Trouble{event.PageTrouble(event.SignInPage, page.URL)}
		}
	}
	return nil
}
