package browser

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"qz/internal/browser/page"
	"qz/internal/fault"
	"qz/internal/words"
)

// wantedOption is one option to pick, and what is known of its list.
type wantedOption struct {
	value                      string
	searchable, exact, several bool
}

func (w wantedOption) in(control *Element) page.OptionRequest {
	return page.OptionRequest{Ref: control.ref, Value: w.value, Several: w.several}
}

// selectCustom works a dropdown that the page draws. It opens the list, clicks each option, and reads the control back.
func (r *run) selectCustom(ctx context.Context, step Step, found field, find finder) error {
	r.use(found.element, "")
	values := valuesOf(step.Value)
	if len(values) == 0 {
		const format = "%s is a drawn list, and select needs at least one option for it."
		return fault.New(fault.InvalidArguments, format, found.element.mention).
			Advise("To empty it, use its own clear or remove buttons.")
	}
	several := len(values) != 1 || values[0] != step.Value
	control, isOpen := found.element, found.Expanded || found.Kind == page.OpenList
	var choice page.Choice
	var labels []string
	for i, value := range values {
		wanted := wantedOption{value: value, searchable: found.Searchable, exact: step.Exact, several: several}
		var label string
		err := r.delivery.withMoreIf(i < len(values)-1, func() (err error) {
			var search *page.OptionSearch
			if isOpen {
				err = page.BeforeOpen(ctx, control.doc, page.OpenRequest{Ref: control.ref, StillOpen: i > 0})
			} else {
				control, search, err = r.openList(ctx, control, find, wanted)
			}
			if err == nil {
				label, choice, err = r.pick(ctx, control, wanted, search)
			}
			return err
		})
		if err != nil {
			return err
		}
		labels = append(labels, label)
		isOpen = choice.Open || found.Kind == page.OpenList
		// The control's name may now hold its value, so the query is not run again.
		find = control.itself
	}
	if several && isOpen {
		if err := r.unchooseOthers(ctx, control, labels); err != nil {
			return err
		}
	}
	if choice.Open {
		if err := r.closeList(ctx, control); err != nil {
			return err
		}
	}
	var err error
	// Unchoosing other options, or closing the list, may have changed what the control holds.
	if isOpen && choice.Verdict == page.ChoiceShown {
		r.ahead.changes = nil // They were worked out without that value.
		choice.Compared, err = page.ComparedValue(ctx, control.doc, control.target())
	}
	r.reportChoice(control, labels, choice)
	if isGone(err) {
		return nil
	}
	return err
}

// openList clicks the control. It also returns the first search for the option, if the page has sent that.
func (r *run) openList(
	ctx context.Context, control *Element, find finder, wanted wantedOption,
) (*Element, *page.OptionSearch, error) {
	if !r.ahead.beforeOpen {
		if err := page.BeforeOpen(ctx, control.doc, page.OpenRequest{Ref: control.ref}); err != nil {
			return nil, nil, err
		}
	}
	err := r.delivery.withMore(func() (err error) {
		control, err = r.click(ctx, clicking{
			gesture:  leftClick,
			find:     find,
			followUp: func(control *Element) page.FollowUp { return page.FollowUp{Option: new(wanted.in(control))} },
		})
		return err
	})
	return control, r.settled.Answers.Option, err
}

// pick clicks an option of an open list, and returns its label and what the control then shows.
func (r *run) pick(
	ctx context.Context, control *Element, wanted wantedOption, first *page.OptionSearch,
) (label string, choice page.Choice, err error) {
	var search page.OptionSearch
	var offered string
	err = r.delivery.withMore(func() (err error) {
		search, offered, err = r.seekOption(ctx, control, wanted, first)
		return err
	})
	if err != nil {
		return "", choice, err
	}
	if len(search.Matches) != 1 || (wanted.exact && search.Loose) {
		return "", choice, r.noSingleOption(ctx, control, wanted.value, search, offered)
	}
	if search.Loose {
		r.noteLooseOption(wanted.value, search.Label)
	}
	option := control.doc.element(search.Matches[0])
	request := page.ChoiceRequest{Ref: control.ref, Option: option.ref, Label: search.Label}
	// In a list of many choices, a click would unchoose an option that is chosen.
	if search.Chosen {
		err = r.settleWith(ctx, control.doc, settling{followUp: page.FollowUp{Choice: &request}})
	} else {
		_, err = r.click(ctx, clicking{
			gesture:  leftClick,
			find:     option.itself,
			landed:   func(*Element) { r.use(option, "option") },
			followUp: func(*Element) page.FollowUp { return page.FollowUp{Choice: &request} },
		})
	}
	if err == nil {
		choice, err = r.readChoice(ctx, control, request)
	}
	return search.Label, choice, err
}

