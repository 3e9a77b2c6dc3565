package browser

import (
	"context"
	"time"

	"qz/internal/browser/cascade"
	"qz/internal/browser/engine"
	"qz/internal/browser/page"
	"qz/internal/browser/wait"
	"qz/internal/fault"
	"qz/internal/words"
)

const (
	// rulesTimeout is how long the browser may take to get its style sheets ready. It loads again those that it has
	// not cached.
	rulesTimeout  = 5 * time.Second
	selectorChars = 120
)

// StyleRule is one declaration of a property.
type StyleRule struct {
	// Selector has the rule's conditions before it. It is empty for an attribute.
	Selector    string `json:"selector,omitempty"`
	Declaration string `json:"declaration"`
	// Source is the file and line, or says what else the rule is in.
	Source string `json:"source"`
	Wins   bool   `json:"wins"`
	// Reason says why it loses, or which longhands it wins if it loses others.
	Reason        string `json:"reason,omitempty"`
	InheritedFrom string `json:"inheritedFrom,omitempty"`

	origin    cascade.Origin
	isWritten bool
}

// text is the rule without its source.
func (r StyleRule) text() string { return words.Join(" ", r.Selector, "{", r.Declaration, "}") }

func (r StyleRule) String() string { return r.text() + " " + r.Source }

// ruleReader reads style rules for one call. It asks the browser nothing until it is used, and must be closed.
type ruleReader struct {
	tab      *Tab
	sessions map[*engine.Session]openedStyles
	elements map[elementRef]*styledElement
	// written holds the developer's files that have been looked for, by path.
	written map[string]*cascade.Written
}

type openedStyles struct {
	styles *engine.StyleSession
	err    error
}

// styledElement is an element with the rules that match it.
type styledElement struct {
	elementRef
	*cascade.Cascade
	styles *engine.StyleSession
	node   int
}

func (t *Tab) newRuleReader() *ruleReader {
	return &ruleReader{
		tab:      t,
		sessions: map[*engine.Session]openedStyles{},
		elements: map[elementRef]*styledElement{},
		written:  map[string]*cascade.Written{},
	}
}

func (r *ruleReader) close(ctx context.Context) {
	for _, opened := range r.sessions {
		if opened.styles != nil {
			_ = wait.Detached(ctx, probeTimeout, opened.styles.Close) // The page may have gone.
		}
	}
}

func (r *ruleReader) open(ctx context.Context, doc *document) (*engine.StyleSession, error) {
	opened, isTried := r.sessions[doc.session]
	if !isTried {
		limited, cancel := limitWait(ctx, rulesTimeout)
		defer cancel()
		opened.styles, opened.err = doc.session.OpenStyles(limited)
		if wait.IsDeadline(opened.err) {
			opened.err = fault.New(fault.ElementNotReady, "the browser could not read the page's style sheets in time.").
				Advise("It asks again for those that it has not cached: check that their server answers.")
		}
		r.sessions[doc.session] = opened
	}
	return opened.styles, opened.err
}

func (r *ruleReader) styled(ctx context.Context, element elementRef) (*styledElement, error) {
	if known := r.elements[element]; known != nil {
		return known, nil
	}
	backendNode, err := element.doc.BackendNodeOf(ctx, element.ref)
	if err != nil {
		return nil, err
	}
	styles, err := r.open(ctx, element.doc)
	if err != nil {
		return nil, err
	}
	node, rules, err := styles.Rules(ctx, backendNode)
	if err != nil {
		return nil, err
	}
	names, err := element.readStyles(ctx, nil, rules.Names())
	if err != nil {
		return nil, err
	}
	r.elements[element] = &styledElement{element, cascade.New(rules, names.Longhands), styles, node}
	return r.elements[element], nil
}

func (e elementRef) readStyles(ctx context.Context, properties, declared []string) (page.Styles, error) {
	return page.ReadStyles(ctx, e.doc, page.StylesRequest{
		Ref: e.ref, Properties: append([]string{}, properties...), Declared: append([]string{}, declared...),
	})
}

func (r *ruleReader) describe(ctx context.Context, element *styledElement, entry cascade.Entry) StyleRule {
	t := r.tab
	declaration := t.pageWords(entry.Name+": "+entry.Value, selectorChars)
	if entry.Important {
		declaration += " !important"
	}
	conditions := t.pageWords(entry.Conditions, selectorChars)
	return StyleRule{
		Selector:    words.Join(" ", conditions, t.pageWords(entry.Selector, selectorChars)),
		Declaration: declaration,
		Source:      t.pageWords(r.sourceOf(ctx, element.styles, entry.Declaration), 2*sourceChars),
		Wins:        entry.Loss == "",
		Reason:      t.pageWords(entry.Loss, selectorChars),
		origin:      entry.Origin,
		isWritten:   entry.Line > 0,
	}
}

// ruleBehind returns the rule that gives a clue's property its value. If it finds none, it gives only the value.
func (r *ruleReader) ruleBehind(ctx context.Context, doc *document, clue page.Clue) (rule StyleRule, isKnown bool) {
	if clue.Property == "" {
		return rule, false
	}
	subject := elementRef{doc, clue.Ref}
	values, err := subject.readStyles(ctx, []string{clue.Property}, nil)
	if err != nil {
		return rule, false
	}
	value := values.Values[clue.Property]
	if element, err := r.styled(ctx, subject); err == nil && value.Animation == "" {
		if entry, isSet := element.rank(clue.Property, values).Source(); isSet {
			return r.describe(ctx, element, entry), true
		}
	}
	declaration := r.tab.pageWords(clue.Property+": "+value.Computed, selectorChars)
	return StyleRule{Declaration: declaration, Source: value.Animation}, true
}

// explainClues returns a line for each clue.
func (r *ruleReader) explainClues(ctx context.Context, doc *document, clues []page.Clue) (lines []string) {
	for _, clue := range clues {
		line := r.tab.withHandles(clue.Text)
		if rule, isKnown := r.ruleBehind(ctx, doc, clue); isKnown {
			line = words.Join(": ", line, words.Join(" ", rule.text(), rule.Source))
		}
		lines = append(lines, line)
	}
	return lines
}
