package spec

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"qz/internal/browser"
	"qz/internal/browser/durable"
	"qz/internal/store"
	"qz/internal/words"
)

// query holds the arguments with which a call selected elements.
type query struct {
	Target, Within, Role, Name, Text, Row, Tag, Type, Pattern string
	Position                                                  int
	Exact                                                     bool
}

func (q query) isEmpty() bool {
	return q.Target+q.Within+q.Role+q.Name+q.Text+q.Row+q.Tag+q.Type+q.Pattern == ""
}

func isHandle(target string) bool { return browser.TabOfHandle(target) != "" }

// css returns the part of a query that CSS can express.
func (q query) css() string {
	own := q.Tag + onlyIf(q.Type != "", "[type="+q.Type+"]")
	if target := strings.TrimPrefix(q.Target, "css:"); target != "" && own != "" {
		return own + ":is(" + target + ")"
	} else if target != "" {
		return target
	}
	return own
}

// resembles reports whether an element may be one that the query means.
func (q query) resembles(element store.Element) bool {
	text := element.Name + " " + element.Text
	has := func(whole, part string) bool { return strings.Contains(strings.ToLower(whole), strings.ToLower(part)) }
	isDescribed := q.Name+q.Text+q.Row != ""
	return isDescribed && element.Markup != nil && (q.Role == "" || strings.EqualFold(q.Role, element.Role)) &&
		(q.Name == "" || strings.EqualFold(element.Name, q.Name)) && has(text, q.Text) && has(element.Row, q.Row)
}

// locatorForQuery returns the code for all the matches of a query, as it was written. `sample` is one of the matches.
// If there was none, an earlier element stands in, because a locator that can never match would prove any absence.
func (t *translator) locatorForQuery(q query, sample *store.Element) (string, error) {
	if isHandle(q.Target) {
		return t.locatorForHandle(q.Target)
	}
	hasMatch := sample != nil
	if !hasMatch {
		sample = t.seenBefore(q.resembles)
	}
	markup := &durable.Markup{}
	if sample != nil {
		markup = t.markupOf(sample)
	}
	scope, err := t.scopeOfQuery(q, markup)
	if err != nil {
		return "", err
	}
	isRowItself := q.Row != "" && (markup.Row.IsSelf || !hasMatch) && q.css()+q.Name+q.Text+q.Pattern == "" &&
		slices.Contains([]string{"", "row", "listitem"}, q.Role)
	code := scope + onlyIf(markup.Row == nil || markup.Row.Role == "", visibleOnly)
	if !isRowItself {
		code = t.matchesIn(scope, q, sample, hasMatch)
	}
	if q.Position > 0 {
		code += fmt.Sprintf(".nth(%d)", q.Position-1)
	}
	return code, nil
}

// locatorForHandle finds the element that a handle stood for in this call or an earlier one.
func (t *translator) locatorForHandle(target string) (string, error) {
	handle := strings.Trim(strings.TrimPrefix(target, "uid:"), "[]")
	isPinned := func(element store.Element) bool { return element.Handle == handle && element.Query != nil }
	if at := slices.IndexFunc(t.entry.Elements, isPinned); at >= 0 {
		return t.locatorOf(&t.entry.Elements[at]), nil
	}
	if earlier := t.seenBefore(isPinned); earlier != nil {
		return t.locatorOf(earlier), nil
	}
	return "", fmt.Errorf("names %s, whose element was gone. Check by role, name or text", handle)
}

func (t *translator) scopeOfQuery(q query, markup *durable.Markup) (scope string, err error) {
	scope = t.frameOf(markup)
	switch within := t.element(0, "within"); {
	case within != nil && slices.Contains([]string{"iframe", "frame"}, within.Tag):
		scope = t.locatorOf(within) + ".contentFrame()"
	case isHandle(q.Within):
		scope, err = t.locatorForHandle(q.Within)
	case q.Within != "":
		scope += call(".locator", t.literal(strings.TrimPrefix(q.Within, "css:")))
	}
	if q.Row == "" || err != nil {
		return scope, err
	}
	if markup.Row == nil {
		return "", errors.New("looks in the row " + words.Quote(q.Row) + ", whose markup qz has not seen. " +
			"Check that the row is there first, or check by text")
	}
	return scope + t.row(markup, q.Row), nil
}

