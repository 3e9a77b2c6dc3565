package browser

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"qz/internal/fault"
	"qz/internal/words"
)

const mostSliderKeys = 500

// field is a control and how it is set; page/agent/fields.js names the kinds.
type field struct {
	Described            described `json:"element"`
	Kind, Checked        string
	Expanded, Searchable bool
	Suggests, Rich       bool

	element *Element
}

func fieldFor(ctx context.Context, element *Element) (field, error) {
	found, err := ask[field](ctx, element.doc, "fieldFor", params{"ref": element.ref})
	if fault.Is(err, fault.StaleElement) {
		return found, notYet{fault.New(fault.ElementNotReady, "%s keeps being redrawn.", element.mention)}
	} else if err == nil {
		found.element = element.doc.element(found.Described)
	}
	return found, err
}

// setField is a field with what it held when it was read back.
type setField struct {
	*Element
	step           int
	value, checked string
	// secret is the name of the value, if it is one.
	secret string
}

// errUndone is a field that was right after its own step, and that a later step changed.
type errUndone struct{ error }

func (e errUndone) Unwrap() error { return e.error }

// set is fill, select, check and uncheck. What the control is decides how it is worked.
func (r *run) set(ctx context.Context, step Step) error {
	var found field
	find := func() (*Element, error) {
		element, err := r.resolve(ctx, step)
		if err == nil {
			found, err = fieldFor(ctx, element)
		}
		return found.element, err
	}
	if err := r.tab.retry(ctx, func() error { _, err := find(); return err }); err != nil {
		return err
	}
	// The first look is used once; a control that is not ready is searched for again.
	first := found.element
	again := func() (*Element, error) {
		if element := first; element != nil {
			first = nil
			return element, nil
		}
		return find()
	}
	checkable := found.Kind == "toggle" || found.Kind == "radio"
	switch {
	case step.Secret != "":
		return r.fillSecret(ctx, step, found, again)
	case step.Action == "check" || step.Action == "uncheck":
		if checkable {
			return r.toggle(ctx, found, step.Action == "check", again)
		}
		return unsuited(found, "has no checked state", "Use action=click.")
	case checkable:
		return unsuited(found, "takes no value", "Use action=check or uncheck.")
	case found.Kind == "file":
		return unsuited(found, "is a file field", "Use action=upload with files.")
	case found.Kind == "select":
		return r.selectNative(ctx, step, again)
	case step.Action == "select" && !found.Suggests, found.Kind == "" && found.element.Role == "combobox":
		return r.selectCustom(ctx, step, found, again)
	case found.Kind == "":
		return unsuited(found, "is not a field", "Click it, and fill the field that appears.")
	}
	return r.fill(ctx, step.Value, found, again)
}

func unsuited(found field, reason, hint string) error {
	return fault.New(fault.InvalidArguments, "%s %s.", found.element.mention, reason).Advise("%s", hint)
}

func (r *run) fill(ctx context.Context, value string, found field, find func() (*Element, error)) error {
	r.use(found.element, "")
	if err := tell(ctx, found.element.doc, "vetValue", params{"ref": found.element.ref, "value": value}); err != nil {
		return err
	}
	element, _, err := r.ready(ctx, approach{need: needEdit}, find)
	if err != nil {
		return err
	}
	switch found.Kind {
	case "direct":
		r.sent = true
		err = tell(ctx, element.doc, "setDirectly", params{"ref": element.ref, "value": value})
	case "slider":
		err = r.leadingUp(true, func() error { return r.slide(ctx, element, value) })
	case "segments":
		err = r.leadingUp(true, func() error { return r.typeSegments(ctx, element, value) })
	default:
		err = r.replaceText(ctx, element, found.Rich, value)
	}
	if isOutOfReach(err) && (!r.sent || r.toCome > 0 || !errors.Is(err, errGone)) {
		r.sent = r.sent && found.Kind != "direct"
		return fault.New(fault.ElementNotReady, "%s went away just as it was being filled.", element.mention)
	} else if err != nil && !errors.Is(err, errGone) {
		return err
	}
	return r.verify(ctx, "Filled", setField{Element: element, value: value})
}

