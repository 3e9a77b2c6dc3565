package browser

import (
	"context"
	"errors"

	"qz/internal/browser/engine"
	"qz/internal/browser/page"
	"qz/internal/fault"
)

// field is a control and how it is set.
type field struct {
	page.Field
	element *Element
}

func (e *Element) field(ctx context.Context) (field, error) {
	found, err := page.FieldFor(ctx, e.doc, e.target())
	if err != nil {
		return field{}, e.orRedrawn(err)
	}
	return field{found, e.doc.element(found.Element)}, nil
}

// resolveField finds the field that the step's element stands for.
func (r *run) resolveField(ctx context.Context, step Step) (field, error) {
	return r.resolveFieldWith(ctx, step, page.Plan{Field: true})
}

func (r *run) resolveFieldWith(ctx context.Context, step Step, plan page.Plan) (field, error) {
	element, err := r.resolve(ctx, step, plan)
	if err != nil {
		return field{}, err
	}
	if known := r.ahead.field; known != nil {
		return field{*known, element.doc.element(known.Element)}, nil
	}
	return element.field(ctx)
}

// set does fill, select, check and uncheck. The kind of control decides how.
func (r *run) set(ctx context.Context, step Step) error {
	var found field
	// Only this first search notes what shows before a dropdown opens. Later, the pointer may have opened it by hovering.
	plan := page.Plan{Field: true, BeforeOpen: step.Action == "select"}
	err := r.tab.retry(ctx, func() (err error) {
		found, err = r.resolveFieldWith(ctx, step, plan)
		return err
	})
	if err != nil {
		return err
	}
	// The field that was just found is tried first. If it is not ready, the query is run again.
	isFirst := true
	find := func() (*Element, error) {
		if isFirst {
			isFirst = false
			return found.element, nil
		}
		again, err := r.resolveField(ctx, step)
		return again.element, err
	}
	isCheckable := found.Kind == page.Toggle || found.Kind == page.Radio
	wantsState := step.Action == "check" || step.Action == "uncheck"
	switch {
	case step.Secret != "":
		return r.fillSecret(ctx, step, found, find)
	case wantsState && isCheckable:
		return r.toggle(ctx, found, step.Action == "check", find)
	case wantsState:
		return found.unsuited("has no checked state", "Use action=click.")
	case isCheckable:
		return found.unsuited("takes no value", "Use action=check or uncheck.")
	case found.Kind == page.FileField:
		return found.unsuited("is a file field", "Use action=upload with files.")
	case found.Kind == page.NativeSelect:
		return r.selectNative(ctx, step, find)
	case step.Action == "select" && !found.Suggests, found.Kind == page.NoField && found.element.Role == "combobox":
		return r.selectCustom(ctx, step, found, find)
	case found.Kind == page.NoField:
		return found.unsuited("is not a field", "Click it, and fill the field that appears.")
	case found.Kind != page.TextField && found.Kind != page.DirectField:
		return r.fillWidget(ctx, step.Value, found, find)
	}
	return r.fill(ctx, step.Value, found, find)
}

// unsuited is the error for an action that this kind of control does not take.
func (f field) unsuited(reason, hint string) error {
	return fault.New(fault.InvalidArguments, "%s %s.", f.element.mention, reason).Advise("%s", hint)
}

func (e *Element) with(value string) page.FieldValue {
	return page.FieldValue{Ref: e.ref, Value: value}
}

func (r *run) fill(ctx context.Context, value string, found field, find finder) error {
	r.use(found.element, "")
	if err := page.CheckValue(ctx, found.element.doc, found.element.with(value)); err != nil {
		return err
	}
	element, _, err := r.ready(ctx, approach{need: page.NeedEditable}, find)
	if err != nil {
		return err
	}
	if found.Kind != page.DirectField {
		return r.fillText(ctx, element, found.Editor, value)
	}
	err = page.SetDirectly(ctx, element.doc, element.with(value))
	if !fault.Is(err, fault.StaleElement) {
		r.delivery.markSent()
	}
	return r.verifyFilled(ctx, element, value, err)
}

// verifyFilled ends a fill whose input ended with err.
func (r *run) verifyFilled(ctx context.Context, element *Element, value string, err error) error {
	switch {
	case errors.Is(err, engine.ErrGone) && r.delivery.state() == fault.SentAll:
		// The value itself made the page navigate.
	case isGone(err):
		return fault.New(fault.ElementNotReady, "%s went away just as it was being filled.", element.mention)
	case err != nil:
		return err
	}
	return r.verify(ctx, filled, setField{Element: element, value: value})
}
