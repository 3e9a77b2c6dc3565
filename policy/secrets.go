package policy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"qz/internal/fault"
	"qz/internal/words"
)

const (
	mostSecrets   = 20
	longestSecret = 4096
)

var (
	secretName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,63}$`)
	jsonText   = regexp.MustCompile(`"(\\.|[^"\\])*":?`)
	// partialTest finds ^= and its like, with which a selector could spell a value out.
	partialTest = regexp.MustCompile(`(?s)[\^$*~|]\s*(/\*.*?\*/\s*)*=`)
)

// Key is a value that an agent may have typed and never see.
type Key struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	// Site is set for a stored key that was given for one site alone.
	Site string `json:"site,omitempty"`
}

// Check refuses a key that could not be typed or masked.
func (k Key) Check() error {
	switch {
	case !secretName.MatchString(k.Name):
		// It may be the value, given by mistake, so it is not repeated.
		return errors.New("a secret's name is like SITE_PASSWORD: letters, digits and underscores")
	case strings.TrimSpace(k.Value) == "":
		return fmt.Errorf("secret %s is empty", k.Name)
	case len(k.Value) > longestSecret || !utf8.ValidString(k.Value):
		return fmt.Errorf("secret %s must be text of up to %d bytes", k.Name, longestSecret)
	}
	return nil
}

// Secrets are a session's keys. A nil value has none, and masks nothing.
type Secrets struct {
	keys  []Key
	rules *Rules
	// spellings has a group for each key.
	spellings *regexp.Regexp
	// untouchable is what a short key must not garble: handles, tab ids, and the marks of an earlier masking.
	untouchable *regexp.Regexp
}

// NewSecrets returns nil for no keys.
func NewSecrets(keys []Key, rules *Rules) (*Secrets, error) {
	switch {
	case len(keys) == 0:
		return nil, nil
	case len(keys) > mostSecrets:
		return nil, fmt.Errorf("a session has up to %d secrets", mostSecrets)
	case rules.public:
		return nil, errors.New("secrets cannot go with any public site, to which a page could send them; name the sites")
	case len(rules.sites) == 0:
		return nil, errors.New("a secret needs --site, which says where it may be typed")
	}
	// Of two keys where one starts the other, the longer must be tried first.
	keys = slices.SortedStableFunc(slices.Values(keys), func(a, b Key) int { return cmp.Compare(len(b.Value), len(a.Value)) })
	groups := make([]string, len(keys))
	for at, key := range keys {
		if err := key.Check(); err != nil {
			return nil, err
		}
		groups[at] = "(" + spellingsOf(key.Value) + ")"
	}
	spellings, err := regexp.Compile("(?i)" + strings.Join(groups, "|"))
	if err != nil {
		return nil, errors.New("the secrets are too long together to be masked")
	}
	secrets := &Secrets{keys: keys, rules: rules, spellings: spellings}
	_, names := secrets.Pattern()
	secrets.untouchable = regexp.MustCompile(`\[t\d+\.\d+\]|^(uid:t\d+\.\d+|t\d+)$|(?m:^t\d+ )|<secret>(` + strings.Join(names, "|") + `)</secret>`)
	return secrets, nil
}

// Pattern is for masking inside a page: a case-blind regular expression with a group for each of the names.
func (s *Secrets) Pattern() (source string, names []string) {
	if s == nil {
		return "", nil
	}
	for _, key := range s.keys {
		names = append(names, key.Name)
	}
	return strings.TrimPrefix(s.spellings.String(), "(?i)"), names
}

// Mask replaces each key, in every spelling that it knows, with <secret>NAME</secret>.
func (s *Secrets) Mask(text string) string {
	if s == nil {
		return text
	}
	found := s.spellings.FindAllStringSubmatchIndex(text, -1)
	if found == nil {
		return text
	}
	kept := s.untouchable.FindAllStringIndex(text, -1)
	var masked strings.Builder
	done := 0
	for _, match := range found {
		start, end := match[0], match[1]
		for len(kept) > 0 && kept[0][1] <= start {
			kept = kept[1:]
		}
		if len(kept) > 0 && kept[0][0] <= start && end <= kept[0][1] {
			continue
		}
		key := s.keys[slices.IndexFunc(match[2:], func(at int) bool { return at >= 0 })/2]
		masked.WriteString(text[done:start] + "<secret>" + key.Name + "</secret>")
		done = end
	}
	return masked.String() + text[done:]
}

// MaskJSON masks the strings of a JSON value, and leaves its keys and numbers, on which programs depend.
func (s *Secrets) MaskJSON(value []byte) []byte {
	if s == nil {
		return value
	}
	return jsonText.ReplaceAllFunc(value, func(literal []byte) []byte {
		var text string
		if json.Unmarshal(literal, &text) != nil {
			return literal
		}
		masked := s.Mask(text)
		if masked == text {
			return literal
		}
		var encoded bytes.Buffer
		encoder := json.NewEncoder(&encoded)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(masked)
		return bytes.TrimSpace(encoded.Bytes())
	})
}

func (s *Secrets) key(name string) (Key, error) {
	_, names := s.Pattern()
	if at := slices.Index(names, name); at >= 0 {
		return s.keys[at], nil
	}
	failure := fault.New(fault.InvalidArguments, "this session has no secret %s. Nothing was typed.", words.Quote(name))
	if s == nil {
		return Key{}, failure.Advise("The person can start qz with --site URL --secret NAME.")
	}
	return Key{}, failure.Advise("Its secrets are: %s.", strings.Join(slices.Sorted(slices.Values(names)), ", "))
}

// CheckName refuses a name that is none of the keys'.
func (s *Secrets) CheckName(name string) error {
	_, err := s.key(name)
	return err
}

// ValueFor returns a key's value, if it may be typed into a frame of that origin.
func (s *Secrets) ValueFor(name, origin string) (string, error) {
	key, err := s.key(name)
	if err != nil {
		return "", err
	}
	rules := *s.rules
	if own, err := parseSite(key.Site); err == nil {
		rules.sites = []site{own}
	}
	if host, port, err := destination(origin); err != nil || rules.refusesName(host, port) != "" {
		return "", fault.New(fault.Blocked, "%s may be typed only on %s, and this field's frame is of %s.", name, &rules, words.Quote(origin))
	}
	return key.Value, nil
}

// CheckSelector refuses CSS that could find a key out piece by piece.
func (s *Secrets) CheckSelector(css string) error {
	if s != nil && partialTest.MatchString(css) {
		return fault.New(fault.Blocked, "in a session with secrets, CSS may not test part of an attribute's value, as %s does.", words.Quote(css)).
			Advise("Test the whole value, or use role, name or text.")
	}
	return nil
}
