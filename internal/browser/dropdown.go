package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"qz/internal/fault"
	"qz/internal/words"
)

// valuesOf reads a JSON list as several values, for a control that takes more than one.
func valuesOf(value string) []string {
	var several []any
	if json.Unmarshal([]byte(value), &several) != nil || several == nil {
		return []string{value}
	}
	values := make([]string, len(several))
	for at, each := range several {
		values[at] = fmt.Sprint(each)
	}
	return values
}

func (r *run) selectNative(ctx context.Context, step Step, find func() (*Element, error)) error {
	var element *Element
	var chosen struct {
		Shown, Options     string
		Missing, Ambiguous *string
		Loose              bool
	}
	// Options often arrive after their list, so a missing one is waited for.
	err := r.tab.retry(ctx, func() (err error) {
		if element, _, err = r.ready(ctx, approach{need: needPress}, find); err != nil {
			return err
		}
		chosen.Missing, r.sent = nil, true
		argument := params{"ref": element.ref, "values": valuesOf(step.Value), "exact": step.Exact}
		_, err = element.doc.run(ctx, command{Name: "selectNative", Argument: argument}, &chosen)
		if fault.Is(err, fault.InvalidArguments, fault.ElementDisabled, fault.StaleElement) || chosen.Missing != nil || chosen.Ambiguous != nil {
			r.sent = false
		}
		if chosen.Missing != nil {
			return notYet{noOption(element, *chosen.Missing, chosen.Options)}
		}
		if fault.Is(err, fault.StaleElement) {
			return notYet{fault.New(fault.ElementNotReady, "%s keeps being redrawn.", element.mention)}
		}
		if errors.Is(err, errGone) {
			return nil // Choosing took the page elsewhere.
		}
		return err
	})
	if err != nil {
		return err
	}
	if chosen.Ambiguous != nil {
		return fault.New(fault.AmbiguousElement, "several options of %s match %s.", element.mention, words.Quote(*chosen.Ambiguous)).
			Show(chosen.Options).Advise("Give the whole label, or the value.")
	}
	r.use(element, "")
	if chosen.Loose {
		r.note("No option is exactly %s; chose %s.", words.Quote(step.Value), words.Quote(chosen.Shown))
		r.receipt.Labels[r.step] = chosen.Shown
	}
	return r.verify(ctx, "Selected", setField{Element: element, value: chosen.Shown})
}

func noOption(control *Element, value, options string) error {
	failure := fault.New(fault.ElementNotFound, "%s has no option %s.", control.mention, words.Quote(value))
	if options == "" {
		return failure.Advise("No options appeared. Click it and look at the receipt.")
	}
	return failure.Show("Options: " + options).Advise("Give one of them as value.")
}

type optionSearch struct {
	Matches         []described
	Label, Options  string
	Chosen, Scrolls bool
	Loose, Partial  bool
	Offered         int
	SearchBox       *described
}

// found reports whether the search can stop: a partial match may have a whole one out of sight.
func (s optionSearch) found() bool { return len(s.Matches) > 0 && !s.Partial }

type choiceCheck struct {
	// Verdict is "shown", "changed", "unchanged" or "gone".
	Verdict       string
	Element       described
	IsField, Open bool
	// Compared is what the control holds, or nil for a secret.
	Compared *string
}

// selectCustom works a dropdown that the page draws: it opens it, clicks the option and reads the control back.
func (r *run) selectCustom(ctx context.Context, step Step, found field, find func() (*Element, error)) error {
	r.use(found.element, "")
	values := valuesOf(step.Value)
	if len(values) == 0 {
		return fault.New(fault.InvalidArguments, "%s is a drawn list, and select needs at least one option for it.", found.element.mention).
			Advise("To empty it, use its own clear or remove buttons.")
	}
	control, open := found.element, found.Expanded || found.Kind == "list"
	var check choiceCheck
	var labels []string
	several := len(values) != 1 || values[0] != step.Value
	for at, value := range values {
		var label string
		err := r.leadingUp(at < len(values)-1, func() (err error) {
			if control, err = r.openList(ctx, control, open, at > 0, find); err == nil {
				label, check, err = r.pick(ctx, control, wish{value, found.Searchable, step.Exact, several})
			}
			return err
		})
		if err != nil {
			return err
		}
		labels = append(labels, label)
		open = check.Open || found.Kind == "list"
		// The control's name may now hold its value, so the query is not run again.
		find = control.itself
	}
	if several && open {
		if err := r.dropOthers(ctx, control, labels); err != nil {
			return err
		}
	}
	if check.Open {
		if err := r.closeList(ctx, control); err != nil {
			return err
		}
	}
	for at, label := range labels {
		labels[at] = words.Quote(label)
	}
	var err error
	// Dropping other options, or closing the list, may have changed what the control holds.
	if open && check.Verdict == "shown" {
		check.Compared, err = ask[*string](ctx, control.doc, "comparedValue", params{"ref": control.ref})
	}
	r.concludeChoice(control, words.Join(", ", labels...), check)
	if isOutOfReach(err) {
		return nil
	}
	return err
}

