package spec

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"qz/internal/browser"
	"qz/internal/browser/durable"
	"qz/internal/store"
)

// onlyStep is the number of an action among its entry's steps.
const onlyStep = 1

// actionCall is a call with one or more actions. The journal does not say which of them fetched or downloaded.
type actionCall struct {
	step       int
	first      *statement
	hasFetched bool
}

// action holds the arguments of one action, and what is known about its element.
type action struct {
	query
	Action, Value, Secret, To, Place, Modifiers string
	Files                                       []string
	X, Y                                        float64
	Submit, Optional                            bool

	// element is nil, and locator empty, for an action on the focus or the page.
	element *store.Element
	markup  *durable.Markup
	locator string
}

// readActions reads one action: flow.Tidy has split a call with several.
func (t *translator) readActions() {
	var step action
	entry := t.entry
	if (entry.Done == 0 && !entry.EnterHeld) || !t.decode(&step) || step.Action == "" || step.Action == "inspect" {
		return
	}
	step.Submit = step.Submit && !entry.EnterHeld
	isSameCall := t.call.step == entry.Step
	// What an earlier call fetched may still redraw the page, and undo what is done to it now.
	if t.call.hasFetched && !isSameCall {
		t.awaitPage()
	}
	added := t.readAction(step)
	if added == nil {
		return
	}
	if !isSameCall {
		t.call = actionCall{step: entry.Step, first: added, hasFetched: entry.Facts.Fetched || entry.Facts.Wrote}
	}
	t.byAction[tabAction{entry.Tab, entry.Action}] = added
	t.awaitDownload(t.call.first, added)
	// The next step must not find its element on the page that is being left.
	if entry.Facts.Page.URL != "" {
		t.awaitPage()
	}
}

// readAction returns nil for an action that is left out.
func (t *translator) readAction(step action) *statement {
	t.page()
	if step.X != 0 || step.Y != 0 {
		return t.cannot("aims at a pixel of a screenshot")
	}
	if step.Optional {
		t.awaitWholePage()
	}
	err := t.findElement(&step)
	if step.Optional && step.element == nil && (err != nil || step.Action != "click") {
		t.leaveOut("its optional " + step.Action + " found no element")
		return nil
	}
	var lines []string
	if err == nil {
		lines, err = t.actionLines(step)
	}
	if err != nil {
		return t.cannot("%v", err)
	}
	if step.Submit {
		lines = append(lines, await(t.page()+".keyboard.press", `"Enter"`))
	}
	if t.element(onlyStep, durable.UseRevealed) != nil {
		lines = slices.Insert(lines, 0, await(t.hoverAreaOf(step)+".hover"))
	}
	if step.Optional {
		lines = []string{fmt.Sprintf("if (await %s.isVisible()) {", step.locator), indent(lines), "}"}
	}
	t.isBusy, t.lastLocator = true, cmp.Or(step.locator, t.lastLocator)
	return t.addStep(lines...)
}

func (t *translator) findElement(step *action) (err error) {
	step.markup = &durable.Markup{}
	element := t.element(onlyStep, "")
	switch {
	case step.isEmpty():
		// It goes to the focus, whichever element had that.
	case element != nil:
		step.element, step.markup, step.locator = element, t.markupOf(element), t.locatorOf(element)
	default:
		step.locator, err = t.locatorForQuery(step.query, nil)
		step.locator += ".first()"
	}
	return err
}

// hoverAreaOf returns the code for what the pointer must be over before a step's element shows.
func (t *translator) hoverAreaOf(step action) string {
	if query := cmp.Or(step.element.Query, &durable.Query{}); query.Row != "" && step.markup.Row != nil {
		return t.scopeOf(step.markup, query)
	}
	hidden, markup := *step.element, *step.markup
	hidden.Markup, markup.Hidden = &markup, true
	ancestors := strings.TrimSuffix(t.locatorOf(&hidden), visibleOnly) + `.locator("xpath=ancestor::*")`
	return ancestors + visibleOnly + ".last()"
}

