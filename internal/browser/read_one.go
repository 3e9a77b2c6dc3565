package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"qz/internal/browser/page"
	"qz/internal/browser/wait"
	"qz/internal/fault"
	"qz/internal/words"
)

const (
	listedCandidates = 8
	listedNearest    = 5
)

// findOne returns a query's only match. Finding none is a failure that waiting may cure.
func (t *Tab) findOne(ctx context.Context, q Query, wanted searching) (*Element, *Matches, error) {
	wanted.limit = listedCandidates
	found, err := t.search(ctx, q, wanted)
	switch {
	case err != nil:
		return nil, nil, err
	case len(found.Elements) == 0 && found.Total > 0:
		return nil, nil, notYet{fault.New(fault.ElementNotFound,
			"position is %d, but %s has only %s.", q.Position, q, words.Count(found.Total, "match"))}
	case found.Total == 0:
		return nil, found, found.noMatch(fault.ElementNotFound, q)
	case found.Total > 1 && q.Position == 0:
		return nil, nil, found.ambiguity(q).Advise("Use one of these handles as target, or add row, within or position.")
	}
	return found.Elements[0], found, nil
}

// awaitTarget waits for a target to have exactly one match.
func (t *Tab) awaitTarget(ctx context.Context, target string) (element *Element, err error) {
	err = t.retry(ctx, func() (err error) {
		element, _, err = t.findOne(ctx, Query{Target: target}, searching{})
		return err
	})
	return element, t.withNearest(ctx, err)
}

// scopeOf returns a target's element, or the whole main document for an empty target.
func (t *Tab) scopeOf(ctx context.Context, target string) (scope, error) {
	if target == "" {
		main, err := t.mainDocument(ctx)
		return scope{doc: main}, err
	}
	element, err := t.awaitTarget(ctx, target)
	if err != nil {
		return scope{}, err
	}
	return scope{element.doc, []int{element.ref}}, nil
}

func (m *Matches) ambiguity(q Query) *fault.Error {
	return ambiguity(fmt.Sprintf("%d elements match %s.", m.Total, q), m.Elements, m.Total)
}

func ambiguity(message string, candidates []*Element, total int) *fault.Error {
	failure := fault.New(fault.AmbiguousElement, "%s", message)
	for _, candidate := range candidates {
		failure.Show(candidate.Line)
	}
	if more := total - len(candidates); more > 0 {
		failure.Show(fmt.Sprintf("… %d more", more))
	}
	return failure
}

// Absence says what is known about why nothing matched.
func (m *Matches) Absence() string {
	var reasons []string
	if m.withinIsMissing {
		reasons = append(reasons, "within itself matches nothing visible.")
	}
	if m.hidden > 0 {
		reasons = append(reasons, fmt.Sprintf("%s hidden.", words.Count(m.hidden, "match")))
	}
	return words.Join(" ", strings.Join(reasons, " "), m.Unsearched)
}

// errNoMatch gets its list of the nearest elements only once the wait is over, because finding them is slow.
type errNoMatch struct {
	failure *fault.Error
	query   Query
}

func (e errNoMatch) Error() string { return e.failure.Error() }
func (e errNoMatch) Unwrap() error { return e.failure }

func (m *Matches) noMatch(code fault.Code, q Query) error {
	message := words.Join(" ", fmt.Sprintf("nothing visible matches %s.", q), m.Absence())
	return notYet{errNoMatch{fault.New(code, "%s", message), q}}
}

// withNearest adds the nearest elements to an errNoMatch, even after the call's deadline. It returns other errors as
// they are.
func (t *Tab) withNearest(ctx context.Context, err error) error {
	missing, ok := errors.AsType[errNoMatch](err)
	if !ok {
		return err
	}
	failure := fault.From(missing.failure)
	var nearest []string
	_ = wait.Detached(ctx, probeTimeout, func(ctx context.Context) error {
		nearest = t.nearest(ctx, missing.query)
		return nil
	})
	advice := "read mode=tree shows the page."
	if len(nearest) > 0 {
		failure.Show("Nearest:").Show(nearest...)
		advice = "Use a nearest one if it is what you mean; " + advice
	}
	if missing.query.Row != "" {
		advice += " A long list may draw the row only once it is scrolled to."
	}
	return failure.Advise("%s", advice)
}

func (t *Tab) nearest(ctx context.Context, q Query) []string {
	answer, err := surveyTab(ctx, t, page.Nearest, q.forInspector())
	if err != nil {
		return nil
	}
	all := slices.Concat(answer.replies()...)
	slices.SortStableFunc(all, func(a, b page.NearMatch) int { return cmp.Compare(b.Score, a.Score) })
	var lines []string
	for _, each := range all[:min(len(all), listedNearest)] {
		lines = append(lines, t.withHandles(each.Line))
	}
	return lines
}
