package batch

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"qz/internal/browser/event"
	"qz/internal/fault"
	"qz/internal/store"
	"qz/skills"
)

var payments = &skills.Skill{Name: "pay", Manifest: skills.Manifest{Intake: []skills.Input{
	{ID: "firstName", Type: "text", Required: true},
	{ID: "amount", Type: "number", Prompt: "How much"},
	{ID: "pin", Type: "password"},
	{ID: "site", Type: "url"},
	{ID: "fields", Type: "object"},
}}}

func readFile(t *testing.T, name, content string) ([]Row, error) {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := Open(t.Context(), path, "", payments, nil)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.Rows(nil)
}

func keysIn(t *testing.T, name, content string) (keys []string) {
	rows, err := readFile(t, name, content)
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range rows {
		keys = append(keys, row.Key)
	}
	return slices.Sorted(slices.Values(keys))
}

func TestRowsAreKnownByTheirContent(t *testing.T) {
	want := keysIn(t, "a.csv", "firstName,amount\nZoë,10.50\nBo,7\nBo,7\n")
	if len(slices.Compact(slices.Clone(want))) != 3 {
		t.Fatalf("equal rows share a key: %q", want)
	}
	for name, content := range map[string]string{
		"sorted.csv": "\uFEFFHow much?;First name;Remark\r\n7;Bo ;x\r\n7.0;Bo;y\r\n10.5;Zoe\u0308;\r\n",
		"other.json": `[{"firstName": "Bo", "amount": 7, "pin": "1"}, {"amount": 10.5, "firstName": "Zoë"},
			{"firstName": "Bo", "amount": "7"}]`,
	} {
		if got := keysIn(t, name, content); !slices.Equal(got, want) {
			t.Errorf("%s has the keys %q, want %q", name, got, want)
		}
	}
	for _, key := range keysIn(t, "b.csv", "firstName,amount\nbo,7\nBo,70\nBo,\nZoë,105\n") {
		if slices.Contains(want, key) {
			t.Errorf("another row has the key %s", key)
		}
	}
	// Ledgers that are on people's disks hold keys made this way.
	if got := keysIn(t, "c.csv", "firstName\nBo\n"); got[0] != "8e34e27d4a005e0d02ddad9ca46108ea-1" {
		t.Errorf("the key has changed to %s", got[0])
	}
}

func TestARowThatASpreadsheetRewroteIsAlike(t *testing.T) {
	const header = "firstName,fields.Due,fields.Id,fields.Paid\n"
	rows, err := readFile(t, "a.csv", header+"Ada ,2026-03-01,007,true\nAda,3/1/26,7,TRUE\nAda,3/2/26,7,TRUE\n")
	if err != nil {
		t.Fatal(err)
	}
	if rows[0].Key == rows[1].Key || looseText("2026-03-01") != looseText("3/1/26") ||
		looseText("007") != looseText("7") || looseText("3/2/26") == looseText("3/1/26") ||
		rows[0].Likeness != rows[1].Likeness {
		t.Errorf("the rows are %+v", rows)
	}
	const want = `{"firstName":"Ada","fields":{"Due":"2026-03-01","Id":"007","Paid":true}}`
	if got, _ := json.Marshal(rows[0].Args); string(got) != want {
		t.Errorf("the arguments are %s", got)
	}
}

func TestABadFileGetsItsCause(t *testing.T) {
	for content, want := range map[string]string{
		"firstName,amount\n":                            "no rows below its header",
		"Ada,hunter2\nBo,x\n":                           "Its first line must name them: firstName",
		"firstName,amuont\nAda,1\n":                     `no column amount, but one called "amuont"`,
		"firstName,first_name\nAda,Bo\n":                "two columns for the input firstName",
		"firstName,amount\nAda,1\n,2\nBo,\"1,234\"\n":   "row 2: firstName is empty\n  row 3: amount must be a number",
		"firstName,amount\nAda,1\nBo,2\nTotal,3\n":      "row 3: it looks like a total",
		"firstName,fields,fields.A\nAda,{},1\n":         "two columns for the input fields",
		"firstName,remark\nAda,1\n,x\n":                 "row 2: it has no value for any input",
		"firstName,site\nAda,ftp://ada:hunter2@a.com\n": "site must be an http(s) URL",
		"firstName,fields\nAda,{Password: hunter2}\n":   "fields must be a JSON object",
	} {
		rows, err := readFile(t, "rows.csv", content)
		if rows != nil || err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gave %v, want %q", content, err, want)
		}
	}
}

func TestPasswordsAreNeitherShownNorInTheKey(t *testing.T) {
	const content = `[{"firstName": "Ada", "pin": "hunter2", "site": "https://ada:hunter2@a.example/",
		"fields": {"Users": [{"New password": "hunter2", "Role": "admin"}]}}]`
	rows, err := readFile(t, "a.json", content)
	if err != nil {
		t.Fatal(err)
	}
	shown, _ := json.Marshal(rows[0].Shown)
	given, _ := json.Marshal(rows[0].Args)
	if strings.Contains(string(shown), "hunter2") || !strings.Contains(string(shown), "admin") ||
		strings.Count(string(given), "hunter2") != 3 {
		t.Errorf("it shows %s, and gives %s", shown, given)
	}
	if other := keysIn(t, "a.json", strings.ReplaceAll(content, "hunter2", "changed")); other[0] != rows[0].Key {
		t.Error("the key depends on a password")
	}
}