func (t *translator) actionLines(step action) ([]string, error) {
	modifiers, _ := browser.ParseModifiers(step.Modifiers)
	held := onlyIf(len(modifiers) > 0, "modifiers: "+list(modifiers, quote))
	switch step.Action {
	case "click":
		return []string{click(step.locator, step.markup, held)}, nil
	case "rightClick":
		return []string{click(step.locator, step.markup, `button: "right"`, held)}, nil
	case "doubleClick":
		return []string{await(step.locator+".dblclick", object(held))}, nil
	case "hover":
		return []string{await(step.locator + ".hover")}, nil
	case "fill", "select":
		return t.setValue(step)
	case "type", "press", "paste", "selectText":
		return t.useKeyboard(step)
	case "check", "uncheck":
		if step.markup.Covered || step.markup.Role == "button" {
			return []string{await(t.helper("setChecked"), step.locator, fmt.Sprint(step.Action == "check"))}, nil
		}
		return []string{await(step.locator + "." + step.Action)}, nil
	case "expand", "collapse":
		return []string{await(t.helper("setExpanded"), step.locator, fmt.Sprint(step.Action == "expand"))}, nil
	case "scroll":
		return []string{t.scroll(step)}, nil
	case "drag":
		return t.drag(step)
	case "upload":
		return t.upload(step), nil
	}
	return nil, fmt.Errorf("has the action %s, which has no equal in Playwright", step.Action)
}

// click clicks an element, or what is drawn in its place.
func click(locator string, markup *durable.Markup, options ...string) string {
	if markup.Covered && (markup.Hidden || markup.Role == "checkbox" || markup.Role == "radio") {
		return await(locator+".dispatchEvent", `"click"`)
	}
	return await(locator+".click", object(append(options, onlyIf(markup.Covered, "force: true"))...))
}

func (t *translator) scroll(step action) string {
	if step.Value == "" && step.locator != "" {
		return await(step.locator + ".scrollIntoViewIfNeeded")
	}
	amount := quote(strings.ToLower(cmp.Or(step.Value, "down")))
	if pixels, err := strconv.Atoi(step.Value); err == nil {
		amount = fmt.Sprint(pixels)
	}
	return await(t.helper("scrollPane"), cmp.Or(step.locator, t.page()+`.locator(":root")`), amount)
}

func (t *translator) drag(step action) ([]string, error) {
	destination := t.element(onlyStep, "destination")
	if destination == nil {
		return nil, errors.New("drags to a pixel of a screenshot")
	} else if step.Modifiers != "" {
		return nil, errors.New("drags with keys held down")
	}
	place := onlyIf(step.Place != "", quote(step.Place))
	return []string{await(t.helper("drag"), step.locator, t.locatorOf(destination), place)}, nil
}

func (t *translator) upload(step action) []string {
	files := list(step.Files, func(path string) string { return t.literal(t.relative(path)) })
	t.note("Step %d uploads %s, which the test reads from where it is run.", t.entry.Step, files)
	switch role := step.element.Role; {
	case step.element.Tag == "input":
		return []string{await(step.locator+".setInputFiles", files)}
	case !slices.Contains([]string{"button", "link", "menuitem", "clickable", "img"}, role):
		return []string{await(step.locator+".drop", object("files: "+files))}
	}
	chooser := t.variable("chooser")
	return []string{
		fmt.Sprintf(`const %s = %s.waitForEvent("filechooser");`, chooser, t.page()),
		click(step.locator, step.markup),
		await("(await "+chooser+").setFiles", files),
	}
}

// relative returns a path as it is from the workspace.
func (t *translator) relative(path string) string {
	for _, root := range t.Workspace {
		if inside, err := filepath.Rel(root, path); err == nil && filepath.IsLocal(inside) {
			return filepath.ToSlash(inside)
		}
	}
	return filepath.ToSlash(path)
}
