package durable

import (
	"regexp"
	"slices"
	"strings"
)

const (
	month = `(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|` +
		`Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)`
	anyDay = `(\w+ \d\d?(, \d{4})?|\d\d? \w+( \d{4})?)`
	// mixed is a digit beside a letter, which tells a hash from a word and from a number.
	mixed = `(?:\d[a-f]|[a-f]\d)`
)

// changing lists the parts of a name that differ from day to day, each with a pattern for its like. A bare number, as
// in "Heading 2" or "Order 77", is not among them: it says which element is meant.
var changing = []struct {
	part    *regexp.Regexp
	pattern string
	// isCount is true for a number that a page may leave out when it is 0.
	isCount bool
}{
	{part: regexp.MustCompile(`(?i)\b[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\b`), pattern: `[\w-]+`},
	{part: regexp.MustCompile(`\b(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})\b`), pattern: `[\d/.-]+`},
	{part: regexp.MustCompile(`\b(` + month + ` \d\d?(, \d{4})?|\d\d? ` + month + `( \d{4})?)\b`), pattern: anyDay},
	{part: regexp.MustCompile(`(?i)\b\d\d?:\d\d(:\d\d)?( ?[ap]m\b)?`), pattern: `[\d:]+( ?[aApP][mM])?`},
	{part: regexp.MustCompile(`\b\d+ \pL+ ago\b`), pattern: `(\w+ \w+ ago|last \w+|yesterday|(just )?now)`},
	{part: regexp.MustCompile(`#\d+\b`), pattern: `#\d+`},
	{part: regexp.MustCompile(`\b([\da-f]*` + mixed + `[\da-f]{5,}|[\da-f]{5,}` + mixed + `)\b`), pattern: `[\da-f]+`},
	{part: regexp.MustCompile(`\b\d{5,}\b`), pattern: `\d+`},
	{part: regexp.MustCompile(` ?\(\d[\d,.]*[k+]?\)`), pattern: `( ?\(\d\S*\))?`, isCount: true},
	{part: regexp.MustCompile(`^\d[\d,]* `), pattern: `[\d,]+ `, isCount: true},
}

// Part is a piece of a name: text that stays, or, if it has a Pattern, text that changes.
type Part struct {
	Text    string `json:"text"`
	Pattern string `json:"pattern,omitempty"`
	IsCount bool   `json:"isCount,omitempty"`
}

// Parts is a name in pieces.
type Parts []Part

// Split finds the dates, times, ids and counts in a name. `badge` is a number that the element shows in a box of its
// own, if any. Split returns nil if nothing changes, or if no word would be left.
func Split(name, badge string) Parts {
	parts := Parts{{Text: name}}
	if start, hasBadge := strings.CutSuffix(name, badge); hasBadge && badge != "" {
		start = strings.TrimRight(start, " ")
		parts = Parts{{Text: start}, {Text: name[len(start):], Pattern: `( ?\d\S*)?`, IsCount: true}}
	}
	for _, kind := range changing {
		for at := 0; at < len(parts); at++ {
			text := parts[at].Text
			found := kind.part.FindStringIndex(text)
			isStartOnly := strings.HasPrefix(kind.part.String(), "^")
			if parts[at].Pattern != "" || found == nil || (isStartOnly && at > 0) {
				continue
			}
			matched := Part{Text: text[found[0]:found[1]], Pattern: kind.pattern, IsCount: kind.isCount}
			parts = slices.Replace(parts, at, at+1, Part{Text: text[:found[0]]}, matched, Part{Text: text[found[1]:]})
		}
	}
	parts = slices.DeleteFunc(parts, func(each Part) bool { return each.Text == "" })
	changes := func(each Part) bool { return each.Pattern != "" }
	isWord := func(each Part) bool { return each.Pattern == "" && letters.MatchString(each.Text) }
	if !slices.ContainsFunc(parts, changes) || !slices.ContainsFunc(parts, isWord) {
		return nil
	}
	return parts
}

var (
	letters = regexp.MustCompile(`\pL`)
	special = regexp.MustCompile(`[\\^$.*+?()[\]{}|/]`)
)

// Escape returns a JavaScript regular expression that matches a text.
func Escape(text string) string { return special.ReplaceAllString(text, `\$0`) }

// Pattern returns a JavaScript regular expression for the whole name, whatever its changing parts have become.
func (p Parts) Pattern() string {
	pattern := "^"
	for _, each := range p {
		if each.Pattern == "" {
			pattern += Escape(each.Text)
		}
		pattern += each.Pattern
	}
	return pattern + "$"
}

// WithCounts returns the parts of a name in which each count must be there.
func (p Parts) WithCounts() Parts {
	counted := slices.Clone(p)
	for at := range counted {
		if counted[at].IsCount {
			counted[at].Pattern = strings.TrimSuffix(counted[at].Pattern, "?")
		}
	}
	return counted
}
