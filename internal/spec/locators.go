package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"qz/internal/browser/durable"
	"qz/internal/store"
)

// visibleOnly is needed with every locator but getByRole, because qz matches only what is visible.
const visibleOnly = ".filter({ visible: true })"

// markupOf returns an element's markup. For an older journal, which has none, it assumes that qz guessed nothing.
func (t *translator) markupOf(element *store.Element) *durable.Markup {
	if element.Markup != nil {
		return element.Markup
	}
	t.note("This journal is from an earlier release, so check the locators: they use qz's own roles and names.")
	markup := &durable.Markup{Role: element.Role, Name: element.Name, Kind: element.Tag, CSS: element.Tag, Typable: true}
	if !isStandardRole(element.Role) {
		markup.Role, markup.Name, markup.Text = "", "", cmp.Or(element.Name, element.Text)
	}
	if element.Row != "" {
		markup.Row = &durable.Container{CSS: "tr, li, [role=row]", Nested: true}
	}
	return markup
}

func isStandardRole(role string) bool { return role != "" && role != "clickable" && role != "canvas" }

// locatorOf returns the code that finds one element that the session used. Its query says what set it apart from the
// others, and its markup says how Playwright can see that.
func (t *translator) locatorOf(element *store.Element) string {
	markup, query := t.markupOf(element), cmp.Or(element.Query, &durable.Query{})
	if query.CSS != "" {
		return t.frameOf(markup) + t.byCSS(query.CSS)
	}
	scope, isInRow := t.scopeOf(markup, query), query.Row != "" && markup.Row != nil
	if isInRow && markup.Row.IsSelf {
		return scope
	}
	if query.Row != "" && !isInRow && markup.CSS == "" {
		return t.nextTo(scope, query.Row, t.describe(element, markup, query))
	}
	own := t.describe(element, markup, query)
	switch {
	case own == "" && isInRow && markup.CSSInRow != "":
		return scope + t.byCSS(markup.CSSInRow)
	case own == "" || (query.Row != "" && !isInRow):
		return t.frameOf(markup) + t.byOwnCSS(markup)
	case query.Position > 0:
		t.note("Step %d finds an element by its place among %d that look alike.", t.entry.Step, query.Of)
		t.add(await("expect("+scope+own+").toHaveCount", fmt.Sprint(query.Of)))
		return fmt.Sprintf("%s%s.nth(%d)", scope, own, query.Position-1)
	}
	return scope + own
}

// describe returns the call that finds an element by its role, name or text. It is empty if only CSS will do.
func (t *translator) describe(element *store.Element, markup *durable.Markup, query *durable.Query) string {
	isByRoleAlone := query.Role != "" && query.Name+query.Text+query.Pattern == ""
	includeHidden := onlyIf(markup.Hidden, "includeHidden: true")
	pattern := query.Pattern
	// A pattern leaves out a name's dates, counts and ids. A typed value in the name says more than that.
	if name := cmp.Or(markup.Name, markup.Text); query.Steady != nil && name == query.Name+query.Text {
		pattern = onlyIf(t.shown(name) == quote(name), query.Steady.Pattern())
	}
	switch {
	case markup.Name != "" && pattern != "":
		return call(".getByRole", quote(markup.Role), object("name: "+t.pattern(pattern, false), includeHidden))
	case markup.Text != "" && pattern != "":
		return call(".getByText", t.pattern(pattern, true)) + visibleOnly
	case markup.Name != "":
		return call(".getByRole", quote(markup.Role), object(t.exactName(markup), includeHidden))
	case markup.Role != "" && isByRoleAlone && !markup.Hidden:
		return call(".getByRole", quote(markup.Role))
	case markup.Role != "" && markup.Text == "" && query.Text != "":
		return call(".getByRole", quote(markup.Role)) + call(".filter", object("hasText: "+t.wholeWords(query.Text)))
	case markup.TestID != "" && (markup.Text == "" || query.Row != ""):
		return call(".getByTestId", t.literal(markup.TestID))
	case markup.Text != "":
		return t.byOwnText(cmp.Or(query.Text, query.Name, element.Name), markup, element.Use == "option")
	}
	return ""
}

// exactName returns the options of getByRole for an element's own name.
func (t *translator) exactName(markup *durable.Markup) string {
	code := t.shown
	// A field is not called after what is typed into it.
	if markup.Typable {
		code = t.literal
	}
	// Style sheets often draw such marks, and Playwright puts other spaces around those than the browser does.
	isMark := func(r rune) bool { return strings.ContainsRune(" *:：", r) || unicode.Is(unicode.Co, r) }
	bare := strings.TrimFunc(markup.Name, isMark)
	if bare != markup.Name && bare != "" {
		return "name: " + call(t.helper("undecorated"), code(bare))
	}
	return "name: " + code(markup.Name) + ", exact: true"
}