func (r *run) replaceText(ctx context.Context, element *Element, rich bool, value string) error {
	err := r.overwrite(ctx, element, rich, value)
	if err == nil && r.tab.secrets != nil {
		_ = tell(ctx, element.doc, "forgetSecret", params{"ref": element.ref}) // Reading back finds out if it has gone.
	}
	return err
}

func (r *run) overwrite(ctx context.Context, element *Element, rich bool, value string) error {
	if err := focus(ctx, element, "all"); err != nil {
		return err
	}
	r.replacing = true
	defer func() { r.replacing = false }()
	var clearing []string
	// An editor keeps a selection of its own, and may hold more text than it has drawn.
	if rich {
		clearing = append(clearing, "ControlOrMeta+a")
	}
	if value == "" || (rich && element.Value != "") {
		clearing = append(clearing, "Backspace")
	}
	if err := r.leadingUp(value != "", func() error { return r.pressKeys(ctx, clearing...) }); err != nil || value == "" {
		return err
	}
	return r.send(ctx, func() error { return r.tab.page.Keyboard().InsertText(value) })
}

// typeSegments fills a date or time field that is drawn as one spin button for each part.
func (r *run) typeSegments(ctx context.Context, element *Element, value string) error {
	parts, err := ask[[]string](ctx, element.doc, "segmentValues", params{"ref": element.ref, "value": value})
	for at, part := range parts {
		if err == nil {
			err = tell(ctx, element.doc, "focusSegment", params{"ref": element.ref, "at": at})
		}
		if err == nil && part == "" {
			err = r.pressKeys(ctx, "Delete")
		} else if err == nil {
			err = r.typeText(ctx, part)
		}
	}
	return err
}

