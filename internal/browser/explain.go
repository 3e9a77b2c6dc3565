package browser

import (
	"context"
	"regexp"
	"strings"
	"unicode"

	"qz/internal/browser/page"
	"qz/internal/words"
)

// mostlyCovered is the share of an element from which a check mentions its cover.
const mostlyCovered = 0.5

var handleInText = regexp.MustCompile(`\[(t\d+\.\d+)\]`)

// Explanation is what inspect finds out about an element.
type Explanation struct {
	Components []Component  `json:"components,omitempty"`
	CoveredBy  *Obstruction `json:"coveredBy,omitempty"`
	ClippedBy  *Obstruction `json:"clippedBy,omitempty"`
	Styles     []Style      `json:"styles,omitempty"`

	// isInside is true if the components rendered only an element around it.
	isInside bool
}

// Obstruction is an element that covers another, or cuts it off.
type Obstruction struct {
	Target string   `json:"target"`
	Text   string   `json:"text"`
	Causes []string `json:"causes,omitempty"`
}

func (e Explanation) lines() (lines []string) {
	var components []string
	for _, each := range e.Components {
		components = append(components, each.String())
	}
	if lead := "rendered by "; len(components) > 0 {
		if e.isInside {
			lead = "inside an element " + lead
		}
		lines = append(lines, lead+strings.Join(components, ", in "))
	}
	for _, each := range []*Obstruction{e.CoveredBy, e.ClippedBy} {
		if each != nil {
			lines = append(lines, strings.Join(append([]string{each.Text}, each.Causes...), "\n  "))
		}
	}
	for _, style := range e.Styles {
		lines = append(lines, style.lines()...)
	}
	return lines
}

// explain finds an element's components, what keeps it from being seen, and the rules behind some properties.
func (t *Tab) explain(ctx context.Context, element elementRef, properties []string) (found Explanation, err error) {
	rules := t.newRuleReader()
	defer rules.close(ctx)
	if found.Styles, err = rules.stylesOf(ctx, element, properties); err != nil {
		return found, err
	}
	cover, clip := element.obstructions(ctx, true)
	found.CoveredBy, found.ClippedBy = rules.explainObstruction(ctx, cover), rules.explainObstruction(ctx, clip)
	found.Components, found.isInside = t.componentsOf(ctx, element)
	return found, nil
}

// seenObstruction is an obstruction with the document that it is in.
type seenObstruction struct {
	*page.Obstruction
	doc *document
}

// obstructions looks in the element's document, and for a cover also in those around it. They are a remark on a
// result that stands without them, so a page that does not answer has none.
func (e elementRef) obstructions(ctx context.Context, mayScroll bool) (cover, clip seenObstruction) {
	request := page.SightRequest{Ref: e.ref, MayScroll: mayScroll}
	for _, doc := range e.doc.withAncestors() {
		sight, err := page.ReadSight(ctx, doc, request)
		if doc == e.doc {
			clip = seenObstruction{sight.Clip, doc}
		}
		if err != nil || sight.Cover != nil || sight.Part == nil {
			return seenObstruction{sight.Cover, doc}, clip
		}
		request = page.SightRequest{Ref: doc.owner, Part: sight.Part}
	}
	return cover, clip
}

func (r *ruleReader) explainObstruction(ctx context.Context, seen seenObstruction) *Obstruction {
	if seen.Obstruction == nil {
		return nil
	}
	return &Obstruction{
		Target: "uid:" + r.tab.withHandles(seen.Token),
		Text:   r.tab.withHandles(seen.Text),
		Causes: r.explainClues(ctx, seen.doc, seen.Clues),
	}
}

// remarkOnCover returns a line for a check that holds on a covered element, or none.
func (e *Element) remarkOnCover(ctx context.Context) []string {
	if cover, _ := e.obstructions(ctx, false); cover.Obstruction != nil && cover.Share > mostlyCovered {
		return []string{"But it is " + e.doc.tab.withHandles(cover.Text) + "."}
	}
	return nil
}

// pageWords makes one safe line of the page's text that has not come through the inspector.
func (t *Tab) pageWords(text string, limit int) string {
	text = strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			return ' '
		}
		return r
	}, t.secrets.Mask(text))
	return words.Line(handleInText.ReplaceAllString(text, "($1)"), limit)
}