// byOwnText finds an element that has a text and no name. `known` is the text by which qz knows it.
func (t *translator) byOwnText(known string, markup *durable.Markup, isOption bool) string {
	// The element may also hold hidden text, such as a menu's entries, which may change.
	isPart := known != "" && known != markup.Text && strings.Contains(markup.Text, known)
	switch {
	case isPart:
		return t.byKind(markup) + call(".filter", object("hasText: "+t.shown(known), "visible: true"))
	case isOption:
		// The same text often shows in the dropdown's control too.
		return t.byKind(markup) + call(".filter", object("hasText: "+t.wholeText(markup.Text), "visible: true"))
	}
	return call(".getByText", t.shown(markup.Text), "{ exact: true }") + visibleOnly
}

func (t *translator) byKind(markup *durable.Markup) string {
	if markup.Role != "" {
		return call(".getByRole", quote(markup.Role))
	}
	return call(".locator", t.literal(markup.Kind))
}

// byOwnCSS finds an element that has no name and no text.
func (t *translator) byOwnCSS(markup *durable.Markup) string {
	if caption := markup.Caption; caption != nil && isPath(markup.CSS) {
		return call(".getByText", t.literal(caption.Text), "{ exact: true }") + `.locator("..")` + t.byCSS(caption.CSS)
	}
	return t.byCSS(markup.CSS)
}

func isPath(css string) bool { return strings.Contains(css, " > ") }

func (t *translator) byCSS(css string) string {
	if isPath(css) {
		t.note("Step %d finds an element by a CSS path, as it has no name. A label or a data-testid would last longer.",
			t.entry.Step)
	}
	return call(".locator", t.literal(css))
}

// wholeText returns a regular expression for exactly this text.
func (t *translator) wholeText(text string) string { return call(t.helper("wholeText"), t.shown(text)) }

// wholeWords returns a regular expression for a text that has these words. Playwright's own partial match would take
// "11 of 30" for "1 of 30".
func (t *translator) wholeWords(text string) string {
	return call(t.helper("wholeWords"), t.shown(text))
}

// frameOf returns the code for the page or frame that holds an element.
func (t *translator) frameOf(markup *durable.Markup) string {
	code := t.page()
	for _, css := range markup.Frames {
		code += call(".frameLocator", t.literal(css))
	}
	return code
}

// scopeOf returns the code for the frame, region and row in which a query looks.
func (t *translator) scopeOf(markup *durable.Markup, query *durable.Query) string {
	scope := t.frameOf(markup)
	if query.Within != nil {
		scope += t.region(query.Within)
	} else if markup.Dialog != nil {
		// qz prefers what is in a dialog to its twin behind it.
		scope += t.container(markup.Dialog)
	}
	if query.Row != "" && markup.Row != nil {
		scope += t.row(markup, query.Row)
	}
	return scope
}

func (t *translator) container(box *durable.Container) string {
	if box.Role != "" {
		return call(".getByRole", quote(box.Role))
	}
	return call(".locator", t.literal(box.CSS))
}

// row finds the row that has a text, or several that are joined with " | ".
func (t *translator) row(markup *durable.Markup, key string) string {
	code := t.container(markup.Row)
	for text := range strings.SplitSeq(key, " | ") {
		// A whole cell tells "Order 7" from "Order 7 copy".
		if slices.Contains(markup.Row.Cells, text) {
			code += call(".filter", object("has: "+t.frameOf(markup)+call(".getByText", t.shown(text), "{ exact: true }")))
		} else {
			code += call(".filter", object("hasText: "+t.shown(text)))
		}
	}
	return code + onlyIf(markup.Row.Nested, ".last()")
}

// nextTo finds the first element after a text. It is for a row of a CSS grid, which has no element of its own.
func (t *translator) nextTo(scope, key, own string) string {
	t.note("Step %d takes the first match after its row's text, as that row has no element of its own.", t.entry.Step)
	first, _, _ := strings.Cut(key, " | ")
	following := call(".getByText", t.shown(first), "{ exact: true }") + `.locator("xpath=following::*")`
	return scope + following + call(".and", scope+own) + ".first()"
}

// region finds the element that a query's Within names.
func (t *translator) region(within *durable.Query) string {
	var code string
	switch {
	case within.CSS != "":
		return t.byCSS(within.CSS)
	case isStandardRole(within.Role):
		code = call(".getByRole", quote(within.Role),
			onlyIf(within.Name != "", object("name: "+t.shown(within.Name), "exact: true")))
	default:
		code = call(".locator", quote(cmp.Or(within.Tag, "*")))
	}
	if within.Pattern != "" {
		// qz puts a space between blocks, where the text content may have none.
		code += call(".filter", object("hasText: "+t.pattern(strings.TrimSuffix(within.Pattern, `(\s|$)`), true)))
	}
	if within.Position > 0 {
		code += fmt.Sprintf(".nth(%d)", within.Position-1)
	}
	return code
}
