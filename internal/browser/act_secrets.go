package browser

import (
	"context"
	"strings"
	"unicode/utf16"

	"qz/internal/browser/page"
	"qz/internal/fault"
)

// fillSecret puts a secret in all at once. If it were typed key by key, a page that reacts to each key would spell it
// out in its requests.
func (r *run) fillSecret(ctx context.Context, step Step, found field, find finder) error {
	if found.Kind != page.TextField {
		return found.unsuited("is no text field, so it takes no secret", "Name the field itself.")
	}
	r.use(found.element, "")
	element, _, err := r.ready(ctx, approach{need: page.NeedEditable}, find)
	if err != nil {
		return err
	}
	origin, err := page.Origin(ctx, element.doc)
	if err != nil {
		return err
	}
	value, err := r.tab.secrets.ValueFor(step.Secret, origin)
	if err != nil {
		return err
	}
	if err := page.CheckValue(ctx, element.doc, element.with(value)); err != nil {
		return err
	}
	secret := page.SecretRequest{Ref: element.ref, Name: step.Secret, Length: len(utf16.Encode([]rune(value)))}
	boxes, err := page.TakeSecret(ctx, element.doc, secret)
	if err != nil {
		return err
	}
	if len(boxes) > 0 {
		return r.fillCode(ctx, element, boxes, step.Secret, value)
	}
	err = r.overwrite(ctx, element, found.Editor, value, insertionsFor(found.Editor, value)[0])
	if err == nil && step.Action == "type" {
		// Some fields look at their value only when a key comes up.
		err = r.sendText(ctx, r.tab.page.PressKey, "Shift")
	}
	if err != nil {
		return err
	}
	return r.verify(ctx, filled, setField{Element: element, value: value, secret: step.Secret})
}

// fillCode puts each character of a one-time code into its own box.
func (r *run) fillCode(ctx context.Context, first *Element, boxes []page.Description, name, value string) error {
	var refs []int
	for i, character := range strings.Split(value, "") {
		box := first.doc.element(boxes[i])
		refs = append(refs, box.ref)
		if err := box.focus(ctx, page.SelectAll); err != nil {
			return err
		}
		typeIt := func() error { return r.sendText(ctx, r.tab.page.TypeText, character) }
		if err := r.delivery.withMoreIf(i < len(boxes)-1, typeIt); err != nil {
			return err
		}
	}
	if err := r.settleAndPaint(ctx, first.doc); err != nil {
		return err
	}
	held, err := page.BoxesHold(ctx, first.doc, page.BoxesRequest{Refs: refs, Value: value})
	switch {
	case isGone(err):
		r.unverified(string(filled), first)
		return nil
	case err == nil && !held:
		return fault.New(fault.ValueMismatch, "the boxes from %s on did not keep %s.", first.mention, name)
	}
	r.did("Filled %d boxes from %s on.", len(boxes), first.mention)
	return err
}

func errEditsSecret() error {
	return fault.New(fault.Blocked, "the field holds a secret, and editing that would show the rest of it.").
		Advise("fill replaces it.")
}

// checkDragForSecrets keeps a selected part of a secret from being dropped where it could be read.
func (r *run) checkDragForSecrets(ctx context.Context, from point) error {
	if r.tab.secrets == nil {
		return nil
	}
	found, err := r.tab.intentOf(ctx, page.IntentRequest{Point: &from})
	if err != nil {
		return err
	}
	if found.Secret {
		return fault.New(fault.Blocked, "that field holds a secret, and no part of one may be moved.")
	}
	return page.Deselect(ctx, found.doc)
}
