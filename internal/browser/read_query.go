package browser

import (
	"context"
	"strings"

	"qz/internal/browser/page"
	"qz/internal/fault"
	"qz/internal/words"
)

const mostScopes = 200

// Query picks elements. All the fields that are set must match.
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
	fields := [][2]string{
		{"target", q.Target}, {"role", q.Role}, {"name", q.Name}, {"text", q.Text}, {"tag", q.Tag},
		{"type", q.Type}, {"pattern", q.Pattern}, {"row", q.Row}, {"within", q.Within},
	}
	var parts []string
	for _, field := range fields {
		if field[1] != "" {
			parts = append(parts, field[0]+"="+words.Quote(field[1]))
		}
	}
	if q.Exact && q.Name+q.Text+q.Row != "" {
		parts = append(parts, "exact=true")
	}
	return strings.Join(parts, " ")
}

func (q Query) forInspector() page.Query {
	return page.Query{
		CSS:     strings.TrimPrefix(q.Target, "css:"),
		Role:    q.Role,
		Name:    q.Name,
		Text:    q.Text,
		Tag:     q.Tag,
		Type:    q.Type,
		Pattern: q.Pattern,
		Row:     q.Row,
		Exact:   q.Exact,
	}
}

// Matches is some of a query's matches.
type Matches struct {
	Elements []*Element `json:"matches"`
	Total    int        `json:"total"`
	// Loose is true if nothing matched exactly.
	Loose bool `json:"loose,omitempty"`
	// Moved is true if a handle has moved to the element that replaced its own.
	Moved bool `json:"moved,omitempty"`
	// Nearest is filled if nothing matched.
	Nearest []string `json:"nearest,omitempty"`
	// Unsearched says which parts of the page were not searched, if any. They may hold more matches.
	Unsearched string `json:"unsearched,omitempty"`

	hidden  int
	omitted omissions
	// withinIsMissing is true if the query's Within itself matched nothing.
	withinIsMissing bool
	// rowToHover is the row that holds the only hidden match.
	rowToHover *Element
	prepared   page.Prepared
}

// searching says which matches are wanted.
type searching struct {
	offset, limit int
	// action, if set, prefers the elements that it can work on.
	action string
	plan   *page.Plan
}

// Find lists a query's matches as they are now.
func (t *Tab) Find(ctx context.Context, q Query, offset, limit int) (found *Matches, err error) {
	ctx, done := t.begin(ctx)
	defer done()
	err = t.acrossNavigations(ctx, func() (err error) {
		found, err = t.search(ctx, q, searching{offset: offset, limit: limit})
		if err == nil && found.Total == 0 {
			found.Nearest = t.nearest(ctx, q)
		}
		return err
	})
	return found, err
}

// search looks in all the visible frames. If nothing matches, it loads the lazy frames and looks again.
func (t *Tab) search(ctx context.Context, q Query, wanted searching) (*Matches, error) {
	if q.Position > 0 {
		wanted = searching{offset: q.Position - 1, limit: 1}
	}
	for {
		found, err := t.searchOnce(ctx, q, wanted)
		if err == nil && len(found.Elements) > 0 {
			found.Elements[0].doc.learnFrameSelectors(ctx)
		}
		if err != nil || found.Total > 0 {
			return found, err
		}
		if woke, err := t.wakeFrames(ctx); err != nil {
			return nil, err
		} else if !woke {
			return found, nil
		}
	}
}

