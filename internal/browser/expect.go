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

	"qz/internal/fault"
	"qz/internal/words"
)

// Expectation is something that should come to hold of a page.
type Expectation struct {
	Query
	// State is visible, hidden, enabled, disabled, checked or unchecked.
	State string
	Count *int
	Value *string
	Items []string
	URL   string
}

// Expect waits until an expectation holds, and returns what it then saw.
func (t *Tab) Expect(ctx context.Context, wanted Expectation) (seen []string, element *Element, err error) {
	ctx, done := t.begin(ctx)
	defer done()
	err = t.retry(ctx, func() (err error) {
		seen, element = nil, nil
		if wanted.URL != "" {
			view, _, err := t.facts(ctx)
			if err != nil {
				return err
			}
			if !urlMatches(wanted.URL, view.URL) {
				return notYet{fault.New(fault.ExpectationFailed, "the URL does not match %s.", words.Quote(wanted.URL)).Show(view.Heading())}
			}
			seen = []string{"url: " + words.Clip(view.URL, 300)}
		}
		if wanted.IsEmpty() {
			return nil
		}
		found, err := t.judge(ctx, wanted)
		if err == nil {
			seen = append(seen, found.summary())
			if found.Total == 1 && len(found.Elements) == 1 {
				element = found.Elements[0]
			}
		}
		return err
	})
	if _, missing := errors.AsType[errNoMatch](err); missing {
		err = fault.From(t.withNearest(ctx, err)).Advise("")
	}
	return seen, element, err
}

