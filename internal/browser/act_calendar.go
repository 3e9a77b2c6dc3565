package browser

import (
	"context"

	"qz/internal/browser/page"
	"qz/internal/fault"
	"qz/internal/words"
)

const (
	mostCalendarMoves = 400
	// mostViewChanges bounds the moves that need not bring the calendar closer to the date.
	mostViewChanges = 30
)

// fillReadOnly picks a date in a read-only field's calendar. With any other value, it waits for the field to take text.
func (r *run) fillReadOnly(ctx context.Context, value string, found field, find finder) error {
	element := found.element
	start, err := page.BeforeCalendar(ctx, element.doc, element.with(value))
	if err != nil {
		return err
	}
	if start == nil {
		return r.fill(ctx, value, found, find)
	}
	r.use(element, "")
	if !start.Shown {
		err = r.delivery.withMore(func() error { return r.goToDay(ctx, element, *start, value) })
		if err != nil {
			return err
		}
	}
	return r.readDateBack(ctx, element, value, start.Shown)
}

// openCalendar clicks the field, and if that opens nothing, the button next to it.
func (r *run) openCalendar(ctx context.Context, element *Element, start page.CalendarStart) (*page.Move, error) {
	if start.Open {
		return page.CalendarMove(ctx, element.doc)
	}
	openers := []*Element{element}
	if start.Button != nil {
		openers = append(openers, element.doc.element(*start.Button))
	}
	// A field in parts is filled by those parts, which take every click.
	if start.Button != nil && element.Tag != "input" {
		openers = openers[1:]
	}
	for _, opener := range openers {
		if _, err := r.click(ctx, clicking{gesture: leftClick, find: opener.itself, paint: true}); err != nil {
			return nil, err
		}
		if move, err := page.CalendarMove(ctx, element.doc); move != nil || err != nil {
			return move, err
		}
	}
	return nil, fault.New(fault.ElementDisabled, "%s is read-only, and a click on it opened no calendar.", element.mention)
}

// goToDay opens the calendar, goes to the date's month, and clicks the day. Each turn must bring that month closer.
func (r *run) goToDay(ctx context.Context, element *Element, start page.CalendarStart, value string) error {
	move, err := r.openCalendar(ctx, element, start)
	viewChanges := 0
	for moves := 0; err == nil && move != nil && moves < mostCalendarMoves; moves++ {
		if move.Kind == page.NoMove || move.Disabled || viewChanges > mostViewChanges {
			break
		}
		if err := r.makeMove(ctx, element.doc, *move); err != nil || move.Kind == page.PickDay {
			return err
		}
		made := *move
		move, err = page.CalendarMove(ctx, element.doc)
		if made.Kind != page.TurnPage {
			viewChanges++
		} else if move != nil && move.Kind != page.PickDay && move.Months >= made.Months {
			break
		}
	}
	if err != nil {
		return err
	}
	if move == nil {
		return fault.New(fault.ElementNotReady, "the calendar of %s closed before the day was picked.", element.mention)
	}
	if move.Kind == page.PickDay {
		return fault.New(fault.ElementDisabled, "%s is disabled in the calendar of %s, which is still open.",
			words.Quote(value), element.mention).Advise("Give another date.")
	}
	return fault.New(fault.ValueMismatch, "the calendar of %s is open at %s, and does not go on to %s.",
		element.mention, words.Quote(move.Heading), words.Quote(value)).
		Advise("The date may be out of its range. If not, click your way to it.")
}

func (r *run) makeMove(ctx context.Context, doc *document, move page.Move) error {
	target := doc.element(*move.Element)
	if move.Kind == page.SetHeading {
		return r.setHeading(ctx, target, move.Value)
	}
	// Calendars draw their days again under the pointer, and many days look alike.
	isFirst := true
	find := func() (*Element, error) {
		if !isFirst {
			again, err := page.CalendarMove(ctx, doc)
			if err != nil {
				return nil, err
			}
			if again != nil && again.Kind == move.Kind && again.Element != nil {
				target = doc.element(*again.Element)
			}
		}
		isFirst = false
		return target, nil
	}
	_, err := r.click(ctx, clicking{gesture: leftClick, find: find, paint: true})
	return err
}

// setHeading sets the list or input that holds a calendar's month or year.
func (r *run) setHeading(ctx context.Context, control *Element, value string) error {
	if err := r.watch(ctx, nil); err != nil {
		return err
	}
	var err error
	if control.Tag == "select" {
		_, err = r.chooseNative(ctx, control, Step{Value: value})
	} else if err = control.focus(ctx, page.SelectAll); err == nil {
		err = r.typeText(ctx, value)
	}
	if err != nil {
		return err
	}
	return r.settleAndPaint(ctx, control.doc)
}

// readDateBack confirms the day if the calendar asks for that, closes the calendar, and reads the field.
func (r *run) readDateBack(ctx context.Context, element *Element, value string, wasShown bool) error {
	doc := element.doc
	reading, err := page.CalendarOutcome(ctx, doc, element.target())
	if err == nil && reading.Open && !wasShown {
		if reading.Confirm != nil {
			_, err = r.click(ctx, clicking{gesture: leftClick, find: doc.element(*reading.Confirm).itself, paint: true})
		} else {
			err = r.pressAndWait(ctx, doc, "Escape")
		}
		if err == nil {
			reading, err = page.CalendarOutcome(ctx, doc, element.target())
		}
	}
	if isGone(err) {
		r.unverified(string(filled), element)
		return nil
	} else if err != nil {
		return err
	}
	now := doc.element(reading.Element)
	if !reading.Shown {
		return fault.New(fault.ValueMismatch, "%s was picked in the calendar, but %s holds %s.",
			words.Quote(value), now.mention, words.Quote(now.Value))
	}
	r.did("%s %s.", filled, now.mention)
	if reading.Unsure {
		r.note("%s shows %s as before, which may also be another date.", now.mention, words.Quote(now.Value))
		r.receipt.Unverified = true
		return nil
	}
	if now.Value != value {
		r.note("%s shows it as %s.", now.mention, words.Quote(now.Value))
	}
	if reading.Compared != nil {
		r.remember(setField{Element: element, value: *reading.Compared})
	}
	return nil
}
