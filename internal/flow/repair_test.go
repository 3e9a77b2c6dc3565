package flow_test

import (
	"encoding/json"
	"strings"
	"testing"

	"qz/internal/flow"
	"qz/tools"
)

func TestARepairKeepsTheChecksAndTheVariables(t *testing.T) {
	const (
		closeNotice = `{"tool": "locate", "done": 1, "args": {"action": "click"}, "elements": [
			{"step": 1, "name": "OK", "inDialog": true, "query": {"name": "OK"}}]}`
		refundAda = `{"tool": "locate", "done": 1, "args": {"action": "click"}, "elements": [
			{"step": 1, "name": "Pay back", "role": "button", "query": {"name": "Pay back", "row": "Ada"}}]}`
		refund = "await qz.step(`Click Refund in ${args.who}`, () =>\n" +
			"  page.locator({ name: \"Refund\", row: args.who, exact: true }).click(),\n);"
	)
	for name, each := range map[string]struct {
		step, byHand string
		isRetried    bool
		want         string
	}{
		"a step of several lines": {step: refund, byHand: refundAda, want: `name: "Pay back", row: args.who`},
		"another row than the parameter's": {
			step: refund, byHand: strings.ReplaceAll(refundAda, "Ada", "Bob"), want: "the step uses args.who",
		},
		"a new dialog before the step": {
			step: refund, byHand: closeNotice, isRetried: true, want: "click({ optional: true }));\n" + refund,
		},
		"a step before a check": {
			step: `await qz.step("Check", () => page.locator({ text: "Paid" }).wait());`, byHand: refundAda, isRetried: true,
			want: `page.locator({ text: "Paid" }).wait()`,
		},
		"in place of a check": {
			step: `await qz.step("Check", () => page.locator({ text: "Paid" }).wait());`, byHand: refundAda, want: "is a check",
		},
		"a step of several calls": {
			step:   "await qz.step(\"Both\", async () => {\n  await page.locator(\"a\").click();\n});",
			byHand: refundAda, want: "not a single call",
		},
		"code in the page": {
			step: refund, byHand: `{"tool": "evaluate", "args": {"code": "form.submit()"}}`, want: "not only input",
		},
		"in place of a check for errors": {
			step:   `await qz.step("Check", () => qz.call("expect", { tab: page.tabRef, noErrors: true }));`,
			byHand: refundAda, want: "is a check",
		},
		"an item of a list": {
			step: refund, byHand: strings.ReplaceAll(refundAda, "Ada", "Eve"), isRetried: true, want: "an item of a list",
		},
		"a dialog in place of the step": {
			step: `await qz.step("Close", () => page.locator({ name: "Close" }).click());`, byHand: closeNotice,
			want: `name: "OK", exact: true }).click());`,
		},
		"only a look": {step: refund, byHand: `{"tool": "read", "args": {}}`, want: "nothing was done by hand"},
	} {
		t.Run(name, func(t *testing.T) {
			failed := `{"tool": "locate", "code": "ELEMENT_NOT_READY", "args": {"action": "click"}}`
			source := flow.Source{Tools: tools.Catalog(), Journal: journalOf(t, []byte(failed+each.byHand+refundAda))}
			if err := source.Params.UnmarshalJSON([]byte(`{"who": "Ada", "others": ["Eve"]}`)); err != nil {
				t.Fatal(err)
			}
			stop := flow.Stop{
				Line: 2, Tab: "t1", Args: json.RawMessage(`{"row": "Ada"}`), After: 1, Before: 3, WasDoneByHand: !each.isRetried,
			}
			code := "// first\n" + each.step + "\n// last\n"
			edit, err := flow.Repair(code, stop, source)
			got := flow.Apply(code, []flow.Edit{edit})
			if err != nil {
				got = err.Error()
			} else if strings.Contains(got, each.step) != each.isRetried || !strings.HasSuffix(got, ");\n// last\n") {
				t.Errorf("the wrong lines were replaced:\n%s", got)
			}
			if !strings.Contains(got, each.want) {
				t.Errorf("got:\n%s\nwant it to hold: %s", got, each.want)
			}
		})
	}
}