// urlMatches takes a path, a whole URL, a pattern with * or any other part of the URL.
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
	same := func(a, b string) bool { return strings.TrimSuffix(a, "/") == strings.TrimSuffix(b, "/") }
	// "/orders" must not hold on "/login?next=/orders", nor on "/orders/new".
	if !strings.ContainsAny(wanted, "?#") {
		if strings.HasPrefix(wanted, "/") {
			route, _, _ := strings.Cut(parsed.Fragment, "?")
			return same(wanted, parsed.Path) || same(wanted, parsed.EscapedPath()) || (route != "" && same(wanted, route))
		}
		if strings.Contains(wanted, "://") {
			return same(wanted, parsed.Scheme+"://"+parsed.Host+parsed.Path) || same(wanted, parsed.Scheme+"://"+parsed.Host+parsed.EscapedPath())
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

func (m *Matches) unmet(format string, args ...any) error {
	failure := fault.New(fault.ExpectationFailed, format, args...)
	for _, element := range m.Elements[:min(len(m.Elements), listedCandidates)] {
		failure.Show(element.Line)
	}
	return notYet{failure}
}

func (t *Tab) judge(ctx context.Context, wanted Expectation) (*Matches, error) {
	wantsNone := wanted.State == "hidden" || (wanted.Count != nil && *wanted.Count == 0)
	ofOne := wanted.Value != nil || (wanted.State != "visible" && wanted.State != "hidden")
	limit := max(listedCandidates, len(wanted.Items)+1)
	if ofOne && wanted.Count != nil {
		limit = max(limit, *wanted.Count)
	}
	found, err := t.search(ctx, wanted.Query, "", 0, limit)
	if wantsNone && fault.Is(err, fault.StaleElement) {
		return &Matches{}, nil
	} else if err != nil {
		return nil, err
	}
	found.keepVisible(wanted.Query)
	switch {
	case wantsNone && found.Total > 0:
		return nil, found.unmet("%s still has %s.", wanted.Query, words.Count(found.Total, "visible match"))
	case wantsNone && found.unscoped:
		return nil, notYet{fault.New(fault.ExpectationFailed, "within=%s matches nothing visible, so there is nothing to check.", words.Quote(wanted.Within)).
			Advise("Mend within; or, if it should be gone too, expect it as target with state=hidden.")}
	case wantsNone && found.silentFrames > 0:
		return nil, found.unmet("%s cannot be ruled out: %s", wanted.Query, found.Absence())
	case wantsNone:
		return found, nil
	case found.Total == 0:
		message := words.Join(" ", fmt.Sprintf("nothing visible matches %s.", wanted.Query), found.Absence())
		return nil, notYet{errNoMatch{fault.New(fault.ExpectationFailed, "%s", message), wanted.Query}}
	case wanted.Count != nil && found.Total != *wanted.Count:
		return nil, found.unmet("%s has %s, not %d.", wanted.Query, words.Count(found.Total, "match"), *wanted.Count)
	case ofOne && found.Total > 1 && wanted.Count == nil && wanted.Items == nil:
		return nil, ambiguity(fmt.Sprintf("%d elements match %s.", found.Total, wanted.Query), found.Elements, found.Total).
			Advise("Narrow the query, or give count to check them all.")
	}
	if err := found.hasItems(wanted.Items); err != nil {
		return nil, err
	}
	for _, element := range found.Elements {
		if err := element.meets(ctx, wanted); ofOne && err != nil {
			return nil, err
		}
	}
	return found, nil
}

// keepVisible makes the total count what was asked for: a handle finds its element hidden too,
// and a position picks one of many.
func (m *Matches) keepVisible(q Query) {
	if TabOfHandle(q.Target) != "" && m.hidden == 0 && len(m.Elements) == 1 && m.Elements[0].hidden {
		m.Elements, m.hidden = nil, 1
	}
	if q.Position > 0 || TabOfHandle(q.Target) != "" {
		m.Total = len(m.Elements)
	}
}

func plain(text string) string { return strings.Join(strings.Fields(norm.NFKC.String(text)), " ") }

func (m *Matches) hasItems(items []string) error {
	if items == nil {
		return nil
	}
	texts := make([]string, len(m.Elements))
	for at, element := range m.Elements {
		texts[at] = cmp.Or(element.Text, element.Value, element.Name)
	}
	shown := slices.Clone(texts)
	if more := m.Total - len(texts); more > 0 {
		shown = append(shown, fmt.Sprintf("… %d more", more))
	}
	for at, text := range texts[:min(len(texts), len(items))] {
		if want := plain(items[at]); plain(text) != want && plain(m.Elements[at].Name) != want && plain(m.Elements[at].Row) != want {
			return notYet{fault.New(fault.ExpectationFailed, "item %d is %s, not %s.", at+1, words.Quote(text), words.Quote(items[at])).Show(shown...)}
		}
	}
	if m.Total != len(items) {
		return notYet{fault.New(fault.ExpectationFailed, "there are %s, not %d.", words.Count(m.Total, "item"), len(items)).Show(shown...)}
	}
	return nil
}

func (e *Element) meets(ctx context.Context, wanted Expectation) error {
	isOff := slices.Contains(e.States, "disabled") || slices.Contains(e.States, "readonly")
	holds := map[string]bool{
		"visible": true, "enabled": !isOff, "disabled": isOff,
		"checked": e.checked == "checked", "unchecked": e.checked == "unchecked",
	}[wanted.State]
	if !holds {
		return notYet{fault.New(fault.ExpectationFailed, "%s is not %s.", e.mention, wanted.State).Show(e.Line)}
	}
	if wanted.Value == nil {
		return nil
	}
	same, err := ask[bool](ctx, e.doc, "hasValue", params{"ref": e.ref, "value": *wanted.Value})
	if same || (err != nil && !fault.Is(err, fault.StaleElement)) {
		return err
	}
	if e.Password {
		return notYet{fault.New(fault.ExpectationFailed, "%s holds another value.", e.mention)}
	}
	return notYet{fault.New(fault.ExpectationFailed, "%s holds %s, not %s.", e.mention, words.Quote(cmp.Or(e.Value, e.Text)), words.Quote(*wanted.Value))}
}
