package spec

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"qz/internal/browser"
	"qz/internal/browser/durable"
	"qz/internal/words"
)

// valueOf returns the code for the text that an action enters.
func (t *translator) valueOf(step action) string {
	if step.Secret != "" {
		return t.secret(step.Secret).name
	}
	label := ""
	if step.element != nil {
		label = step.element.Name
	}
	return t.typedValue(label, step.Value)
}

// setValue translates fill and select. As in qz, the kind of control decides how.
func (t *translator) setValue(step action) ([]string, error) {
	value := cmp.Or(t.entry.Labels[onlyStep], step.Value)
	switch {
	case step.element == nil:
		return nil, errors.New("sets a field that the journal does not describe")
	case step.element.Tag == "select":
		return []string{t.selectNative(step, value)}, nil
	case t.element(onlyStep, "option") != nil:
		return t.selectDrawn(step), nil
	case step.Action == "select" && step.element.Tag != "input":
		t.note("Step %d found %s chosen already, so the test only checks that.", t.entry.Step, words.Quote(value))
		return []string{await("expect("+step.locator+").toContainText", t.shown(value))}, nil
	case step.markup.Typable && step.markup.Covered && step.element.Tag != "input":
		// A code editor's own field holds only a part of its text.
		keyboard := t.page() + ".keyboard"
		return []string{
			await(step.locator + ".focus"),
			await(keyboard+".press", `"ControlOrMeta+a"`),
			await(t.helper("paste"), t.page(), t.valueOf(step)),
		}, nil
	case step.markup.Typable:
		return []string{await(step.locator+".fill", t.valueOf(step))}, nil
	}
	return nil, fmt.Errorf("sets %s, which takes no typing, through its calendar, keys or buttons",
		words.Quote(step.element.Name))
}

func (t *translator) selectNative(step action, value string) string {
	var several []any
	if json.Unmarshal([]byte(value), &several) != nil || several == nil {
		return await(step.locator+".selectOption", t.shown(value))
	}
	var labels []string
	for _, each := range several {
		labels = append(labels, fmt.Sprint(each))
	}
	return await(step.locator+".selectOption", list(labels, t.shown))
}

// selectDrawn repeats the clicks and keys with which qz worked a list that the page draws.
func (t *translator) selectDrawn(step action) (lines []string) {
	keyboard := t.page() + ".keyboard"
	search := ""
	for _, used := range t.entry.Elements {
		switch used.Use {
		case durable.UseOpened:
			lines = append(lines, click(step.locator, step.markup))
		case durable.UseSearched:
			if search = step.locator; used.Handle != step.element.Handle {
				search = t.locatorOf(&used)
			}
		case "option":
			if search != "" {
				label := cmp.Or(used.Name, used.Text)
				if strings.Contains(strings.ToLower(label), strings.ToLower(step.Value)) {
					label = step.Value
				}
				lines = append(lines, await(search+".selectText"), await(keyboard+".type", t.shown(label)))
			}
			search = ""
			lines = append(lines, click(t.locatorOf(&used), t.markupOf(&used)))
		case durable.UseFocused:
			lines = append(lines, await(step.locator+".focus"))
		case durable.UseClosed:
			lines = append(lines, await(keyboard+".press", `"Escape"`))
		}
	}
	return lines
}

// useKeyboard translates the actions that go to the focus if they name no element.
func (t *translator) useKeyboard(step action) (lines []string, err error) {
	keyboard := t.page() + ".keyboard"
	switch {
	case step.Action == "selectText" && step.Value == "":
		return []string{await(step.locator + ".selectText")}, nil
	case step.Action == "selectText":
		return nil, errors.New("selects the words " + words.Quote(step.Value))
	case step.Secret != "":
		return []string{await(step.locator+".fill", t.valueOf(step))}, nil
	}
	if step.locator != "" {
		lines = append(lines, await(step.locator+".focus"))
	}
	// qz goes on after the text that a field holds, unless the caret is in it already.
	if step.Action != "press" && step.markup.HasValue && step.locator != t.lastLocator {
		lines = append(lines, await(keyboard+".press", `"ControlOrMeta+End"`))
	}
	switch step.Action {
	case "type":
		if len(lines) == 1 {
			return []string{await(step.locator+".pressSequentially", t.valueOf(step))}, nil
		}
		return append(lines, await(keyboard+".type", t.valueOf(step))), nil
	case "paste":
		return append(lines, await(t.helper("paste"), t.page(), t.valueOf(step))), nil
	}
	chords, _ := browser.ParseKeys(step.Value)
	if len(chords) == 1 {
		return []string{await(cmp.Or(step.locator, keyboard)+".press", quote(chords[0]))}, nil
	}
	for _, chord := range chords {
		lines = append(lines, await(keyboard+".press", quote(chord)))
	}
	return lines, nil
}
