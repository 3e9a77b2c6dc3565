package browser

import (
	"context"

	"qz/internal/browser/page"
	"qz/internal/fault"
)

// disclosing is an expand or collapse that is under way.
type disclosing struct {
	*run
	page.Disclosure
	element *Element
	wanted  bool
}

// disclose does expand and collapse.
func (r *run) disclose(ctx context.Context, step Step) error {
	d := &disclosing{run: r, wanted: step.Action == "expand"}
	state, done := "collapsed", "Collapsed"
	if d.wanted {
		state, done = "expanded", "Expanded"
	}
	if err := r.tab.retry(ctx, func() error { return d.find(ctx, step) }); err != nil {
		return err
	}
	r.use(d.element, "")
	if d.Expanded == d.wanted {
		r.did("%s was already %s.", d.element.mention, state)
		return nil
	}
	for _, way := range d.ways() {
		err := way(ctx)
		if err == nil {
			err = d.look(ctx, d.element)
		}
		switch {
		case isGone(err) && r.delivery.state() != fault.SentNothing:
			r.unverified("Tried to "+step.Action, d.element)
			return nil
		case err != nil:
			return err
		case d.Expanded == d.wanted:
			r.did("%s %s.", done, d.element.mention)
			return nil
		}
	}
	return fault.New(fault.ValueMismatch, "%s did not become %s.", d.element.mention, state)
}

func (d *disclosing) find(ctx context.Context, step Step) error {
	element, err := d.resolve(ctx, step, page.Plan{})
	if err != nil {
		return err
	}
	return element.orRedrawn(d.look(ctx, element))
}

// look reads the state of what expands and collapses an element.
func (d *disclosing) look(ctx context.Context, element *Element) error {
	found, err := page.DisclosureOf(ctx, element.doc, element.target())
	switch {
	case err != nil:
		return err
	case found != nil:
		d.Disclosure, d.element = *found, element.doc.element(found.Element)
	case d.element != nil:
		d.Expanded = false // Many pages remove the attribute in place of setting it to false.
	default:
		return fault.New(fault.InvalidArguments, "%s does not say whether it is expanded.", element.mention).
			Advise("Use action=click.")
	}
	return nil
}

// ways lists the inputs to try until the state is right. Keys come first where a click may do something else as well.
func (d *disclosing) ways() []func(context.Context) error {
	pressing := func(key string) func(context.Context) error {
		return func(ctx context.Context) error { return d.press(ctx, key) }
	}
	switch {
	case d.IsBranch && d.wanted:
		return []func(context.Context) error{pressing("ArrowRight"), d.clickIt, d.pressAtFocus("ArrowRight")}
	case d.IsBranch:
		return []func(context.Context) error{pressing("ArrowLeft"), d.clickIt, d.pressAtFocus("ArrowLeft")}
	case d.IsPopup && !d.wanted:
		return []func(context.Context) error{d.clickUnlessCovered, d.pressAtFocus("Escape")}
	}
	return []func(context.Context) error{d.clickIt}
}

func (d *disclosing) clickIt(ctx context.Context) error {
	_, err := d.click(ctx, clicking{gesture: leftClick, find: d.element.itself, paint: true})
	return err
}

// clickUnlessCovered does not wait, since an open menu often lays a backdrop over its own button.
func (d *disclosing) clickUnlessCovered(ctx context.Context) error {
	if _, err := d.aim(ctx, d.element, page.NeedEnabled); fault.Is(err, fault.ElementNotReady) {
		return nil
	}
	return d.clickIt(ctx)
}

// press does nothing if the element does not take the focus.
func (d *disclosing) press(ctx context.Context, key string) error {
	if _, _, err := d.ready(ctx, approach{need: page.NeedEnabled}, d.element.itself); err != nil {
		return err
	}
	took, err := page.Focus(ctx, d.element.doc, page.FocusRequest{Ref: d.element.ref, Caret: page.KeepCaret})
	if err != nil || !took {
		return err
	}
	return d.pressAtFocus(key)(ctx)
}

func (d *disclosing) pressAtFocus(key string) func(context.Context) error {
	return func(ctx context.Context) error {
		if err := d.watch(ctx, nil); err != nil {
			return err
		}
		if err := d.pressKeys(ctx, key); err != nil {
			return err
		}
		return d.settleAndPaint(ctx, d.element.doc)
	}
}