func TestALedgerIsReadAfterACrashOrRefused(t *testing.T) {
	const head, done = `{"version":1,"skill":"pay"}` + "\n", `{"row":"a","state":"done"}`
	for content, want := range map[string]string{
		head + done + "\n" + `{"row":"b","sta`: "",
		head + done:                            "",
		head + "{oops\n" + done + "\n":         "line 2 is damaged",
		`{"version":2}` + "\n":                 "upgrade qz",
		`{"version":1,"skill":"other"}` + "\n": `belongs to the Skill "other"`,
		"name,amount":                          "some other kind of file",
	} {
		path := filepath.Join(t.TempDir(), "ledger")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		ledger, err := OpenLedger(path, "pay")
		if want != "" {
			if after, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), want) || string(after) != content {
				t.Errorf("%q gave %v and became %q, want %q", content, err, after, want)
			}
			continue
		}
		if err != nil || ledger.Record(Entry{Key: "c", State: InDoubt}) != nil || ledger.Close() != nil {
			t.Fatalf("%q could not be used: %v", content, err)
		}
		if ledger, err = OpenLedger(path, "pay"); err != nil {
			t.Fatal(err)
		}
		known := ledger.Entries()
		got := []State{known["a"].State, known["b"].State, known["c"].State}
		if _ = ledger.Close(); !slices.Equal(got, []State{Done, "", InDoubt}) {
			t.Errorf("%q has the states %q", content, got)
		}
	}
}

func TestABatchThatStopsEarlyGoesOnWhereItWas(t *testing.T) {
	ledger, err := OpenLedger(filepath.Join(t.TempDir(), "ledger"), "pay")
	if err != nil {
		t.Fatal(err)
	}
	defer ledger.Close()
	rows, _ := readFile(t, "a.csv", "firstName\na\nb\nc\nd\n")
	start := func(again string, stopAfter, interruptAt int, ending Ending, want string) {
		t.Helper()
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		all := New(ledger, rows)
		if all.StopAfter = stopAfter; again != "" && all.Set(again, NotRun) != nil {
			t.Fatal(again)
		}
		_ = all.Run(ctx, func(row Row, _ string) Ending {
			if state := ledger.Entries()[row.Key].State; state != InDoubt {
				t.Errorf("while row %d runs, the ledger has it as %s", row.Number, state)
			}
			if row.Number != interruptAt {
				return ending
			}
			interrupt()
			return Ending{SentNothing: true}
		}, func(Outcome) {})
		if all.Tally() != want {
			t.Errorf("got %s, want %s", all.Tally(), want)
		}
	}
	start("", 2, 0, Ending{SentNothing: true}, "2 failed, 2 not run")
	start("", 0, 0, Ending{OK: true}, "4 done")
	start("all", 0, 2, Ending{OK: true}, "1 done, 1 in doubt, 2 not run")
	start("", 0, 0, Ending{OK: true}, "3 done (1 from earlier, not repeated), 1 in doubt (1 from earlier, not repeated)")

	// a has gained an optional value. The second c stands beside the first, so it is a new row.
	rows, _ = readFile(t, "b.csv", "firstName,amount\na,5\nc,\nc,5\n")
	start("", 0, 0, Ending{OK: true}, "2 done (1 from earlier, not repeated), 1 in doubt (1 from earlier, not repeated)")

	// A row that cannot be written down does not begin.
	_ = ledger.file.Close()
	start("in-doubt", 0, 0, Ending{OK: true}, "2 done (2 from earlier, not repeated), 1 not run")
}

func TestOnlyAWholeJournalWithoutInputProvesThatNothingWasSent(t *testing.T) {
	call := func(tool string, role store.Role, args string, failedAt *fault.Progress) store.Entry {
		facts := store.Facts{Headline: "x", FailedAt: failedAt}
		return store.Entry{Kind: store.KindCall, Tool: tool, Role: role, Args: json.RawMessage(args), Facts: facts}
	}
	after := func(steps ...store.Entry) Journal {
		return Journal{Steps: append([]store.Entry{
			call("run_skill", store.RoleRun, "", nil), call("tabs", store.RoleNavigation, "", nil), call("read", "", "", nil),
		}, steps...)}
	}
	click := func(step int, sent fault.Sent) store.Entry {
		return call("locate", store.RoleInput, `{"action": "click"}`, &fault.Progress{Step: step, Sent: sent})
	}
	for name, each := range map[string]struct {
		journal Journal
		want    bool
	}{
		"only looked":      {after(call("locate", store.RoleInput, `{"action": "inspect"}`, nil)), true},
		"found no button":  {after(click(1, fault.SentNothing)), true},
		"second step":      {after(click(2, fault.SentNothing)), false},
		"half a click":     {after(click(1, fault.SentPart)), false},
		"filled":           {after(call("locate", store.RoleInput, `{"action": "fill"}`, nil)), false},
		"lost arguments":   {after(call("locate", store.RoleInput, "", nil)), false},
		"ran code":         {after(call("evaluate", "", "{}", nil)), false},
		"the person acted": {after(store.Entry{Kind: store.KindPerson}), false},
		"the page posted":  {after(store.Entry{Facts: store.Facts{Effects: event.Effects{Wrote: true}}}), false},
		"no run":           {Journal{}, false},
		"a gap":            {Journal{Steps: after().Steps, Gap: &store.Gap{CutOff: true}}, false},
		"still running":    {Journal{Steps: after().Steps, Session: store.Session{Running: []int{4}}}, false},
	} {
		if got := each.journal.SentNothing([]string{"read"}); got != each.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