// readChoice checks, after the page has settled, that the control shows the option that was clicked.
func (r *run) readChoice(ctx context.Context, control *Element, request page.ChoiceRequest) (page.Choice, error) {
	choice, err := r.choiceOf(ctx, control, request)
	// The control may take its state from a frame that has not been drawn yet.
	if err == nil && choice.Verdict == page.ChoiceNotShown {
		if err := r.settleAndPaint(ctx, control.doc); err != nil {
			return choice, err
		}
		choice, err = r.choiceOf(ctx, control, request)
	}
	if isGone(err) {
		return page.Choice{Verdict: page.ControlGone}, nil
	}
	if err == nil && choice.Verdict == page.ChoiceNotShown && choice.IsField {
		now := control.doc.element(choice.Element)
		return choice, fault.New(fault.ValueMismatch, "option %s was clicked, but %s shows %s.",
			words.Quote(request.Label), now.mention, words.Quote(now.Value))
	}
	return choice, err
}

// choiceOf uses the reply that came with the latest wait, if one did.
func (r *run) choiceOf(ctx context.Context, control *Element, request page.ChoiceRequest) (page.Choice, error) {
	if known := r.settled.Answers.Choice; known != nil {
		return *known, nil
	}
	return page.CheckChoice(ctx, control.doc, request)
}

// unchooseOthers makes a list of values the whole choice, as it is in a native list.
func (r *run) unchooseOthers(ctx context.Context, control *Element, labels []string) error {
	for {
		other, err := page.OtherChosen(ctx, control.doc, page.OtherChosenRequest{Ref: control.ref, Labels: labels})
		if other == nil || err != nil {
			return err
		}
		option := control.doc.element(*other)
		if _, err := r.click(ctx, clicking{gesture: leftClick, find: option.itself}); err != nil {
			return err
		}
		// An option that stays chosen is not clicked again. The receipt shows what the control holds.
		labels = append(slices.Clip(labels), cmp.Or(option.Text, option.Name))
	}
}

func (r *run) closeList(ctx context.Context, control *Element) error {
	if err := r.watch(ctx, nil); err != nil {
		return err
	}
	if err := r.pressKeys(ctx, "Escape"); err != nil {
		return err
	}
	return r.settle(ctx, control.doc)
}

func (r *run) reportChoice(control *Element, labels []string, choice page.Choice) {
	quoted := make([]string, len(labels))
	for i, label := range labels {
		quoted[i] = words.Quote(label)
	}
	chosen := strings.Join(quoted, ", ")
	if choice.Verdict == page.ControlGone {
		r.unverified("Selected "+chosen+" in", control)
		return
	}
	r.did("Selected %s in %s.", chosen, control.mention)
	if choice.Verdict != page.ChoiceShown {
		r.note("%s does not show which option is chosen, so that could not be read back.", control.mention)
		r.receipt.Unverified = true
	} else if shown := choice.Compared; shown != nil {
		r.remember(setField{Element: control, value: *shown})
		if *shown != "" && lettersOf(*shown) != lettersOf(chosen) {
			r.note("%s now shows %s.", control.mention, words.Quote(*shown))
		}
	}
}

// lettersOf keeps only letters and digits.
func lettersOf(text string) string {
	isOther := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return strings.Join(strings.FieldsFunc(text, isOther), "")
}

// noSingleOption returns the error for a search without exactly one match. If there is none, it closes the list again.
func (r *run) noSingleOption(
	ctx context.Context, control *Element, value string, search page.OptionSearch, offered string,
) error {
	if len(search.Matches) > 1 {
		var candidates []*Element
		for _, match := range search.Matches {
			candidates = append(candidates, control.doc.element(match))
		}
		message := fmt.Sprintf("several options of %s match %s; the list is open.", control.mention, words.Quote(value))
		return ambiguity(message, candidates, len(candidates)).Advise("Click one by its handle.")
	}
	now, err := control.field(ctx)
	isOpen := err == nil && now.Kind != page.OpenList && (now.Expanded || search.Offered > 0)
	if isOpen && r.delivery.state() != fault.SentNothing {
		if err := r.closeList(ctx, control); err != nil {
			return err
		}
	}
	return noOption(control, value, offered)
}