// dropOthers makes a list of values the whole choice, as it is in a native list.
func (r *run) dropOthers(ctx context.Context, control *Element, labels []string) error {
	for {
		other, err := ask[*described](ctx, control.doc, "otherChosen", params{"ref": control.ref, "labels": labels})
		if other == nil || err != nil {
			return err
		}
		option := control.doc.element(*other)
		if _, err := r.press(ctx, "click", func() (*Element, error) { return option, nil }, func(*Element) {}); err != nil {
			return err
		}
		// An option that stays chosen is not clicked again; the receipt shows what the control holds.
		labels = append(slices.Clip(labels), cmp.Or(option.Text, option.Name))
		if err := r.settle(ctx, control.doc); err != nil {
			return err
		}
	}
}

func (r *run) openList(ctx context.Context, control *Element, isOpen, again bool, find func() (*Element, error)) (*Element, error) {
	if err := tell(ctx, control.doc, "beforeOpen", params{"ref": control.ref, "again": isOpen && again}); err != nil || isOpen {
		return control, err
	}
	err := r.leadingUp(true, func() (err error) {
		if control, err = r.press(ctx, "click", find, func(*Element) {}); err != nil {
			return err
		}
		return r.settle(ctx, control.doc)
	})
	return control, err
}

func (r *run) concludeChoice(control *Element, labels string, check choiceCheck) {
	if check.Verdict == "gone" {
		r.unverified("Selected "+labels+" in", control)
		return
	}
	r.did("Selected %s in %s.", labels, control.mention)
	if check.Verdict != "shown" {
		r.note("%s does not show which option is chosen, so that could not be read back.", control.mention)
		r.receipt.Unverified = true
	} else if shown := check.Compared; shown != nil {
		r.remember(setField{Element: control, value: *shown})
		if lettersOf(*shown) != lettersOf(labels) && *shown != "" {
			r.note("%s now shows %s.", control.mention, words.Quote(*shown))
		}
	}
}

func lettersOf(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "")
}

// wish is one option to pick, and what is known of its list.
type wish struct {
	value                      string
	searchable, exact, several bool
}

func (w wish) in(ctx context.Context, control *Element) (optionSearch, error) {
	return ask[optionSearch](ctx, control.doc, "findOption", params{"ref": control.ref, "value": w.value, "several": w.several})
}

func (r *run) pick(ctx context.Context, control *Element, wanted wish) (string, choiceCheck, error) {
	value := wanted.value
	var search optionSearch
	var offered string
	err := r.leadingUp(true, func() (err error) {
		search, offered, err = r.seekOption(ctx, control, wanted)
		return err
	})
	if err != nil {
		return "", choiceCheck{}, err
	}
	if len(search.Matches) != 1 || (wanted.exact && search.Loose) {
		return "", choiceCheck{}, r.noSingleOption(ctx, control, value, search, offered)
	}
	if search.Loose {
		r.note("No option is exactly %s; chose %s.", words.Quote(value), words.Quote(search.Label))
		r.receipt.Labels[r.step] = search.Label
	}
	option := control.doc.element(search.Matches[0])
	// In a list of many choices, a click would take a chosen option out again.
	if !search.Chosen {
		find := func() (*Element, error) { return option, nil }
		if _, err := r.press(ctx, "click", find, func(*Element) { r.use(option, "option") }); err != nil {
			return "", choiceCheck{}, err
		}
	}
	var check choiceCheck
	for _, paint := range []bool{false, true} {
		if err := r.settleAs(ctx, control.doc, paint); err != nil {
			return "", check, err
		}
		check, err = ask[choiceCheck](ctx, control.doc, "checkChoice", params{"ref": control.ref, "option": option.ref, "label": search.Label})
		if isOutOfReach(err) {
			return search.Label, choiceCheck{Verdict: "gone"}, nil
		}
		if err != nil || check.Verdict == "shown" || check.Verdict == "gone" {
			return search.Label, check, err
		}
	}
	if check.IsField {
		now := control.doc.element(check.Element)
		return "", check, fault.New(fault.ValueMismatch, "option %s was clicked, but %s shows %s.", words.Quote(search.Label), now.mention, words.Quote(now.Value))
	}
	return search.Label, check, nil
}

func (r *run) noSingleOption(ctx context.Context, control *Element, value string, search optionSearch, offered string) error {
	if len(search.Matches) > 1 {
		var candidates []*Element
		for _, match := range search.Matches {
			candidates = append(candidates, control.doc.element(match))
		}
		message := fmt.Sprintf("several options of %s match %s; the list is open.", control.mention, words.Quote(value))
		return ambiguity(message, candidates, len(candidates)).Advise("Click one by its handle.")
	}
	now, err := fieldFor(ctx, control)
	if err == nil && r.sent && now.Kind != "list" && (now.Expanded || search.Offered > 0) {
		if err := r.closeList(ctx, control); err != nil {
			return err
		}
	}
	return noOption(control, value, offered)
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
