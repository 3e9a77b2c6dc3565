package rig

import (
	"regexp"
	"strings"
	"testing"

	"qz/catalog"
)

// Reply is a tool's result, with methods that assert on it.
type Reply struct {
	catalog.Result
	T testing.TB
}

var randomMark = regexp.MustCompile(`(?m)^(</?page-)\w{6}`)

// Steady returns the text without the random marker around page content.
// The marker could by chance spell a tab's ID or another short word that a test looks for.
func (r Reply) Steady() string { return randomMark.ReplaceAllString(r.Text, "${1}______") }

// OK fails the test unless the call succeeded and its text has each part.
func (r Reply) OK(parts ...string) Reply {
	r.T.Helper()
	if r.Failed {
		r.T.Fatalf("the call failed: %s", r.Text)
	}
	return r.Has(parts...)
}

// Fails fails the test unless the call failed with the code and its text has each part.
func (r Reply) Fails(code string, parts ...string) Reply {
	r.T.Helper()
	if !r.Failed || !strings.HasPrefix(r.Text, code+": ") {
		r.T.Fatalf("want %s, got: %s", code, r.Text)
	}
	return r.Has(parts...)
}

// Has fails the test unless the text has each part.
func (r Reply) Has(parts ...string) Reply {
	r.T.Helper()
	for _, part := range parts {
		if !strings.Contains(r.Steady(), part) {
			r.T.Fatalf("the result lacks %q", part)
		}
	}
	return r
}

// Lacks fails the test if the text has any of the parts.
func (r Reply) Lacks(parts ...string) Reply {
	r.T.Helper()
	for _, part := range parts {
		if strings.Contains(r.Steady(), part) {
			r.T.Fatalf("the result has %q", part)
		}
	}
	return r
}

// Handle returns the first handle after a text, on its line.
func (r Reply) Handle(after string) string {
	r.T.Helper()
	return r.Match(regexp.QuoteMeta(after) + `.*?\[(t\d+\.\d+)\]`)
}

// Match returns the last group of a regular expression that the text must match.
func (r Reply) Match(pattern string) string {
	r.T.Helper()
	found := regexp.MustCompile(pattern).FindStringSubmatch(r.Steady())
	if found == nil {
		r.T.Fatalf("the result does not match %s", pattern)
	}
	return found[len(found)-1]
}
