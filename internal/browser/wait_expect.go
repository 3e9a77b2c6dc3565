package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"qz/internal/browser/page"
	"qz/internal/fault"
	"qz/internal/words"
)

// Expectation is something that should become true of a page.
type Expectation struct {
	Query
	// State is visible, hidden, enabled, disabled, checked, unchecked, focused, expanded or collapsed.
	State string
	Count *int
	Value *string
	Items []string
	URL   string
	// NoErrors also asks that the present page has had no error.
	NoErrors bool
}

// Expect waits until an expectation holds. It returns what it then saw, and the element if there is exactly one.
func (t *Tab) Expect(ctx context.Context, wanted Expectation) (seen []string, element *Element, err error) {
	ctx, done := t.begin(ctx)
	defer done()
	err = t.retry(ctx, func() (err error) {
		// A look that the deadline cuts short must not lose the element of the failure that is reported.
		defer func(earlier *Element) {
			if _, wasWhole := errors.AsType[notYet](err); err != nil && !wasWhole {
				t.unmetAt = cmp.Or(t.unmetAt, earlier)
			}
		}(t.unmetAt)
		seen, element, t.unmetAt, t.firstChecked = nil, nil, nil, nil
		if wanted.URL != "" {
			view, _, err := t.viewFromPage(ctx)
			if err != nil {
				return err
			}
			if !urlMatches(wanted.URL, view.URL) {
				failure := unmet("the URL does not match %s.", words.Quote(wanted.URL)).Show(view.Heading())
				if urlMatches("*"+wanted.URL, view.URL) {
					failure = failure.Advise("A path matches from its start. For its end, begin with *.")
				}
				return notYet{failure}
			}
			seen = []string{"url: " + words.Clip(view.URL, 300)}
		}
		if wanted.IsEmpty() {
			return nil
		}
		found, err := t.checkElements(ctx, wanted)
		if err != nil {
			return err
		}
		t.unmetAt = nil
		seen = append(seen, found.summary())
		if found.Total == 1 && len(found.Elements) == 1 {
			element = found.Elements[0]
			seen = append(seen, element.remarkOnCover(ctx)...)
		} else if len(found.Elements) > 0 {
			t.firstChecked = found.Elements[0]
		}
		return nil
	})
	if err == nil && wanted.NoErrors {
		var line string
		line, err = t.expectNoErrors(ctx)
		seen = append(seen, line)
	}
	if _, isMissing := errors.AsType[errNoMatch](err); isMissing {
		// The advice to use a nearest element is for actions.
		err = fault.From(t.withNearest(ctx, err)).Advise("")
	}
	return seen, element, err
}

func unmet(format string, args ...any) *fault.Error {
	return fault.New(fault.ExpectationFailed, format, args...)
}

// urlMatches takes a path, a whole URL, a pattern with *, or any other part of the URL.
func urlMatches(wanted, actual string) bool {
	parsed, err := url.Parse(actual)
	if err != nil {
		return false
	}
	decoded, _ := url.PathUnescape(actual)
	if strings.Contains(wanted, "*") {
		pattern := regexp.MustCompile(strings.ReplaceAll(regexp.QuoteMeta(wanted), `\*`, ".*") + "$")
		return pattern.MatchString(actual) || pattern.MatchString(decoded)
	}
	is := func(text string) bool { return strings.TrimSuffix(text, "/") == strings.TrimSuffix(wanted, "/") }
	// "/orders" must not hold on "/login?next=/orders", nor on "/orders/new".
	if !strings.ContainsAny(wanted, "?#") {
		if strings.HasPrefix(wanted, "/") {
			route, _, _ := strings.Cut(parsed.Fragment, "?")
			return is(parsed.Path) || is(parsed.EscapedPath()) || (route != "" && is(route))
		}
		if strings.Contains(wanted, "://") {
			origin := parsed.Scheme + "://" + parsed.Host
			return is(origin+parsed.Path) || is(origin+parsed.EscapedPath())
		}
	}
	return strings.Contains(actual, wanted) || strings.Contains(decoded, wanted)
}

func (m *Matches) summary() string {
	switch {
	case m.Total == 0:
		return "no visible match"
	case m.Total == 1 && !m.Loose:
		return m.Elements[0].Line
	case m.Loose:
		return fmt.Sprintf("%s, none exact: %s", words.Count(m.Total, "match"), m.Elements[0].Line)
	}
	return words.Count(m.Total, "match")
}

// unmet is a failed expectation that shows the matches.
func (m *Matches) unmet(format string, args ...any) error {
	failure := unmet(format, args...)
	for _, element := range m.Elements[:min(len(m.Elements), listedCandidates)] {
		failure.Show(element.Line)
	}
	return notYet{failure}
}

