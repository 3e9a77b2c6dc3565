package browser

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"qz/internal/browser/engine"
	"qz/internal/browser/page"
	"qz/internal/fault"
	"qz/internal/words"
)

// verb begins the receipt's sentence about a field.
type verb string

const (
	filled    verb = "Filled"
	selected  verb = "Selected"
	checked   verb = "Checked"
	unchecked verb = "Unchecked"
)

// setField is a field that a step has set, and what it should hold.
type setField struct {
	*Element
	step           int
	value, checked string
	// secret is the name of the value, if that is a secret.
	secret string
}

func (f setField) expected() page.Expected {
	return page.Expected{Ref: f.ref, Value: f.value, Checked: f.checked}
}

// isGone reports whether err means that an element, or its whole document, is no longer there.
func isGone(err error) bool {
	return errors.Is(err, engine.ErrGone) || fault.Is(err, fault.StaleElement)
}

// verify lets the page react, and then reads the field back.
func (r *run) verify(ctx context.Context, done verb, set setField) error {
	if err := r.settleWith(ctx, set.doc, settling{followUp: page.FollowUp{ReadBack: new(set.expected())}}); err != nil {
		return err
	}
	return r.readBack(ctx, done, set)
}

// readBack checks a field after the page has settled, and says in the receipt what it holds.
func (r *run) readBack(ctx context.Context, done verb, set setField) error {
	reading, err := r.readingOf(ctx, set)
	// A controlled field may take its state from a frame that has not been drawn yet.
	if err == nil && reading.Verdict == page.Differs {
		if err := r.settleAndPaint(ctx, set.doc); err != nil {
			return err
		}
		reading, err = r.readingOf(ctx, set)
	}
	if isGone(err) {
		r.unverified(string(done), set.Element)
		return nil
	} else if err != nil {
		return err
	}
	now := set.doc.element(reading.Element)
	if reading.Verdict == page.Differs {
		return mismatch(now, set, reading)
	}
	mayShowValue := set.checked == "" && !now.Password && set.secret == ""
	if mayShowValue && reading.Verdict == page.Same && done == selected {
		r.did("%s %s in %s.", done, words.Quote(now.Value), now.mention)
	} else {
		r.did("%s %s.", done, now.mention)
	}
	if reading.Verdict == page.PartlyDrawn {
		r.note("%s draws only part of its text; that part is right.", now.mention)
		r.receipt.Unverified = true
		return nil
	}
	if reading.Verdict == page.InBlocks {
		r.note("The editor put the text into new blocks, from %s on.", now.mention)
		return nil
	}
	if mayShowValue && reading.Verdict == page.Reformatted {
		r.note("%s reformatted its value to %s.", now.mention, words.Quote(now.Value))
	}
	r.remember(set)
	return nil
}

// readingOf uses the reply that came with the latest wait, if one did.
func (r *run) readingOf(ctx context.Context, set setField) (page.Reading, error) {
	if known := r.settled.Answers.ReadBack; known != nil {
		return *known, nil
	}
	return page.ReadBack(ctx, set.doc, set.expected())
}

func (r *run) unverified(done string, element *Element) {
	r.did("%s %s.", done, element.mention)
	r.note("%s was gone afterwards, so it could not be read back.", element.mention)
	r.receipt.Unverified = true
}

// mismatch is the error for a field that does not hold what was put into it.
func mismatch(now *Element, set setField, reading page.Reading) error {
	length := reading.Length
	switch {
	case set.checked != "":
		return fault.New(fault.ValueMismatch, "%s was clicked and is not %s.", now.mention, set.checked)
	case set.secret != "":
		return fault.New(fault.ValueMismatch, "%s did not keep %s as it was typed.", now.mention, set.secret)
	case now.Password:
		return fault.New(fault.ValueMismatch, "%s holds %s that differ from the %d given.",
			now.mention, words.Count(length, "character"), words.Len(set.value))
	case reading.Difference != nil:
		return linesDiffer(now, *reading.Difference)
	}
	failure := fault.New(fault.ValueMismatch, "%s holds %s, not %s.",
		now.mention, words.Quote(now.Value), words.Quote(set.value))
	switch {
	case length > 0 && length < words.Len(set.value) && strings.HasPrefix(set.value, now.Value):
		return failure.Advise("It took only %s. If it is the first of several boxes, clear it and use action=type.",
			words.Count(length, "character"))
	case now.Tag == "select":
		return failure.Advise("The page changed it back. If this list runs an action, that has happened.")
	}
	return failure.Advise(
		"Give the value in the form that the field shows; if it reacts only to keys, clear it and use action=type.")
}

func linesDiffer(now *Element, first page.Difference) error {
	shown := func(line *string) string {
		if line == nil {
			return "the end of the text"
		}
		return strconv.Quote(*line)
	}
	return fault.New(fault.ValueMismatch, "%s changed the text: its line %d is %s, not %s.",
		now.mention, first.Line, shown(first.Found), shown(first.Wanted)).
		Advise("It holds the changed text now. Do not save that unless it will do; read with this target shows all of it.")
}

// remember adds a field to those that the call has set. It replaces an earlier entry for the same field.
func (r *run) remember(set setField) {
	set.step = r.step
	isSame := func(earlier setField) bool { return earlier.elementRef == set.elementRef }
	if i := slices.IndexFunc(r.fields, isSame); i >= 0 {
		r.fields = slices.Delete(r.fields, i, i+1)
		if i < r.rechecked {
			r.rechecked--
		}
	}
	r.fields = append(r.fields, set)
}

// recheckFields reads a series of fields again before anything else is done, such as submitting them. A later field may
// have reset an earlier one. The last of them has only just been read.
func (r *run) recheckFields(ctx context.Context) error {
	r.unsubmitted, r.rechecked = slices.Clone(r.fields[r.rechecked:]), len(r.fields)
	return r.recheck(ctx, r.unsubmitted[:max(len(r.unsubmitted)-1, 0)])
}

// recheck asks once for each stretch of fields that are in the same document.
func (r *run) recheck(ctx context.Context, fields []setField) error {
	for len(fields) > 0 {
		doc := fields[0].doc
		var expected []page.Expected
		for _, set := range fields {
			if set.doc != doc {
				break
			}
			expected = append(expected, set.expected())
		}
		changed, err := page.FirstChanged(ctx, doc, expected)
		if err != nil && !isGone(err) {
			return err
		}
		if changed != nil {
			return r.undone(fields[changed.Index], doc.element(changed.Element))
		}
		fields = fields[len(expected):]
	}
	return nil
}

// errUndone is the error for a field that was right after its own step, and that a later step has changed. Its message
// already says which steps were run.
type errUndone struct{ error }

func (e errUndone) Unwrap() error { return e.error }

func (r *run) undone(set setField, now *Element) error {
	const format = "step %d set %s, but the page has changed it since. No step after %d was run."
	last := r.unsubmitted[len(r.unsubmitted)-1].step
	return errUndone{fault.New(fault.ValueMismatch, format, set.step, set.mention, last).Show(now.Line).
		Advise("Set it again, after the fields that it depends on; or go on from step %d if this value will do.", last+1)}
}
