package spec

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"qz/internal/browser/durable"
	"qz/internal/fault"
	"qz/internal/passwords"
	"qz/internal/store"
)

// check holds the arguments of a check.
type check struct {
	query
	State    string
	Count    *int
	Value    *string
	Items    []string
	URL      string
	NoErrors bool
	Timeout  float64
}

func (c check) wantsNone() bool { return c.State == "hidden" || (c.Count != nil && *c.Count == 0) }

func (c check) options(others ...string) string {
	// Playwright waits 5 s by itself, as qz does. A shorter time was to save the agent's.
	return object(append(others, onlyIf(c.Timeout > 5, fmt.Sprintf("timeout: %.0f", c.Timeout*1000)))...)
}

// assert returns an assertion about some code.
func (c check) assert(subject, matcher string, args ...string) string {
	return await("expect("+subject+")."+matcher, append(args, c.options())...)
}

func (t *translator) readCheck() {
	var args check
	if !t.entry.IsCheck() || t.entry.Tab == "" || !t.keepsCheck() || !t.decode(&args) {
		return
	}
	page := t.page()
	t.test.Checks++
	if args.URL != "" {
		t.add(args.assert(page, "toHaveURL", t.urlMatcher(args.URL)))
	}
	if !args.isEmpty() {
		t.checkElements(args)
	}
	if args.NoErrors {
		t.awaitWholePage()
		t.setUp(fmt.Sprintf("const errorsOf = %s(%s);", t.helper("watchErrors"), t.context()))
		t.add(fmt.Sprintf("expect(errorsOf(%s)).toEqual([]);", page))
	}
}

// isRetried reports whether the present check was only a try: the same check held later, or one of its kind did in
// the same tab with nothing done in between.
func (t *translator) isRetried() bool {
	isNext := true
	for _, later := range t.Journal {
		if later.Step <= t.entry.Step {
			continue
		}
		isAlike := isNext && later.Tab == t.entry.Tab && kindOfCheck(later.Args) == kindOfCheck(t.entry.Args)
		if later.IsCheck() && later.Code == "" && (isAlike || bytes.Equal(later.Args, t.entry.Args)) {
			return true
		}
		isNext = isNext && later.Role != store.RoleInput && later.Role != store.RoleNavigation
	}
	return false
}

// checkKind says what a check asks about, whatever its values.
type checkKind struct{ url, element, absence, errors bool }

func kindOfCheck(args json.RawMessage) checkKind {
	var given check
	_ = json.Unmarshal(args, &given) // A script's own check has none.
	return checkKind{url: given.URL != "", element: !given.isEmpty(), absence: given.wantsNone(), errors: given.NoErrors}
}

// keepsCheck decides about a check that failed. Unless it was only a try, it shows a fault that the test must show too.
func (t *translator) keepsCheck() bool {
	if t.entry.Code == "" {
		return true
	}
	if t.isRetried() || t.entry.Code != string(fault.ExpectationFailed) {
		why := cmp.Or(strings.TrimSuffix(t.entry.Facts.Headline, "."), t.entry.Code)
		t.leaveOut("the check failed in the session: " + why)
		return false
	}
	t.note("The check at step %d failed in the session, and will fail in the test until the page is mended.", t.entry.Step)
	return true
}

func (t *translator) checkElements(args check) {
	if args.wantsNone() {
		t.awaitWholePage()
	}
	sample := cmp.Or(t.element(0, ""), t.element(0, durable.UseFirst))
	subject, err := t.locatorForQuery(args.query, sample)
	switch {
	case err != nil:
		t.cannot("%v", err)
	case args.wantsNone():
		t.add(args.assert(subject, "toHaveCount", "0"))
		t.checkAbsenceElsewhere(args)
	default:
		t.checkMatches(args, subject, sample)
	}
}

// checkAbsenceElsewhere repeats a check in the page and the frames that the session has used, since qz looks in all.
func (t *translator) checkAbsenceElsewhere(args check) {
	if args.Within+args.Row != "" || isHandle(args.Target) {
		return
	}
	places := []string{t.page()}
	if earlier := t.seenBefore(args.resembles); earlier != nil {
		places = slices.Compact([]string{t.frameOf(earlier.Markup), t.page()})
	}
	for _, each := range t.seen {
		if each.tab == t.entry.Tab && each.Markup != nil && !slices.Contains(places, t.frameOf(each.Markup)) {
			places = append(places, t.frameOf(each.Markup))
		}
	}
	// The first has been checked.
	for _, place := range places[1:] {
		t.add(args.assert(t.matchesIn(place, args.query, nil, false), "toHaveCount", "0"))
	}
}

