package runsummary_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"qz/catalog"
	"qz/internal/refusal"
	"qz/internal/report"
	"qz/internal/runsummary"
	"qz/internal/store"
	"qz/skills"
)

func failedRun(origin skills.Origin, value string) runsummary.Run {
	return runsummary.Run{
		Skill:   &skills.Skill{Name: "pay", Origin: origin, Folder: "pay"},
		Result:  catalog.Result{Failed: true, Value: json.RawMessage(value)},
		Timeout: time.Minute,
	}
}

func TestOnlyAdviceForTheCommandLineIsGiven(t *testing.T) {
	for value, want := range map[string]string{
		`{"code": "ELEMENT_NOT_FOUND", "message": "no link [t1.2].", "hint": "Call find."}`:         "| no link.",
		`{"code": "APPROVAL_REQUIRED", "hint": "Call again."}`:                                      "`qz panel`",
		`{"code": "BROWSER_UNAVAILABLE", "hint": "Install one."}`:                                   "Hint: Install one.",
		`{"code": "SECURITY_GUARDRAIL_BLOCKED", "reason": "needsFlag", "hint": "Give --files DIR"}`: "Give --files DIR",
		`{"code": "ELEMENT_NOT_FOUND", "signIn": "https://a.example/login"}`:                        "a.example/login",
		`{"code": "ELEMENT_NOT_FOUND", "repair": "Click Pay"}`:                                      "`qz skill repair pay`",
	} {
		printed := runsummary.Of(failedRun(skills.Saved, value)).Terminal()
		if !strings.Contains(printed, want) || strings.Contains(printed, "Call") || strings.Contains(printed, "--timeout") {
			t.Errorf("%s gave\n%s", value, printed)
		}
	}
	late := failedRun(skills.Saved, `{"code": "TOOL_TIMEOUT"}`)
	late.Took = late.Timeout
	if printed := runsummary.Of(late).Terminal(); !strings.Contains(printed, "deadline of 60 s. `--timeout") {
		t.Error(printed)
	}
}

func TestARefusedHostIsNamedWithItsCure(t *testing.T) {
	for _, each := range []struct {
		origin        skills.Origin
		place, reason string
		flags         bool
		want, lacks   string
	}{
		{skills.BuiltIn, "cdn.example.net:443", refusal.Unlisted, false, "add `--host cdn.example.net`.", "qz.yaml"},
		{skills.Saved, "cdn.example.net:443", refusal.Unlisted, false, "qz.yaml`.\n  Or, for one run, add `--host", "--site"},
		{skills.Saved, "cdn.example.net:443", refusal.Unlisted, true, "add `--host cdn.example.net`.", "qz.yaml"},
		{skills.Installed, "cdn.example.net:80", refusal.Unlisted, false, "add `hosts: [cdn.example.net]` under", "--host"},
		{skills.Workspace, "localhost:81", refusal.Unlisted, false, "Also add `--allow-loopback`.", "--site"},
		{
			skills.BuiltIn, "api.example.com:8443", refusal.OtherPort, false,
			"`--site https://example.com --site http://api.example.com:8443 --host '*.example.org'`", "loopback",
		},
		{skills.BuiltIn, "ads.example.net:443", "on the block list", false, "is on the block list", "add"},
		{skills.BuiltIn, "$(reboot).example.net:443", refusal.Unlisted, false, "(2 requests)", "add"},
	} {
		run := failedRun(each.origin, `{"allowed": {"sites": ["https://example.com"], "hosts": ["*.example.org"]}}`)
		run.SitesFromFlags = each.flags
		run.Overview = &report.Overview{Refusals: []store.Refusal{{Place: each.place, Reason: each.reason, Count: 2}}}
		printed := runsummary.Of(run).Terminal()
		if !strings.Contains(printed, each.place) || !strings.Contains(printed, each.want) ||
			strings.Contains(printed, each.lacks) {
			t.Errorf("%+v gave\n%s", each, printed)
		}
	}
}

func TestPageTextStaysText(t *testing.T) {
	const text = "::error::x\n# `![a](http://a.example) @ada <b>\x1b[2J ##[group] ```"
	quoted, _ := json.Marshal(text)
	run := failedRun(skills.Saved, `{"result": `+string(quoted)+`}`)
	run.Result.Failed, run.Overview = false, &report.Overview{}
	for range 500 {
		long := strings.Repeat(text, 20)
		run.Overview.Findings = append(run.Overview.Findings, text)
		run.Overview.Failures = append(run.Overview.Failures,
			report.Failure{Name: long, Why: long, URL: long, Details: []string{long, long, long, long}})
	}
	summary := runsummary.Of(run)
	for line := range strings.Lines(summary.Terminal()) {
		isCommand := strings.HasPrefix(strings.TrimSpace(line), "::") || strings.Contains(line, "##[")
		if isCommand || strings.Contains(line, "\x1b") {
			t.Fatalf("a terminal or a CI runner would obey %q", line)
		}
	}
	const span = "- `` ::error::x # `![a](http://a.example) @ada <b> [2J ## [group] ` ` ` ``\n"
	markdown := summary.Markdown()
	if !strings.Contains(markdown, span) || !strings.Contains(markdown, "and 480 more") || len(markdown) > 65_536 {
		t.Errorf("%d bytes, which end:\n%s", len(markdown), markdown[len(markdown)-600:])
	}
}