// slide works an ARIA slider by its arrow keys, until it is at the value or has stepped past it.
func (r *run) slide(ctx context.Context, element *Element, value string) error {
	goal, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
	if err != nil {
		return fault.New(fault.InvalidArguments, "%s takes a number, not %s.", element.mention, words.Quote(value))
	}
	if err := focus(ctx, element, "keep"); err != nil {
		return err
	}
	distance := math.Inf(1)
	for range mostSliderKeys {
		now, err := ask[float64](ctx, element.doc, "sliderPosition", params{"ref": element.ref})
		if err != nil || now == goal || math.Abs(goal-now) >= distance {
			return err
		}
		distance = math.Abs(goal - now)
		if err := r.pressKeys(ctx, map[bool]string{true: "ArrowRight", false: "ArrowLeft"}[now < goal]); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) toggle(ctx context.Context, found field, on bool, find func() (*Element, error)) error {
	wanted := map[bool]string{true: "checked", false: "unchecked"}[on]
	if found.Checked == wanted {
		r.use(found.element, "")
		r.did("%s was already %s.", found.element.mention, wanted)
		r.remember(setField{Element: found.element, checked: wanted})
		return nil
	}
	if found.Kind == "radio" && !on {
		return unsuited(found, "cannot be unchecked", "Check another one of its group.")
	}
	element, err := r.press(ctx, "click", find, func(element *Element) { r.use(element, "") })
	if err != nil {
		return err
	}
	return r.verify(ctx, map[bool]string{true: "Checked", false: "Unchecked"}[on], setField{Element: element, checked: wanted})
}

type readBack struct {
	Element described
	// Verdict is "same", "reformatted", "differs" or "unseen".
	Verdict string
	Length  int
}

func (f setField) expected() params {
	return params{"ref": f.ref, "value": f.value, "checked": f.checked}
}

func (f setField) readBack(ctx context.Context) (readBack, error) {
	return ask[readBack](ctx, f.doc, "readBack", f.expected())
}

func isOutOfReach(err error) bool {
	return errors.Is(err, errGone) || fault.Is(err, fault.StaleElement)
}

// verify lets the page react, and then reads the field back.
func (r *run) verify(ctx context.Context, verb string, set setField) error {
	if err := r.settle(ctx, set.doc); err != nil {
		return err
	}
	back, err := set.readBack(ctx)
	// A controlled field may take its state from a frame that has yet to be drawn.
	if err == nil && back.Verdict == "differs" {
		if err := r.settleAs(ctx, set.doc, true); err != nil {
			return err
		}
		back, err = set.readBack(ctx)
	}
	if isOutOfReach(err) {
		r.unverified(verb, set.Element)
		return nil
	} else if err != nil {
		return err
	}
	now := set.doc.element(back.Element)
	if back.Verdict == "differs" {
		return mismatch(now, set, back.Length)
	}
	switch {
	case back.Verdict == "unseen":
		r.did("%s %s.", verb, now.mention)
		r.note("%s draws only part of its text; that part is right.", now.mention)
		r.receipt.Unverified = true
		return nil
	case set.checked != "" || now.Password || set.secret != "" || (back.Verdict == "same" && verb == "Filled"):
		r.did("%s %s.", verb, now.mention)
	case back.Verdict == "same":
		r.did("%s %s in %s.", verb, words.Quote(now.Value), now.mention)
	default:
		r.did("%s %s.", verb, now.mention)
		r.note("%s reformatted its value to %s.", now.mention, words.Quote(now.Value))
	}
	r.remember(set)
	return nil
}

func (r *run) unverified(verb string, element *Element) {
	r.did("%s %s.", verb, element.mention)
	r.note("%s was gone afterwards, so it could not be read back.", element.mention)
	r.receipt.Unverified = true
}

func mismatch(now *Element, set setField, length int) error {
	switch {
	case set.checked != "":
		return fault.New(fault.ValueMismatch, "%s was clicked and is not %s.", now.mention, set.checked)
	case set.secret != "":
		return fault.New(fault.ValueMismatch, "%s did not keep %s as it was typed.", now.mention, set.secret)
	case now.Password:
		return fault.New(fault.ValueMismatch, "%s holds %s that differ from the %d given.", now.mention, words.Count(length, "character"), words.Len(set.value))
	}
	failure := fault.New(fault.ValueMismatch, "%s holds %s, not %s.", now.mention, words.Quote(now.Value), words.Quote(set.value))
	if length > 0 && length < words.Len(set.value) && strings.HasPrefix(set.value, now.Value) {
		return failure.Advise("It took only %s. If it is the first of several boxes, clear it and use action=type.", words.Count(length, "character"))
	}
	if now.Tag == "select" {
		return failure.Advise("The page changed it back. If this list runs an action, that has happened.")
	}
	return failure.Advise("Give the value in the form that the field shows; if it reacts only to keys, clear it and use action=type.")
}

func (r *run) remember(set setField) {
	set.step = r.step
	if at := slices.IndexFunc(r.fields, func(earlier setField) bool { return earlier.elementRef == set.elementRef }); at >= 0 {
		r.fields = slices.Delete(r.fields, at, at+1)
		if at < r.checked {
			r.checked--
		}
	}
	r.fields = append(r.fields, set)
}

// recheckFields looks again at a run of fields before anything else is done, such as submitting
// them: a later field may have reset an earlier one.
func (r *run) recheckFields(ctx context.Context) error {
	r.unsent, r.checked = slices.Clone(r.fields[r.checked:]), len(r.fields)
	return r.recheck(ctx, r.unsent[:max(len(r.unsent)-1, 0)])
}

func (r *run) recheck(ctx context.Context, fields []setField) error {
	for _, set := range fields {
		back, err := set.readBack(ctx)
		if err != nil && !isOutOfReach(err) {
			return err
		}
		if back.Verdict != "differs" {
			continue
		}
		last := r.unsent[len(r.unsent)-1].step
		message := fmt.Sprintf("step %d set %s, but the page has changed it since. No step after %d was run.", set.step, set.mention, last)
		return errUndone{fault.New(fault.ValueMismatch, "%s", message).Show(set.doc.element(back.Element).Line).
			Advise("Set it again, after the fields that it depends on; or go on from step %d if this value will do.", last+1)}
	}
	return nil
}
