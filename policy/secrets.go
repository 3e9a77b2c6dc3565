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
	maxSecrets     = 20
	maxSecretBytes = 4096
)

var (
	secretName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,63}$`)
	jsonText   = regexp.MustCompile(`"(\\.|[^"\\])*":?`)
	// partialTest matches CSS operators such as ^=, with which a selector could guess a value piece by piece.
	partialTest = regexp.MustCompile(`(?s)[\^$*~|]\s*(/\*.*?\*/\s*)*=`)
)

// Key is a secret: a named value that an agent can have qz type, but never sees.
type Key struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	// Site is set if the secret was stored for one site only.
	Site string `json:"site,omitempty"`
}

// Check returns an error if the secret could not be typed or masked.
func (k Key) Check() error {
	switch {
	case !secretName.MatchString(k.Name):
		// The name may be the value, given by mistake, so the error does not repeat it.
		return errors.New("a secret's name is like SITE_PASSWORD: letters, digits and underscores")
	case strings.TrimSpace(k.Value) == "":
		return fmt.Errorf("secret %s is empty", k.Name)
	case len(k.Value) > maxSecretBytes || !utf8.ValidString(k.Value):
		return fmt.Errorf("secret %s must be text of up to %d bytes", k.Name, maxSecretBytes)
	}
	return nil
}

// Secrets holds the secrets of a session. A nil *Secrets has none and masks nothing.
type Secrets struct {
	// keys are all that is masked. Only those in typable may be typed.
	keys, typable []Key
	rules         *Rules
	// spellings matches every encoding of the secrets, with one group for each secret.
	spellings *regexp.Regexp
	// neverMasked matches text that a short secret must not garble: handles, tab ids and earlier <secret> marks.
	neverMasked *regexp.Regexp
}

// NewSecrets validates the secrets of a session with the given rules. It returns nil if there are none.
func NewSecrets(keys []Key, rules *Rules) (*Secrets, error) {
	switch {
	case len(keys) == 0:
		return nil, nil
	case len(keys) > maxSecrets:
		return nil, fmt.Errorf("a session has up to %d secrets", maxSecrets)
	case rules.public:
		return nil, errors.New("secrets cannot go with any public site, to which a page could send them; name the sites")
	case len(rules.sites) == 0:
		return nil, errors.New("a secret needs --site, which says where it may be typed")
	}
	return newSecrets(keys, keys, rules)
}

// With returns secrets that also mask the credentials of an Access, which cannot be typed.
func (s *Secrets) With(access Access) (*Secrets, error) {
	masked := access.maskedKeys()
	switch {
	case len(masked) == 0:
		return s, nil
	case s == nil:
		return newSecrets(masked, nil, nil)
	}
	return newSecrets(slices.Concat(s.keys, masked), s.typable, s.rules)
}

// Names lists the secrets that may be typed.
func (s *Secrets) Names() (names []string) {
	if s == nil {
		return nil
	}
	for _, key := range s.typable {
		names = append(names, key.Name)
	}
	return names
}

func newSecrets(keys, typable []Key, rules *Rules) (*Secrets, error) {
	// If one secret is a prefix of another, the longer one must be tried first.
	longestFirst := func(a, b Key) int { return cmp.Compare(len(b.Value), len(a.Value)) }
	keys = slices.SortedStableFunc(slices.Values(keys), longestFirst)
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
	secrets := &Secrets{keys: keys, typable: typable, rules: rules, spellings: spellings}
	_, names := secrets.Pattern()
	marks := `<secret>(` + strings.Join(names, "|") + `)</secret>`
	secrets.neverMasked = regexp.MustCompile(`\[t\d+\.\d+\]|^(uid:t\d+\.\d+|t\d+)$|(?m:^t\d+ )|` + marks)
	return secrets, nil
}

// Pattern returns a regular expression for masking inside a page, and the name of the secret that each of its groups
// matches. The expression must be applied without regard to case.
func (s *Secrets) Pattern() (source string, names []string) {
	if s == nil {
		return "", nil
	}
	for _, key := range s.keys {
		names = append(names, key.Name)
	}
	return strings.TrimPrefix(s.spellings.String(), "(?i)"), names
}

// Mask replaces each secret, in every encoding that qz knows, with <secret>NAME</secret>.
func (s *Secrets) Mask(text string) string {
	if s == nil {
		return text
	}
	found := s.spellings.FindAllStringSubmatchIndex(text, -1)
	if found == nil {
		return text
	}
	kept := s.neverMasked.FindAllStringIndex(text, -1)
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
		// After the whole match come two offsets for each group. Only the group that matched has any that are not -1.
		group := slices.IndexFunc(match[2:], func(at int) bool { return at >= 0 }) / 2
		key := s.keys[group]
		masked.WriteString(text[done:start] + "<secret>" + key.Name + "</secret>")
		done = end
	}
	return masked.String() + text[done:]
}

// MaskJSON masks the strings of a JSON value. It leaves property names and numbers alone, since programs rely on them.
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

func (s *Secrets) named(name string) (Key, error) {
	names := s.Names()
	if at := slices.Index(names, name); at >= 0 {
		return s.typable[at], nil
	}
	failure := fault.New(fault.InvalidArguments, "this session has no secret %s. Nothing was typed.", words.Quote(name))
	if len(names) == 0 {
		return Key{}, failure.Because(fault.NeedsFlag).
			Advise("The person can start qz with --site URL --secret NAME.")
	}
	return Key{}, failure.Advise("Its secrets are: %s.", strings.Join(slices.Sorted(slices.Values(names)), ", "))
}

// CheckName returns an error if the session has no secret of that name.
func (s *Secrets) CheckName(name string) error {
	_, err := s.named(name)
	return err
}

// ValueFor returns a secret's value, if it may be typed into a frame of that origin.
func (s *Secrets) ValueFor(name, origin string) (string, error) {
	key, err := s.named(name)
	if err != nil {
		return "", err
	}
	rules := *s.rules
	if own, err := parseSite(key.Site); err == nil {
		rules.sites = []site{own}
	}
	if host, port, err := destination(origin); err != nil || rules.refusesName(host, port) != "" {
		return "", fault.New(fault.Blocked, "%s may be typed only on %s, and this field's frame is of %s.",
			name, &rules, words.Quote(origin))
	}
	return key.Value, nil
}

// CheckSelector refuses a CSS selector that could be used to guess a secret piece by piece.
func (s *Secrets) CheckSelector(css string) error {
	if len(s.Names()) > 0 && partialTest.MatchString(css) {
		return fault.New(fault.Blocked,
			"in a session with secrets, CSS may not test part of an attribute's value, as %s does.", words.Quote(css)).
			Advise("Test the whole value, or use role, name or text.")
	}
	return nil
}