func (t *translator) checkMatches(args check, subject string, sample *store.Element) {
	checksEach := args.Value != nil || (args.State != "" && args.State != "visible")
	if args.Items != nil {
		items := list(args.Items, func(item string) string { return t.shown(strings.ReplaceAll(item, " | ", " ")) })
		t.add(await("expect("+subject+").toHaveText", items, args.options("useInnerText: true")))
	} else if args.Count != nil {
		t.add(args.assert(subject, "toHaveCount", fmt.Sprint(*args.Count)))
	}
	isCounted := args.Items != nil || args.Count != nil
	switch {
	case checksEach && isCounted:
		loop := fmt.Sprintf("for (const each of await %s.all()) {", subject)
		t.add(loop, indent(t.assertionsOn("each", args, sample)), "}")
	case checksEach:
		t.add(t.assertionsOn(subject, args, sample)...)
	case isCounted:
	case t.element(0, "") != nil && !strings.HasSuffix(subject, visibleOnly):
		t.add(args.assert(subject, t.visibility(sample)))
	default:
		// One visible match is enough, as it is for qz.
		t.add(args.assert(subject+".first()", t.visibility(sample)))
	}
}

func (t *translator) visibility(sample *store.Element) string {
	// A label is drawn in place of such an element.
	if sample != nil && t.markupOf(sample).Covered && t.markupOf(sample).Hidden {
		return "toBeAttached"
	}
	return "toBeVisible"
}

// assertionsOn returns the assertions about one element's state and value.
func (t *translator) assertionsOn(subject string, args check, sample *store.Element) (lines []string) {
	// A check that failed has no element.
	if sample == nil {
		sample = cmp.Or(t.seenBefore(args.resembles), &store.Element{Role: args.Role, Markup: &durable.Markup{}})
	}
	if args.State != "" && args.State != "visible" {
		lines = append(lines, stateAssertion(subject, args, sample))
	}
	if args.Value == nil {
		return lines
	}
	value := t.shown(*args.Value)
	if *args.Value == passwords.Hidden {
		value = t.password(sample.Name, "").name
		t.note("The value that step %d checks may be a password, so it comes from the environment.", t.entry.Step)
	}
	switch {
	case sample.Tag == "select":
		return append(lines, await(t.helper("expectChoice"), subject, value))
	case sample.Tag == "input" || sample.Tag == "textarea" || (sample.Tag == "" && sample.Role == "textbox"):
		return append(lines, args.assert(subject, "toHaveValue", value))
	case sample.Role == "slider" || sample.Role == "spinbutton":
		return append(lines, args.assert(subject, "toHaveAttribute", `"aria-valuenow"`, value))
	}
	return append(lines, await("expect("+subject+").toHaveText", value, args.options("useInnerText: true")))
}

func stateAssertion(subject string, args check, sample *store.Element) string {
	not := onlyIf(slices.Contains([]string{"disabled", "unchecked", "collapsed"}, args.State), "not.")
	switch args.State {
	case "enabled", "disabled":
		// qz counts a read-only field as disabled.
		if sample.Role == "textbox" {
			return args.assert(subject, not+"toBeEditable")
		} else if args.State == "disabled" {
			return args.assert(subject, "toBeDisabled")
		}
		return args.assert(subject, "toBeEnabled")
	case "checked", "unchecked":
		if sample.Role == "button" {
			return args.assert(subject, "toHaveAttribute", `"aria-pressed"`, quote(fmt.Sprint(not == "")))
		}
		return args.assert(subject, not+"toBeChecked")
	case "expanded", "collapsed":
		if sample.Tag == "summary" || sample.Tag == "details" {
			return args.assert(subject+`.locator("xpath=ancestor-or-self::details[1]")`, not+"toHaveAttribute", `"open"`)
		}
		return args.assert(subject, "toHaveAttribute", `"aria-expanded"`, quote(fmt.Sprint(not == "")))
	}
	return args.assert(subject, "toBeFocused")
}

// urlMatcher returns the argument of toHaveURL. `wanted` is a path, a URL, a pattern with *, or a part of a URL.
func (t *translator) urlMatcher(wanted string) string {
	actual, err := url.Parse(t.entry.URL)
	if err != nil {
		actual = &url.URL{}
	}
	bare := func(path string) string { return strings.TrimSuffix(path, "/") }
	isWhole := !strings.ContainsAny(wanted, "?#")
	route, _, _ := strings.Cut(actual.Fragment, "?")
	switch origin := actual.Scheme + "://" + actual.Host; {
	case strings.Contains(wanted, "*"):
		if !strings.HasPrefix(wanted, "http") && !strings.HasPrefix(wanted, "*") {
			wanted = "*" + wanted
		}
		return call(t.helper("urlLike"), t.address(wanted))
	case isWhole && (bare(wanted) == bare(actual.Path) || bare(wanted) == bare(origin+actual.Path)):
		return t.pathMatcher(onlyIf(!strings.HasPrefix(wanted, "/"), origin) + actual.EscapedPath())
	case isWhole && route != "" && bare(wanted) == bare(route):
		return `(url) => decodeURI(url.hash).split("?")[0] === ` + t.address("#"+route)
	case isWhole && (strings.HasPrefix(wanted, "/") || strings.Contains(wanted, "://")):
		return t.pathMatcher(wanted)
	case strings.Contains(t.entry.URL, wanted):
		return "(url) => " + call("url.href.includes", t.address(wanted))
	}
	return "(url) => " + call("decodeURIComponent(url.href).includes", t.literal(wanted))
}

func (t *translator) pathMatcher(wanted string) string {
	return "(url) => " + onlyIf(!strings.HasPrefix(wanted, "/"), "url.origin + ") + "url.pathname === " + t.address(wanted)
}
