package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"qz/internal/fault"
	"qz/internal/words"
)

const (
	listedCandidates = 8
	listedNearest    = 5
	mostScopes       = 200
)

// Query picks elements. Its fields all apply together.
type Query struct {
	Target, Within                       string
	Role, Name, Text, Tag, Type, Pattern string
	Row                                  string
	Position                             int
	Exact                                bool
}

// IsEmpty reports whether the query asks for nothing in particular.
func (q Query) IsEmpty() bool {
	q.Position, q.Exact = 0, false
	return q == Query{}
}

func (q Query) String() string {
	var parts []string
	for _, field := range [][2]string{
		{"target", q.Target}, {"role", q.Role}, {"name", q.Name}, {"text", q.Text}, {"tag", q.Tag},
		{"type", q.Type}, {"pattern", q.Pattern}, {"row", q.Row}, {"within", q.Within},
	} {
		if field[1] != "" {
			parts = append(parts, field[0]+"="+words.Quote(field[1]))
		}
	}
	return strings.Join(parts, " ")
}

func (q Query) forAgent() params {
	return params{
		"css": strings.TrimPrefix(q.Target, "css:"), "role": q.Role, "name": q.Name, "text": q.Text,
		"tag": q.Tag, "type": q.Type, "pattern": q.Pattern, "row": q.Row, "exact": q.Exact,
	}
}

// Element is one match of a query.
type Element struct {
	Target string   `json:"target"`
	Role   string   `json:"role"`
	Name   string   `json:"name"`
	Tag    string   `json:"tag"`
	Text   string   `json:"text"`
	Value  string   `json:"value"`
	States []string `json:"states"`
	Row    string   `json:"row"`
	Href   string   `json:"href,omitempty"`
	// Rect is in the viewport of the element's own frame.
	Rect Rect `json:"rect"`

	// Line is the element as the tree shows it, with its row.
	Line             string `json:"-"`
	Password         bool   `json:"-"`
	mention, checked string
	hidden, scrolls  bool
	elementRef
}

// Handle is the element's handle, as text shows it.
func (e *Element) Handle() string { return strings.TrimPrefix(e.Target, "uid:") }

func (e *Element) itself() (*Element, error) { return e, nil }

// described is an element as page/agent/describe.js sends it.
type described struct {
	Element
	Token, Mention, Line, Checked string
	Password, Hidden, Scrolls     bool
}

func (d *document) element(from described) *Element {
	element := from.Element
	_, ref := parseToken(from.Token)
	element.elementRef, element.Password = elementRef{d, ref}, from.Password
	element.checked, element.hidden, element.scrolls = from.Checked, from.Hidden, from.Scrolls
	element.Target, element.Line, element.mention = "uid:"+d.tab.mint(from.Token), d.tab.mint(from.Line), d.tab.mint(from.Mention)
	return &element
}

// Matches is a page of a query's matches.
type Matches struct {
	Elements []*Element `json:"matches"`
	Total    int        `json:"total"`
	// Loose is true where nothing matched exactly.
	Loose bool `json:"loose,omitempty"`
	// Moved is true where a handle followed its element through a repaint.
	Moved bool `json:"moved,omitempty"`
	// Nearest is filled where nothing matched.
	Nearest []string `json:"nearest,omitempty"`

	hidden, silentFrames int
	// unscoped is true where `within` itself matched nothing.
	unscoped bool
	// revealer is the row that holds the only hidden match.
	revealer *Element
}

type searchReply struct {
	Rank, Total, Hidden int
	Loose, Moved        bool
	Matches             []described
	Revealer            *described
}

// scope is where a search starts: a document, or some elements of one.
type scope struct {
	doc  *document
	refs []int
}

func (t *Tab) scopesOf(ctx context.Context, within string) ([]scope, error) {
	if within == "" {
		top, err := t.top(ctx)
		return []scope{{doc: top}}, err
	}
	holders, err := t.search(ctx, Query{Target: within}, "", 0, mostScopes)
	if err != nil {
		return nil, err
	}
	var scopes []scope
	for _, holder := range holders.Elements {
		if len(scopes) == 0 || scopes[len(scopes)-1].doc != holder.doc {
			scopes = append(scopes, scope{doc: holder.doc})
		}
		last := &scopes[len(scopes)-1]
		last.refs = append(last.refs, holder.ref)
	}
	return scopes, nil
}

// search returns matches offset to offset+limit. With an action, it prefers what that can work on.
func (t *Tab) search(ctx context.Context, q Query, action string, offset, limit int) (*Matches, error) {
	if q.Position > 0 {
		action, offset, limit = "", q.Position-1, 1
	}
	argument := params{"query": q.forAgent(), "action": action, "limit": offset + limit}
	var answers []*surveyed[searchReply]
	found := &Matches{Elements: []*Element{}}
	if TabOfHandle(q.Target) != "" {
		answer, err := t.searchHandle(ctx, q, argument)
		if err != nil {
			return nil, err
		}
		answers = append(answers, answer)
	} else {
		scopes, err := t.scopesOf(ctx, q.Within)
		if err != nil {
			return nil, err
		}
		found.unscoped = len(scopes) == 0
		for _, each := range scopes {
			answer, err := survey[searchReply](ctx, each.doc, command{Name: "search", Argument: argument, Scope: each.refs})
			if err != nil {
				return nil, err
			}
			answers = append(answers, answer.all()...)
			found.silentFrames += answer.unanswered()
		}
	}
	if found.merge(answers, offset, limit); found.Total == 0 {
		if woke, err := t.wakeFrames(ctx); err != nil {
			return nil, err
		} else if woke {
			return t.search(ctx, q, action, offset, limit)
		}
	}
	return found, nil
}