func (t *Tab) searchOnce(ctx context.Context, q Query, wanted searching) (*Matches, error) {
	request := page.SearchRequest{
		Query:  q.forInspector(),
		Action: wanted.action,
		Limit:  wanted.offset + wanted.limit,
		Plan:   wanted.plan,

		FormerNames: usesFormerNames(ctx),
	}
	// A count may have come since the Skill was saved. A check still wants the name as it is written.
	request.Query.AnyBadge = isReplaying(ctx) && wanted.action != "" && !request.FormerNames
	found := &Matches{Elements: []*Element{}}
	if isHandle(q.Target) {
		answer, err := t.searchHandle(ctx, q.Target, request)
		if err != nil {
			return nil, err
		}
		found.merge(answer.all(), wanted)
		return found, nil
	}
	scopes, omitted, err := t.scopesOf(ctx, q.Within)
	if err != nil {
		return nil, err
	}
	found.withinIsMissing, found.omitted = len(scopes) == 0, omitted
	// One document cannot know whether its match is the only one in all the scopes.
	if len(scopes) > 1 {
		request.Plan = nil
	}
	var answers []*surveyed[page.SearchReply]
	for _, each := range scopes {
		answer, err := surveyUpTo(ctx, searchedFrames, each, page.Search, request)
		if err != nil {
			return nil, err
		}
		answers = append(answers, answer.all()...)
		found.omitted.add(answer.omissions())
	}
	for _, answer := range answers {
		if answer.reply.Renamed != "" {
			return nil, renamedError(q, t.withHandles(answer.reply.Renamed))
		}
	}
	found.Unsearched = found.omitted.String()
	found.merge(answers, wanted)
	return found, nil
}

// searchHandle asks only the handle's own document.
func (t *Tab) searchHandle(
	ctx context.Context, target string, request page.SearchRequest,
) (*surveyed[page.SearchReply], error) {
	element, err := t.lookUp(target)
	if err != nil {
		return nil, err
	}
	request.Query.CSS, request.Query.Ref = "", &element.ref
	reply, _, err := page.Search(ctx, element.doc, request, nil)
	if fault.Is(err, fault.StaleElement) {
		return nil, staleError(strings.Trim(strings.TrimPrefix(target, "uid:"), "[]"), fault.From(err).Message)
	}
	return &surveyed[page.SearchReply]{doc: element.doc, reply: reply}, err
}

// scopesOf returns the whole main document for an empty `within`.
func (t *Tab) scopesOf(ctx context.Context, within string) ([]scope, omissions, error) {
	if within == "" {
		main, err := t.mainDocument(ctx)
		return []scope{{doc: main}}, omissions{}, err
	}
	holders, err := t.search(ctx, Query{Target: within}, searching{limit: mostScopes})
	if err != nil {
		return nil, omissions{}, err
	}
	var scopes []scope
	for _, holder := range holders.Elements {
		if len(scopes) == 0 || scopes[len(scopes)-1].doc != holder.doc {
			scopes = append(scopes, scope{doc: holder.doc})
		}
		last := &scopes[len(scopes)-1]
		last.refs = append(last.refs, holder.ref)
	}
	omitted := omissions{skippedScopes: holders.Total - len(holders.Elements)}
	// An unrelated frame that is stuck must not make every search in a part of the page fail.
	if len(scopes) == 0 {
		omitted = holders.omitted
	}
	return scopes, omitted, nil
}

// merge keeps the matches of the documents that match best.
func (m *Matches) merge(answers []*surveyed[page.SearchReply], wanted searching) {
	best := -1
	for _, answer := range answers {
		reply := answer.reply
		m.hidden += reply.Hidden
		if reply.RowToHover != nil {
			m.rowToHover = answer.doc.element(*reply.RowToHover)
		}
		if reply.Total > 0 && (best < 0 || reply.Rank < best) {
			best = reply.Rank
		}
	}
	for _, answer := range answers {
		reply := answer.reply
		if reply.Total == 0 || reply.Rank != best {
			continue
		}
		for i, match := range reply.Matches {
			if m.Total+i >= wanted.offset && len(m.Elements) < wanted.limit {
				m.Elements = append(m.Elements, answer.doc.element(match))
			}
		}
		m.Total += reply.Total
		m.Loose, m.Moved = reply.Loose, reply.Moved
		if reply.Prepared != nil {
			m.prepared = *reply.Prepared
		}
	}
}

// keepVisible makes Total count what a check asks for. A handle also finds its element if that is hidden, and a
// position picks one of many.
func (m *Matches) keepVisible(q Query) {
	if isHandle(q.Target) && m.hidden == 0 && len(m.Elements) == 1 && m.Elements[0].hidden {
		m.Elements, m.hidden = nil, 1
	}
	if q.Position > 0 || isHandle(q.Target) {
		m.Total = len(m.Elements)
	}
}