func (t *Tab) checkElements(ctx context.Context, wanted Expectation) (*Matches, error) {
	wantsNone := wanted.State == "hidden" || (wanted.Count != nil && *wanted.Count == 0)
	checksEach := wanted.Value != nil || (wanted.State != "visible" && wanted.State != "hidden")
	limit := max(listedCandidates, len(wanted.Items)+1)
	if checksEach && wanted.Count != nil {
		limit = max(limit, *wanted.Count)
	}
	counts := wanted.Count != nil || wanted.Items != nil
	if counts && !wantsNone {
		// A search loads the lazy frames only if it finds nothing.
		if _, err := t.wakeFrames(ctx); err != nil {
			return nil, err
		}
	}
	found, err := t.search(ctx, wanted.Query, searching{limit: limit})
	if wantsNone && fault.Is(err, fault.StaleElement) {
		return &Matches{}, nil
	} else if err != nil {
		return nil, err
	}
	found.keepVisible(wanted.Query)
	if len(found.Elements) == 1 || (wantsNone && len(found.Elements) > 0) {
		t.unmetAt = found.Elements[0]
	}
	switch {
	case wantsNone:
		return found, found.checkNone(wanted.Query)
	case found.Total == 0:
		return nil, found.noMatch(fault.ExpectationFailed, wanted.Query)
	case counts && found.Unsearched != "":
		return nil, found.unmet("%s has %s so far, and may have more: %s",
			wanted.Query, words.Count(found.Total, "match"), found.Unsearched)
	case wanted.Count != nil && found.Total != *wanted.Count:
		return nil, found.unmet("%s has %s, not %d.", wanted.Query, words.Count(found.Total, "match"), *wanted.Count)
	case checksEach && found.Total > 1 && wanted.Count == nil && wanted.Items == nil:
		return nil, found.ambiguity(wanted.Query).Advise("Narrow the query, or give count to check them all.")
	}
	if err := found.checkItems(wanted.Items); err != nil || !checksEach {
		return found, err
	}
	for _, element := range found.Elements {
		if err := element.check(ctx, wanted); err != nil {
			t.unmetAt = element
			return nil, err
		}
	}
	return found, nil
}

func (m *Matches) checkNone(q Query) error {
	switch {
	case m.Total > 0:
		return m.unmet("%s still has %s.", q, words.Count(m.Total, "visible match"))
	case m.withinIsMissing:
		return notYet{unmet("within=%s matches nothing visible, so there is nothing to check.", words.Quote(q.Within)).
			Advise("Mend within; or, if it should be gone too, expect it as target with state=hidden.")}
	case m.Unsearched != "":
		return m.unmet("%s cannot be ruled out: %s", q, m.Absence())
	}
	return nil
}

func normalized(text string) string { return strings.Join(strings.Fields(norm.NFKC.String(text)), " ") }

func (m *Matches) checkItems(items []string) error {
	if items == nil {
		return nil
	}
	texts := make([]string, len(m.Elements))
	for i, element := range m.Elements {
		texts[i] = cmp.Or(element.Text, element.Value, element.Name)
	}
	shown := slices.Clone(texts)
	if more := m.Total - len(texts); more > 0 {
		shown = append(shown, fmt.Sprintf("… %d more", more))
	}
	for i, text := range texts[:min(len(texts), len(items))] {
		element, want := m.Elements[i], normalized(items[i])
		if normalized(text) != want && normalized(element.Name) != want && normalized(element.Row) != want {
			return notYet{unmet("item %d is %s, not %s.", i+1, words.Quote(text), words.Quote(items[i])).Show(shown...)}
		}
	}
	if m.Total != len(items) {
		return notYet{unmet("there are %s, not %d.", words.Count(m.Total, "item"), len(items)).Show(shown...)}
	}
	return nil
}

func (e *Element) hasState(state string) bool {
	isOff := slices.Contains(e.States, "disabled") || slices.Contains(e.States, "readonly")
	switch state {
	case "visible":
		return true
	case "enabled":
		return !isOff
	case "disabled":
		return isOff
	case "checked", "unchecked":
		return e.checked == state
	case "focused":
		return slices.Contains(e.States, state)
	}
	return false
}

func (e *Element) checkState(ctx context.Context, state string) error {
	if state == "expanded" || state == "collapsed" {
		return e.checkDisclosure(ctx, state)
	}
	if e.hasState(state) {
		return nil
	}
	failure := unmet("%s is not %s.", e.mention, state)
	if state != "focused" {
		return notYet{failure.Show(e.Line)}
	}
	focus, err := e.doc.tab.describeFocus(ctx)
	if err != nil {
		return err
	}
	return notYet{failure.Show(focus)}
}

// checkDisclosure reads the same state as the actions expand and collapse do.
func (e *Element) checkDisclosure(ctx context.Context, state string) error {
	found, err := page.DisclosureOf(ctx, e.doc, e.target())
	switch {
	case err != nil:
		return e.orRedrawn(err)
	case found == nil:
		return notYet{unmet("%s does not say whether it is expanded.", e.mention).Show(e.Line)}
	case found.Expanded != (state == "expanded"):
		return notYet{unmet("%s is not %s.", e.mention, state).Show(e.doc.element(found.Element).Line)}
	}
	return nil
}

func (e *Element) check(ctx context.Context, wanted Expectation) error {
	if err := e.checkState(ctx, wanted.State); err != nil {
		return err
	}
	if wanted.Value == nil {
		return nil
	}
	isSame, err := page.HasValue(ctx, e.doc, e.with(*wanted.Value))
	if isSame || (err != nil && !fault.Is(err, fault.StaleElement)) {
		return err
	}
	if e.Password {
		return notYet{unmet("%s holds another value.", e.mention)}
	}
	held := cmp.Or(e.Value, e.Text)
	return notYet{unmet("%s holds %s, not %s.", e.mention, words.Quote(held), words.Quote(*wanted.Value))}
}
