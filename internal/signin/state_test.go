package signin

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"qz/policy"
)

const sample = `{"cookies": [
	{"name": "sid", "value": "hush-hush", "domain": ".example.com", "sameSite": "lax"},
	{"name": "theme", "value": "midnight", "url": "https://shop.example.com/"},
	{"name": "parent", "value": "1", "domain": "example.com"},
	{"name": "sibling", "value": "1", "domain": "mail.example.com"}],
	"origins": [{"origin": "https://shop.example.com:8443/", "localStorage": [
		{"name": "user", "value": "{\"name\":\"Zoë\",\"since\":\"2024-01-02T03:04:05\",\"t\":\"eyJhbGciOiJIUzI1.e30\"}"}]}]}`

func TestReadsWhatWindowsSaves(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	for _, text := range []string{sample, "\uFEFF" + sample, wide} {
		state, err := Parse([]byte(text))
		if err != nil || !strings.Contains(state.Origins[0].LocalStorage[0].Value, "Zoë") {
			t.Fatalf("got %v, %v", state, err)
		}
		if got := state.Tokens(); !slices.Equal(got, []string{"eyJhbGciOiJIUzI1.e30", "hush-hush"}) {
			t.Errorf("the tokens are %q", got)
		}
	}
}

func TestAConfinedSessionGetsOnlyItsSites(t *testing.T) {
	state, _ := Parse([]byte(sample))
	rules, _ := policy.Reach{Sites: []string{"shop.example.com"}}.Rules(policy.Operator{})
	part, _ := state.For(rules)
	if kept := part.Cookies; len(kept) != 2 || kept[0].Name != "sid" || kept[1].Name != "theme" || len(part.Origins) > 0 {
		t.Errorf("got %+v", *part)
	}
}

func TestErrorsNameTheCauseAndNoValue(t *testing.T) {
	for text, cause := range map[string]string{
		" ":                                  "empty",
		`[{"value": "hush"}]`:                "not Playwright's",
		`{"token": "hush"}`:                  "not Playwright's",
		"{\n\"cookies\": hush}":              "line 2",
		`{"cookies": [{"expires": "hush"}]}`: "cookies.expires cannot be a JSON string",
		`{"cookies": [{"value": "hush"}]}`:   "lacks its name",
		`{"cookies": [{"name": "a", "value": "hush"}]}`:                                   "no domain",
		`{"origins": [{"origin": "hush.com"}]}`:                                           "origin 1",
		`{"cookies": [{"domain": "a.com", "name": "a", "value": "hush;"}]}`:               "semicolon",
		`{"cookies": [{"domain": "a.com", "name": "a", "value": "", "expires": 1.8e12}]}`: "seconds",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), cause) ||
			strings.Contains(err.Error(), "hush") {
			t.Errorf("%s gave %v", text, err)
		}
	}
}