// matchesIn returns the code for a query's matches in a scope.
func (t *translator) matchesIn(scope string, q query, sample *store.Element, hasMatch bool) string {
	var parts []string
	if css := q.css(); css != "" {
		parts = append(parts, scope+call(".locator", t.literal(css)))
	}
	role, markup := strings.ToLower(q.Role), &durable.Markup{}
	if sample != nil {
		markup = t.markupOf(sample)
		if q.Role != "" || q.Name != "" || (len(parts) == 0 && q.Text+q.Pattern == "") {
			role = markup.Role
		}
	}
	role = onlyIf(isStandardRole(role), strings.Replace(role, "image", "img", 1))
	isNamed := role != "" && (sample == nil || markup.Name != "")
	isByRole := false
	switch {
	case q.Name != "" && isNamed:
		parts, isByRole = append(parts, scope+t.byRoleAndName(role, q, markup, hasMatch)), true
	case q.Name != "" && sample == nil:
		parts = append(parts, call(t.helper("anyNamed"), scope, t.matcherFor(q, q.Name)))
	case q.Name != "":
		parts = append(parts, scope+t.withoutName(q, sample, markup))
	case role != "":
		parts, isByRole = append(parts, scope+t.byRole(role, markup)), true
	case q.Role != "" && q.Text == "" && len(parts) == 0:
		parts = append(parts, scope+call(".locator", t.literal(cmp.Or(markup.Kind, q.Role))))
	}
	code := ""
	for at, part := range parts {
		code += onlyIf(at == 0, part) + onlyIf(at > 0, call(".and", part))
	}
	code = t.withTexts(code, scope, q, markup, hasMatch)
	return cmp.Or(code, scope+`.locator("*")`) + onlyIf(!isByRole, visibleOnly)
}

func (t *translator) byRole(role string, markup *durable.Markup) string {
	return call(".getByRole", quote(role), object(onlyIf(markup.Hidden, "includeHidden: true")))
}

func (t *translator) byRoleAndName(role string, q query, markup *durable.Markup, hasMatch bool) string {
	// qz also knows a control by the text that it shows, which its name may lack.
	isOtherName := !strings.Contains(strings.ToLower(markup.Name), strings.ToLower(q.Name))
	var name string
	switch {
	case markup.Name != "" && (q.Exact || isOtherName || (hasMatch && markup.Name == q.Name)):
		name = t.exactName(markup)
	case q.Exact:
		name = "name: " + call(t.helper("undecorated"), t.shown(q.Name))
	default:
		name = "name: " + t.wholeWords(q.Name)
	}
	return call(".getByRole", quote(role), object(name, onlyIf(markup.Hidden, "includeHidden: true")))
}

// withoutName finds what a query names, if only qz gives it that name.
func (t *translator) withoutName(q query, sample *store.Element, markup *durable.Markup) string {
	switch {
	case markup.Text != "" && strings.Contains(strings.ToLower(markup.Text), strings.ToLower(q.Name)):
		return call(".getByText", t.matcherFor(q, q.Name))
	case markup.Text != "":
		return call(".getByText", t.wholeText(markup.Text))
	case q.Row != "" && markup.CSSInRow != "":
		return t.byCSS(markup.CSSInRow)
	case sample.Use == durable.UseFirst:
		return t.byCSS(markup.Kind)
	}
	return t.byOwnCSS(markup)
}

// withTexts narrows the code for some elements, which may be empty, by a query's text and pattern.
func (t *translator) withTexts(code, scope string, q query, markup *durable.Markup, hasMatch bool) string {
	switch {
	case q.Text != "" && code != "":
		matcher := t.matcherFor(q, q.Text)
		if hasMatch && markup.Text == q.Text {
			matcher = t.wholeText(q.Text)
		}
		code += call(".filter", object("hasText: "+matcher))
	case q.Text != "" && hasMatch && markup.Text == "" && markup.Name != "":
		// A button that is an input shows its name, and has no text.
		code = scope + call(".getByRole", quote(markup.Role), object("name: "+t.matcherFor(q, q.Text)))
	case q.Text != "" && hasMatch && markup.Text == q.Text:
		code = scope + call(".getByText", t.shown(q.Text), "{ exact: true }")
	case q.Text != "":
		code = scope + call(".getByText", t.matcherFor(q, q.Text))
	}
	switch {
	case q.Pattern == "":
	case markup.Name != "" && markup.Name != markup.Text:
		byName := scope + call(".getByRole", quote(markup.Role), object("name: "+t.pattern(q.Pattern, false)))
		code = onlyIf(code == "", byName) + onlyIf(code != "", code+call(".and", byName))
	case code != "":
		code += call(".filter", object("hasText: "+t.pattern(q.Pattern, true)))
	default:
		code = scope + call(".getByText", t.pattern(q.Pattern, true))
	}
	return code
}

// matcherFor returns a regular expression that is as strict about a text as the query is.
func (t *translator) matcherFor(q query, text string) string {
	if q.Exact {
		return t.wholeText(text)
	}
	return t.wholeWords(text)
}
