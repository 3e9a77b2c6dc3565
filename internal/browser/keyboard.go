package browser

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"qz/internal/fault"
	"qz/internal/words"
)

var (
	modifierKeys = []string{"Control", "Shift", "Alt", "Meta", "ControlOrMeta"}
	namedKeys    = slices.Concat(modifierKeys, strings.Fields(`Enter Tab Escape Backspace Delete Space Insert Home End PageUp
		PageDown ArrowUp ArrowDown ArrowLeft ArrowRight ContextMenu CapsLock Minus Equal Comma Period Slash Backquote
		F1 F2 F3 F4 F5 F6 F7 F8 F9 F10 F11 F12`))
	keyAliases = map[string]string{
		"ctrl": "Control", "cmd": "Meta", "command": "Meta", "option": "Alt", "mod": "ControlOrMeta", "esc": "Escape",
		"return": "Enter", "del": "Delete", "up": "ArrowUp", "down": "ArrowDown", "left": "ArrowLeft", "right": "ArrowRight",
	}
	physicalKey = regexp.MustCompile(`^([ -~]|Key[A-Z]|Digit\d)$`)
)

// ParseKeys turns "ctrl+a" or "Tab Tab Enter" into the driver's names. An unknown key is refused
// here: the driver would find out with the modifiers already held down.
func ParseKeys(keys string) ([]string, error) {
	chords := strings.Fields(regexp.MustCompile(`(\w) *\+ *(\S)`).ReplaceAllString(keys, "$1+$2"))
	if keys == " " {
		chords = []string{"Space"}
	}
	for at, chord := range chords {
		parts := strings.Split(chord, "+")
		if strings.HasSuffix(chord, "+") && (chord == "+" || strings.HasSuffix(chord, "++")) {
			parts = append(parts[:len(parts)-2], "+")
		}
		for place, part := range parts {
			parts[place] = keyName(part)
			if parts[place] == "" || (place < len(parts)-1 && !slices.Contains(modifierKeys, parts[place])) {
				return nil, fault.New(fault.InvalidArguments, "%s is not a key.", words.Quote(chord)).
					Advise("Keys are like Enter, Tab, Escape, ArrowDown, a or Control+a. For text, use action=type.")
			}
		}
		// "Control+A" means the key, not a shifted letter.
		if last := len(parts) - 1; last > 0 && len(parts[last]) == 1 && !slices.Contains(parts, "Shift") {
			parts[last] = strings.ToLower(parts[last])
		}
		chords[at] = strings.Join(parts, "+")
	}
	return chords, nil
}

func keyName(given string) string {
	if physicalKey.MatchString(given) {
		return given
	}
	if at := slices.IndexFunc(namedKeys, func(name string) bool { return strings.EqualFold(name, given) }); at >= 0 {
		return namedKeys[at]
	}
	return keyAliases[strings.ToLower(given)]
}

// keys types text or presses keys, in an element or wherever the focus is.
func (r *run) keys(ctx context.Context, step Step) error {
	var doc *document
	place := "at the focus"
	if step.IsEmpty() {
		if err := r.tab.steadily(ctx, func() error { return r.watch(ctx, nil) }); err != nil {
			return err
		}
		if step.Action == "type" {
			if err := r.typeAtFocus(ctx); err != nil {
				return err
			}
		}
	} else {
		element, err := r.focusOn(ctx, step)
		if err != nil {
			return err
		}
		doc, place = element.doc, "in "+element.mention
	}
	var err error
	if step.Action == "type" {
		r.did("Typed %s %s.", words.Count(words.Len(step.Value), "character"), place)
		err = r.typeText(ctx, step.Value)
	} else {
		chords, _ := ParseKeys(step.Value)
		r.did("Pressed %s %s.", strings.Join(chords, " "), place)
		err = r.pressKeys(ctx, chords...)
	}
	if err != nil {
		return err
	}
	return r.settle(ctx, doc)
}

// typeAtFocus notes the field that has the focus, which may be a password's.
func (r *run) typeAtFocus(ctx context.Context) error {
	for _, doc := range r.docs {
		focused, err := ask[*described](ctx, doc, "describeFocus", nil)
		if focused != nil {
			r.use(doc.element(*focused), "")
		}
		if err != nil && doc.parent == nil {
			return err
		}
	}
	return nil
}

func (r *run) focusOn(ctx context.Context, step Step) (*Element, error) {
	wanted, caret := needPress, "keep"
	if step.Action == "type" {
		wanted, caret = needEdit, "end"
	}
	element, _, err := r.ready(ctx, approach{need: wanted}, func() (*Element, error) {
		element, err := r.resolve(ctx, step)
		if err != nil || step.Action == "press" {
			return element, err
		}
		found, err := fieldFor(ctx, element)
		return found.element, err
	})
	if err != nil {
		return nil, err
	}
	r.use(element, "")
	return element, focus(ctx, element, caret)
}

func focus(ctx context.Context, element *Element, caret string) error {
	took, err := ask[bool](ctx, element.doc, "focus", params{"ref": element.ref, "caret": caret})
	if err == nil && !took {
		return fault.New(fault.ElementNotReady, "%s does not take the keyboard focus.", element.mention).
			Advise("Click it, then type or press with no query, which goes to the focus.")
	}
	return err
}

// typeText sends one character at a time: the driver cannot be stopped within a call.
func (r *run) typeText(ctx context.Context, text string) error {
	return r.sendEach(ctx, strings.Split(text, ""), func(character string) error { return r.tab.page.Keyboard().Type(character) })
}

func (r *run) pressKeys(ctx context.Context, chords ...string) error {
	return r.sendEach(ctx, chords, func(chord string) error { return r.tab.page.Keyboard().Press(chord) })
}

func (r *run) sendEach(ctx context.Context, keys []string, send func(string) error) error {
	for at, key := range keys {
		err := r.leadingUp(true, func() error { return r.vetKey(ctx, key) })
		if err == nil {
			err = r.leadingUp(at < len(keys)-1, func() error { return r.send(ctx, func() error { return send(key) }) })
		}
		if err != nil {
			return err
		}
		// Consent is to one press: "Enter Enter" would submit twice.
		if at < len(keys)-1 {
			r.granted = nil
		}
	}
	return nil
}

// submit presses Enter in the element that the step has just set.
func (r *run) submit(ctx context.Context) error {
	if err := r.recheckFields(ctx); err != nil {
		return err
	}
	var doc *document
	for _, used := range slices.Backward(r.receipt.Resolved) {
		if used.Step != r.step || used.Use != "" {
			continue
		}
		err := focus(ctx, used.Element, "keep")
		if errors.Is(err, errGone) || fault.Is(err, fault.StaleElement) {
			r.note("Enter was not pressed: the field was gone once it was filled.")
			return nil
		} else if err != nil {
			return err
		}
		doc = used.doc
		break
	}
	if err := r.watch(ctx, nil); err != nil {
		return err
	}
	last := &r.receipt.Done[len(r.receipt.Done)-1]
	*last += " Pressed Enter."
	if err := r.pressKeys(ctx, "Enter"); fault.Is(err, fault.ApprovalRequired) {
		failure := fault.From(err)
		failure.Message += " The field is filled, and only Enter is held: action=press with value=Enter goes on from there."
		return failure
	} else if err != nil {
		return err
	}
	return r.settle(ctx, doc)
}
