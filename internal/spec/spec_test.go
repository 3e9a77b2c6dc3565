package spec

import (
	"encoding/json"
	"strings"
	"testing"

	"qz/internal/browser/durable"
	"qz/internal/flow"
	"qz/internal/store"
)

// replays gives each entry the Replay of its tool's name.
type replays map[string]flow.Replay

func (r replays) Replay(entry store.Entry) flow.Replay { return r[entry.Tool] }

func translate(t *testing.T, passwords []string, entries ...store.Entry) *Test {
	t.Helper()
	entries = append([]store.Entry{{Tool: "open"}}, entries...)
	for at := range entries {
		entry := &entries[at]
		entry.Step, entry.Tab, entry.URL = at+1, "t1", "https://shop.test/"
		if entry.Kind == "" {
			entry.Kind = store.KindCall
		}
	}
	test, err := Translate(Source{Journal: entries, Passwords: passwords, Secrets: []string{"TOKEN"}, Tools: replays{
		"open": flow.Navigation{Action: "open", URL: "https://shop.test/"}, "act": flow.Actions{}, "check": flow.Check{},
		"ask": flow.Omit{Person: true}, "outside": flow.Undeclared{},
	}})
	if err != nil {
		t.Fatal(err)
	}
	return test
}

func checkOf(args, code string) store.Entry {
	return store.Entry{Tool: "check", Role: store.RoleCheck, Args: json.RawMessage(args), Code: code}
}

func clickOn(name string) store.Entry {
	markup := &durable.Markup{Role: "button", Name: name}
	element := store.Element{Step: 1, Query: &durable.Query{Name: name}, Markup: markup}
	return store.Entry{
		Tool: "act", Role: store.RoleInput, Args: json.RawMessage(`{"name": "any", "action": "click"}`),
		Progress: store.Progress{Done: 1}, Elements: []store.Element{element},
	}
}

func TestAFailedCheckStaysUnlessItWasATry(t *testing.T) {
	failed, other := checkOf(`{"text": "Saved"}`, "EXPECTATION_FAILED"), checkOf(`{"text": "Stored"}`, "")
	for name, each := range map[string]struct {
		entries []store.Entry
		want    int
	}{
		"at the end":        {[]store.Entry{other, failed}, 2},
		"before other work": {[]store.Entry{failed, clickOn("Next"), other}, 2},
		"asked another way": {[]store.Entry{failed, other}, 1},
		"held later":        {[]store.Entry{failed, clickOn("Save"), checkOf(`{"text": "Saved"}`, "")}, 1},
	} {
		test := translate(t, nil, each.entries...)
		if test.Checks != each.want || !strings.Contains(strings.Join(test.Notes, " "), "failed in the session") {
			t.Errorf("%s: %d checks, and the notes %q", name, test.Checks, test.Notes)
		}
	}
}

func TestWhatCannotBeTranslatedThrows(t *testing.T) {
	for name, entry := range map[string]store.Entry{
		"a script's check":      {Kind: store.KindCheck, Text: "The total is right"},
		"the person's work":     {Tool: "ask"},
		"an unknown tool":       {Tool: "outside"},
		"a row never seen":      checkOf(`{"row": "Ada", "state": "hidden"}`, ""),
		"a handle that is gone": checkOf(`{"target": "t1.4", "state": "hidden"}`, ""),
	} {
		test := translate(t, nil, entry)
		if len(test.Untranslated) != 1 || !strings.Contains(test.Code, `notTranslated("Step 2 `) &&
			!strings.Contains(test.Code, `notTranslated('Step 2 `) {
			t.Errorf("%s: %q\n%s", name, test.Untranslated, test.Code)
		}
	}
}

func TestPageTextStaysTextAndHoldsNoSecret(t *testing.T) {
	staged := clickOn("`${x}` for hunter22 and <secret>TOKEN</secret>\u2028\\")
	staged.Stage = "Pay\u2028process.exit() hunter22"
	test := translate(t, []string{"hunter22"}, staged, checkOf(`{"pattern": "a/b hunter22"}`, ""))
	for _, want := range []string{
		"name: `\\`\\${x}\\` for ${PASSWORD} and ${TOKEN}\\u{2028}\\\\`",
		"// Pay process.exit() (hidden)\n",
		"new RegExp(`a/b ${PASSWORD}`",
		`requiredEnv("TOKEN")`,
	} {
		if !strings.Contains(test.Code, want) || strings.Contains(test.Code, "hunter22") {
			t.Fatalf("no %s, or a password, in:\n%s", want, test.Code)
		}
	}
}
