package browser

import (
	"bytes"
	"context"
	"io"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"qz/internal/fault"
)

const (
	coverAttempts = 3
	// largestMasked is the largest download that is read for secrets.
	largestMasked = 32 << 20
)

func usesClipboard(chord, key string, modified bool) bool {
	letter := strings.ToLower(strings.TrimPrefix(key, "Key"))
	return (modified && slices.Contains([]string{"c", "x", "v"}, letter)) || (key != chord && (key == "Insert" || chord == "Shift+Delete"))
}

// fillSecret puts a secret in at once. Key by key, a page that reacts to each would spell it out in its requests.
func (r *run) fillSecret(ctx context.Context, step Step, found field, find func() (*Element, error)) error {
	if found.Kind != "text" {
		return unsuited(found, "is no text field, so it takes no secret", "Name the field itself.")
	}
	r.use(found.element, "")
	element, _, err := r.ready(ctx, approach{need: needEdit}, find)
	if err != nil {
		return err
	}
	origin, err := ask[string](ctx, element.doc, "origin", nil)
	if err != nil {
		return err
	}
	value, err := r.tab.secrets.ValueFor(step.Secret, origin)
	if err == nil {
		err = tell(ctx, element.doc, "vetValue", params{"ref": element.ref, "value": value})
	}
	var boxes []described
	if err == nil {
		boxes, err = ask[[]described](ctx, element.doc, "takeSecret", params{"ref": element.ref, "name": step.Secret, "length": len(utf16.Encode([]rune(value)))})
	}
	if err == nil && len(boxes) > 0 {
		return r.fillCode(ctx, element, boxes, step.Secret, value)
	} else if err == nil {
		err = r.overwrite(ctx, element, found.Rich, value)
	}
	if err == nil && step.Action == "type" {
		// Some fields look at their value only when a key comes up.
		err = r.send(ctx, func() error { return r.tab.page.Keyboard().Press("Shift") })
	}
	if err != nil {
		return err
	}
	return r.verify(ctx, "Filled", setField{Element: element, value: value, secret: step.Secret})
}

// fillCode puts each character of a one-time code into its own box.
func (r *run) fillCode(ctx context.Context, first *Element, boxes []described, name, value string) error {
	var refs []int
	for at, character := range strings.Split(value, "") {
		box := first.doc.element(boxes[at])
		refs = append(refs, box.ref)
		err := focus(ctx, box, "all")
		if err == nil {
			err = r.leadingUp(at < len(boxes)-1, func() error { return r.send(ctx, func() error { return r.tab.page.Keyboard().Type(character) }) })
		}
		if err != nil {
			return err
		}
	}
	if err := r.settleAs(ctx, first.doc, true); err != nil {
		return err
	}
	held, err := ask[bool](ctx, first.doc, "boxesHold", params{"refs": refs, "value": value})
	switch {
	case isOutOfReach(err):
		r.unverified("Filled", first)
		return nil
	case err == nil && !held:
		return fault.New(fault.ValueMismatch, "the boxes from %s on did not keep %s.", first.mention, name)
	}
	r.did("Filled %d boxes from %s on.", len(boxes), first.mention)
	return err
}

// vetDrag keeps a selected part of a secret from being dropped where it could be read.
func (r *run) vetDrag(ctx context.Context, from point) error {
	if r.tab.secrets == nil {
		return nil
	}
	found, err := r.tab.intentOf(ctx, &from, nil)
	if err != nil {
		return err
	} else if found.Secret {
		return fault.New(fault.Blocked, "that field holds a secret, and no part of one may be moved.")
	}
	return tell(ctx, found.doc, "deselect", nil)
}

// everywhere runs a survey of which no visible frame may be left out, and returns all the answers.
func everywhere(ctx context.Context, t *Tab, name string) ([]bool, error) {
	answer, err := surveyPage[bool](ctx, t, name, nil)
	if err != nil {
		return nil, err
	}
	var values []bool
	for _, each := range answer.all() {
		if values = append(values, each.value); each.skipped > 0 || answer.unanswered() > 0 {
			return nil, fault.New(fault.Blocked, "a frame of %s cannot be looked into, so a secret in it could not be hidden.", t.ID).
				Advise("Call again once it has loaded, or use read.")
		}
	}
	return values, nil
}

// withSecretsCovered takes a picture again if a secret appeared while it was being taken.
func (t *Tab) withSecretsCovered(ctx context.Context, capture func() error) error {
	if t.secrets == nil {
		return capture()
	}
	for range coverAttempts {
		_, err := everywhere(ctx, t, "coverSecrets")
		if err == nil {
			err = t.paintFrames(ctx)
		}
		if err == nil {
			err = capture()
		}
		var held []bool
		uncoverErr := briefly(ctx, framePatience, func(ctx context.Context) (err error) {
			held, err = everywhere(ctx, t, "uncoverSecrets")
			return err
		})
		if err == nil {
			err = uncoverErr
		}
		if err != nil || !slices.Contains(held, false) {
			return err
		}
	}
	return fault.New(fault.Blocked, "the page keeps redrawing a secret, which so cannot be covered.").Advise("Use read.")
}

// paintFrames waits for the frames of other processes, which a capture does not ask to draw.
func (t *Tab) paintFrames(ctx context.Context) error {
	docs, err := t.visibleDocuments(ctx)
	for _, doc := range docs {
		if err == nil && doc.cdp != t.cdp {
			err = tell(ctx, doc, "paint", nil)
		}
	}
	return err
}

// vetExport refuses a PDF or a copy of a page that has a secret: it would be in the file's text, covered or not.
func (t *Tab) vetExport(ctx context.Context, format string) error {
	if t.secrets == nil {
		return nil
	}
	found, err := everywhere(ctx, t, "hasSecretAnywhere")
	if err == nil && slices.Contains(found, true) {
		return fault.New(fault.Blocked, "this page holds a secret, which its %s would too.", format).Advise("A png or jpeg screenshot covers it.")
	}
	return err
}

// maskedFile masks a download that is text. One in UTF-16 that holds a secret becomes UTF-8.
func (t *Tab) maskedFile(content io.Reader) (io.Reader, error) {
	if t.secrets == nil {
		return content, nil
	}
	start, err := io.ReadAll(io.LimitReader(content, largestMasked+1))
	if len(start) <= largestMasked && utf8.Valid(start) && !bytes.HasPrefix(start, []byte("%PDF")) && !slices.Contains(start, 0) {
		return strings.NewReader(t.secrets.Mask(string(start))), err
	}
	if wide := unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM); len(start) <= largestMasked {
		if text, isNot := wide.NewDecoder().String(string(start)); isNot == nil && t.secrets.Mask(text) != text {
			return strings.NewReader("\uFEFF" + t.secrets.Mask(text)), err
		}
	}
	return io.MultiReader(bytes.NewReader(start), content), err
}