func (t *Tab) searchHandle(ctx context.Context, q Query, argument params) (*surveyed[searchReply], error) {
	element, err := t.lookUp(q.Target)
	if err != nil {
		return nil, err
	}
	query := q.forAgent()
	query["css"], query["ref"], argument["query"] = "", element.ref, query
	answer := &surveyed[searchReply]{doc: element.doc}
	_, err = element.doc.run(ctx, command{Name: "search", Argument: argument}, &answer.value)
	if fault.Is(err, fault.StaleElement) {
		return nil, staleError(strings.Trim(strings.TrimPrefix(q.Target, "uid:"), "[]"), fault.From(err).Message)
	}
	return answer, err
}

// merge keeps the matches of the frames that match best.
func (m *Matches) merge(answers []*surveyed[searchReply], offset, limit int) {
	best := -1
	for _, answer := range answers {
		if m.hidden += answer.value.Hidden; answer.value.Revealer != nil {
			m.revealer = answer.doc.element(*answer.value.Revealer)
		}
		if answer.value.Total > 0 && (best < 0 || answer.value.Rank < best) {
			best = answer.value.Rank
		}
	}
	for _, answer := range answers {
		reply := answer.value
		if reply.Total == 0 || reply.Rank != best {
			continue
		}
		for at, match := range reply.Matches {
			if m.Total+at >= offset && len(m.Elements) < limit {
				m.Elements = append(m.Elements, answer.doc.element(match))
			}
		}
		m.Total += reply.Total
		m.Loose, m.Moved = reply.Loose, reply.Moved
	}
}

// Find lists a query's matches as they are now.
func (t *Tab) Find(ctx context.Context, q Query, offset, limit int) (found *Matches, err error) {
	ctx, done := t.begin(ctx)
	defer done()
	err = t.steadily(ctx, func() (err error) {
		if found, err = t.search(ctx, q, "", offset, limit); err == nil && found.Total == 0 {
			found.Nearest = t.nearest(ctx, q)
		}
		return err
	})
	return found, err
}

// Absence says what is known about why nothing matched.
func (m *Matches) Absence() string {
	var reasons []string
	if m.unscoped {
		reasons = append(reasons, "within itself matches nothing visible.")
	}
	if m.hidden > 0 {
		reasons = append(reasons, fmt.Sprintf("%s hidden.", words.Count(m.hidden, "match")))
	}
	if m.silentFrames > 0 {
		reasons = append(reasons, fmt.Sprintf("%s did not answer.", words.Count(m.silentFrames, "frame")))
	}
	return strings.Join(reasons, " ")
}

// errNoMatch is completed with the nearest elements only once the wait is over, as finding them is slow.
type errNoMatch struct {
	failure *fault.Error
	query   Query
}

func (e errNoMatch) Error() string { return e.failure.Error() }
func (e errNoMatch) Unwrap() error { return e.failure }

// one returns the only match. Finding none is a failure that waiting may cure.
func (t *Tab) one(ctx context.Context, q Query, action string) (*Element, *Matches, error) {
	found, err := t.search(ctx, q, action, 0, listedCandidates)
	switch {
	case err != nil:
		return nil, nil, err
	case len(found.Elements) == 0 && found.Total > 0:
		return nil, nil, notYet{fault.New(fault.ElementNotFound, "position is %d, but %s has only %s.", q.Position, q, words.Count(found.Total, "match"))}
	case found.Total == 0:
		failure := fault.New(fault.ElementNotFound, "%s", words.Join(" ", fmt.Sprintf("nothing visible matches %s.", q), found.Absence()))
		return nil, found, notYet{errNoMatch{failure, q}}
	case found.Total > 1 && q.Position == 0:
		return nil, nil, ambiguity(fmt.Sprintf("%d elements match %s.", found.Total, q), found.Elements, found.Total).
			Advise("Use one of these handles as target, or add row, within or position.")
	}
	return found.Elements[0], found, nil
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

// withNearest adds the nearest elements to a failure to find one, even after the deadline.
func (t *Tab) withNearest(ctx context.Context, err error) error {
	missing, ok := errors.AsType[errNoMatch](err)
	if !ok {
		return err
	}
	failure := fault.From(missing.failure)
	_ = briefly(ctx, probePatience, func(ctx context.Context) error {
		if lines := t.nearest(ctx, missing.query); len(lines) > 0 {
			failure.Show("Nearest:").Show(lines...)
		}
		return nil
	})
	if missing.query.Row != "" {
		return failure.Advise("Use a nearest one if it is what you mean. A long list may draw the row only once it is scrolled to.")
	}
	return failure.Advise("Use a nearest one if it is what you mean; read mode=tree shows the page.")
}

func (t *Tab) nearest(ctx context.Context, q Query) []string {
	type scored struct {
		Score float64
		Line  string
	}
	answer, err := surveyPage[[]scored](ctx, t, "nearest", q.forAgent())
	if err != nil {
		return nil
	}
	var all []scored
	for _, each := range answer.all() {
		all = append(all, each.value...)
	}
	slices.SortStableFunc(all, func(a, b scored) int { return cmp.Compare(b.Score, a.Score) })
	var lines []string
	for _, each := range all[:min(len(all), listedNearest)] {
		lines = append(lines, t.mint(each.Line))
	}
	return lines
}

// only waits for a target to have exactly one match.
func (t *Tab) only(ctx context.Context, target string) (element *Element, err error) {
	err = t.retry(ctx, func() (err error) {
		element, _, err = t.one(ctx, Query{Target: target}, "")
		return err
	})
	return element, t.withNearest(ctx, err)
}
