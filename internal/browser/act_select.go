package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"qz/internal/browser/engine"
	"qz/internal/browser/page"
	"qz/internal/fault"
	"qz/internal/words"
)

// valuesOf reads a JSON list as several values, for a control that takes more than one.
func valuesOf(value string) []string {
	var several []any
	if json.Unmarshal([]byte(value), &several) != nil || several == nil {
		return []string{value}
	}
	values := []string{}
	for _, each := range several {
		if text := fmt.Sprint(each); !slices.Contains(values, text) {
			values = append(values, text)
		}
	}
	return values
}

// selectNative chooses in a select element.
func (r *run) selectNative(ctx context.Context, step Step, find finder) error {
	var element *Element
	var choice page.NativeChoice
	var latest error
	lastTry := endOfWait(ctx, time.Hour)
	err := r.tab.retry(ctx, func() (err error) {
		if element, _, err = r.ready(ctx, approach{need: page.NeedEnabled}, find); err != nil {
			return err
		}
		// If the deadline cut a try short, nobody could say whether it had chosen.
		if latest == nil || time.Now().Before(lastTry) {
			choice, latest = r.chooseNative(ctx, element, step)
		}
		return latest
	})
	if err != nil {
		return err
	}
	r.use(element, "")
	if choice.Loose {
		r.noteLooseOption(step.Value, choice.Shown)
		r.recordLabels(step.Value, choice.Labels)
	}
	return r.verify(ctx, selected, setField{Element: element, value: choice.Shown})
}

func (r *run) chooseNative(ctx context.Context, element *Element, step Step) (page.NativeChoice, error) {
	request := page.NativeRequest{Ref: element.ref, Values: valuesOf(step.Value), Exact: step.Exact}
	choice, err := page.SelectNative(ctx, element.doc, request)
	switch {
	case fault.Is(err, fault.InvalidArguments, fault.ElementDisabled, fault.StaleElement):
		return choice, element.orRedrawn(err)
	case choice.Missing != nil:
		// Options often arrive after their list, so a missing one is waited for.
		return choice, notYet{noOption(element, *choice.Missing, choice.Options)}
	case choice.Ambiguous != nil:
		const format = "several options of %s match %s."
		return choice, fault.New(fault.AmbiguousElement, format, element.mention, words.Quote(*choice.Ambiguous)).
			Show(choice.Options).Advise("Give the whole label, or the value.")
	}
	r.delivery.markSent()
	if errors.Is(err, engine.ErrGone) {
		return choice, nil // The choice made the page navigate.
	}
	return choice, err
}

func (r *run) noteLooseOption(wanted, label string) {
	r.note("No option is exactly %s; chose %s.", words.Quote(wanted), words.Quote(label))
}

// recordLabels notes the exact labels that a loose value chose, in the form of that value, for a replay to use.
func (r *run) recordLabels(value string, labels []string) {
	if !isList(value) {
		r.receipt.Labels[r.step] = labels[0]
	} else if list, err := json.Marshal(labels); err == nil {
		r.receipt.Labels[r.step] = string(list)
	}
}

// isList reports whether a value is a JSON list, and so names the whole choice.
func isList(value string) bool { return !slices.Equal(valuesOf(value), []string{value}) }

func noOption(control *Element, value, options string) *fault.Error {
	failure := fault.New(fault.ElementNotFound, "%s has no option %s.", control.mention, words.Quote(value))
	if options == "" {
		return failure.Advise("No options appeared. Click it and look at the receipt.")
	}
	return failure.Show("Options: " + options).Advise("Give one of them as value.")
}
