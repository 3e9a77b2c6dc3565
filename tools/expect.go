package tools

import (
	"cmp"
	"context"
	"strings"

	"qz/catalog"
	"qz/internal/browser"
)

type expectArgs struct {
	query
	State string   `json:"state,omitempty" enum:"visible,hidden,enabled,disabled,checked,unchecked"`
	Count *int     `json:"count,omitempty" max:"100000" doc:"How many match."`
	Value *string  `json:"value,omitempty" doc:"A field's value, or another element's whole text."`
	Items []string `json:"items,omitempty" doc:"The texts of all matches, in order."`
	URL   string   `json:"url,omitempty" doc:"A path, a URL, or a pattern with *."`
	catalog.TabRef
}

func (a expectArgs) Check() error {
	hasValue := a.Value != nil && *a.Value != ""
	switch {
	case a.isEmpty() && (a.URL == "" || hasValue || a.Items != nil || (a.Count != nil && *a.Count > 0)):
		return invalid("expect needs a query, or url alone.").Advise("%s", queryHint)
	case a.State == "hidden" && (hasValue || a.Items != nil || (a.Count != nil && *a.Count > 0)):
		return invalid("state=hidden cannot go with value, items or count.")
	case a.Count != nil && *a.Count == 0 && !a.isEmpty() && (hasValue || a.Items != nil || (a.State != "" && a.State != "hidden")):
		// Whichever of the two won, a check could pass that should have failed.
		return invalid("count=0 means that nothing matches, which contradicts the rest.").Advise("Leave count out, or use state=hidden alone.")
	}
	return nil
}

var expectTool = catalog.Tool[expectArgs, expectResult]{
	Name:  "expect",
	Title: "Check or wait for a state",
	Doc: "Wait until something holds (5 s, or timeout), else fail with what was there. For UI tests, and for " +
		"results that come late. By default: the query has a visible match.",
	ReadOnly: true,
	Evidence: true,
	Run:      runExpect,
}

type expectResult struct {
	Seen []string `json:"seen"`
}

func runExpect(ctx context.Context, call *catalog.Call, args expectArgs) (expectResult, error) {
	use := map[bool]string{true: "value", false: "sight"}[args.Value != nil]
	if browser.TabOfHandle(args.Target) != "" {
		call.Pin(ctx, "target", args.Target, use)
	}
	seen, element, err := call.Tab.Expect(ctx, browser.Expectation{
		Query: args.forBrowser(), State: cmp.Or(args.State, "visible"), Count: args.Count, Value: args.Value, Items: args.Items, URL: args.URL,
	})
	if element != nil {
		call.Used(browser.Resolved{Element: element})
	}
	// A check of how many match is about its own selector, which one element cannot stand for.
	byPlace := (args.Target != "" && browser.TabOfHandle(args.Target) == "") || args.Position > 0
	if element != nil && byPlace && args.Count == nil && args.Items == nil {
		call.Pin(ctx, "target", element.Target, use)
	} else if err == nil {
		call.Pin(ctx, "within", args.Within, "scope")
	}
	if args.Value != nil && (element == nil || element.Password) {
		call.Conceal(*args.Value)
	}
	return expectResult{Seen: seen}, err
}

func (r expectResult) Text() catalog.Text {
	return catalog.Text{Lead: "It holds.", Page: strings.Join(r.Seen, "\n")}
}
