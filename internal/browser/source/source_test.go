package source

import (
	"context"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const pageURL = "http://localhost:3000/orders"

// oneMap is a browser whose every script names one map.
type oneMap struct {
	content     string
	loads       int
	withCookies bool
	mapURL      string
}

func (m *oneMap) ScriptAt(context.Context, Frame) (Script, error) {
	return Script{MapURL: m.mapURL}, nil
}

func (m *oneMap) Load(_ context.Context, _ string, withCookies bool, limit int) ([]byte, error) {
	m.loads++
	m.withCookies = withCookies
	if len(m.content) > limit {
		return nil, ErrTooLarge
	}
	return []byte(m.content), nil
}

func TestPlace(t *testing.T) {
	const good = `{"version": 3, "sources": ["../src/a.ts"], "mappings": "AAIA;;IACA"}`
	for name, each := range map[string]struct {
		content string
		line    int
		want    string
	}{
		"mapped":                        {good, 1, "src/a.ts:5"},
		"a byte order mark":             {"\uFEFF" + good, 1, "src/a.ts:5"},
		"a guard line":                  {")]}'\r\n" + good, 1, "src/a.ts:5"},
		"before its line's first place": {good, 3, "src/a.ts:6"},
		"a line with no place":          {good, 2, "assets/a.js:2:1 (not in its source map)"},
		"sections": {`{"version": 3, "sections": [{"offset": {"line": 1, "column": 0}, "map": ` + good + `}]}`,
			2, "src/a.ts:5"},
		"a section with no map": {`{"version": 3, "sections": [{}]}`, 1, "assets/a.js:1:1 (its source map is broken)"},
		"cut short":             {good[:30], 1, "assets/a.js:1:1 (its source map is broken)"},
		"too long":              {strings.Repeat(" ", largestMap+1), 1, "assets/a.js:1:1 (" + errHuge.Error() + ")"},
		"too many places":       {strings.Repeat("A,", mostSegments+1), 1, "assets/a.js:1:1 (" + errHuge.Error() + ")"},
	} {
		browser := &oneMap{content: each.content, mapURL: "a.js.map"}
		resolver := NewResolver(browser, pageURL)
		for range 2 {
			frame := Frame{URL: "http://localhost:3000/assets/a.js", Line: each.line, Column: 1}
			if got := resolver.Place(t.Context(), frame).String(); got != each.want {
				t.Errorf("%s: got %s, want %s", name, got, each.want)
			}
		}
		if browser.loads != 1 || !browser.withCookies {
			t.Errorf("%s: %d loads, with cookies: %v", name, browser.loads, browser.withCookies)
		}
	}
}

func TestAMapGetsNoCookiesOfAnotherSiteAndIsNoFile(t *testing.T) {
	frame := Frame{URL: "http://localhost:3000/a.js", Line: 1, Column: 1}
	other := &oneMap{mapURL: "https://bank.example/transfer"}
	NewResolver(other, pageURL).Place(t.Context(), frame)
	file := &oneMap{mapURL: "file:///home/ada/notes.map"}
	NewResolver(file, pageURL).Place(t.Context(), frame)
	advert := &oneMap{mapURL: "http://localhost:3000/logout"}
	NewResolver(advert, pageURL).Place(t.Context(), Frame{URL: "https://ads.example/a.js", Line: 1, Column: 1})
	if other.loads != 1 || other.withCookies || file.loads != 0 || advert.loads != 1 || advert.withCookies {
		t.Errorf("another site: %+v; a file: %+v; another site's script: %+v", other, file, advert)
	}
}

func TestParseStack(t *testing.T) {
	const stack = "Error: at a.js:1:2\n    at async Cart.save [as run] (http://h/a (1).js?t=5:3:4)\n" +
		"    at Array.map (<anonymous>)\n    at http://h/b.js:5:6\n" +
		"    at eval (eval at f (http://h/c.js:1:1), <anonymous>:1:1)"
	want := []Frame{{"Cart.save [as run]", "http://h/a (1).js?t=5", 3, 4}, {"", "http://h/b.js", 5, 6}}
	if diff := cmp.Diff(want, ParseStack(stack)); diff != "" {
		t.Error(diff)
	}
	if got := WithoutFrames(stack + " and more"); got != "Error: at a.js:1:2 and more" {
		t.Errorf("without frames: %q", got)
	}
}

func TestMapURLIn(t *testing.T) {
	for text, want := range map[string]string{
		"a()\r\n//# sourceMappingURL=a.js.map\r\n":           "a.js.map",
		"a{}/*# sourceMappingURL=data:a/json;base64,e/0= */": "data:a/json;base64,e/0=",
		"a('sourceMappingURL=' + b)":                         "",
		"sourceMappingURL=a":                                 "",
	} {
		if got := MapURLIn(text); got != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
}
