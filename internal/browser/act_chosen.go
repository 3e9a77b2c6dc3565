package browser

import (
	"context"
	"slices"
	"strings"

	"qz/internal/browser/page"
	"qz/internal/fault"
	"qz/internal/words"
)

// listedChoices is how many choices a sentence names.
const listedChoices = 12

func (s *selection) choiceRequest() page.ChoiceRequest {
	return page.ChoiceRequest{
		Ref:      s.control.ref,
		Labels:   s.labels,
		Whole:    s.whole && len(s.labels) == len(valuesOf(s.asked.Value)),
		Searched: s.searchedIn != nil,
	}
}

// read reads back what is chosen.
func (s *selection) read(ctx context.Context) error {
	s.ahead.changes = nil // They were worked out without the control's value.
	return s.readSettled(ctx, nil)
}

// readSettled is read that uses the reply that came with the latest wait, if one did.
func (s *selection) readSettled(ctx context.Context, known *page.Choice) (err error) {
	doc := s.control.doc
	if known != nil {
		s.choice = *known
	} else {
		s.choice, err = page.CheckChoice(ctx, doc, s.choiceRequest())
	}
	// The control may take its state from a frame that has not been drawn yet.
	if err == nil && (len(s.choice.Missing) > 0 || s.choice.Verdict == page.ChoiceUnreadable) {
		if err := s.settleAndPaint(ctx, doc); err != nil {
			return err
		}
		s.choice, err = page.CheckChoice(ctx, doc, s.choiceRequest())
	}
	if isGone(err) {
		s.choice, err = page.Choice{Verdict: page.ControlGone}, nil
	}
	s.isOpen = s.choice.Open || s.isStanding
	if !s.isOpen {
		s.searchedIn = nil
	}
	return err
}

// readInList reads a choice that only the list shows. The list must be open for that, and not be filtered.
func (s *selection) readInList(ctx context.Context) error {
	if !s.choice.ListMayTell || (s.isOpen && s.searchedIn == nil) {
		return nil
	}
	if !s.isOpen {
		// The choice may have opened a dialog over the control.
		aimed, err := page.AimToOpen(ctx, s.control.doc, s.control.target())
		if err != nil || aimed.Spot.Obstacle != nil {
			return err
		}
		if _, err := s.open(ctx, ""); err != nil {
			return err
		}
	}
	if err := s.clearSearch(ctx); err != nil {
		return err
	}
	return s.read(ctx)
}

// giveUp closes the list, and returns the error that says what is chosen.
func (s *selection) giveUp(ctx context.Context) error {
	if s.choice.Open {
		if err := s.close(ctx); err != nil {
			return err
		}
		before := s.choice
		if err := s.read(ctx); err != nil {
			return err
		}
		if s.choice.Verdict != page.ChoiceNotShown {
			s.choice = before
		}
	}
	choice, values := s.choice, valuesOf(s.asked.Value)
	holds := "holds " + quoteAll(choice.Held)
	if len(choice.Held) == 0 && choice.Shows != "" {
		holds = "shows " + words.Quote(choice.Shows)
	} else if len(choice.Held) == 0 {
		holds = "holds nothing"
	}
	mention := s.control.doc.element(choice.Element).mention
	if !s.whole {
		return fault.New(fault.ValueMismatch, "option %s was clicked, but %s %s.", quoteAll(s.labels), mention, holds)
	}
	failure := fault.New(fault.ValueMismatch, "%s now %s, not %s.", mention, holds, quoteAll(values))
	switch {
	case len(choice.Missing) == 0:
		return failure.Advise("The others could not be taken away. Use the list's own clear or remove buttons.")
	case len(choice.Held) == 1 && slices.Contains(s.labels[1:], choice.Held[0]):
		return failure.Advise("Each choice replaced the one before, so it takes one value.")
	}
	return failure.Advise("Look at the page before you choose again.")
}

func (s *selection) tooManyValues() error {
	return fault.New(fault.InvalidArguments, "%s takes one value, not %d.",
		s.control.mention, len(valuesOf(s.asked.Value))).Advise("Give one value.")
}

// report says in the receipt what was chosen, and whether that was read back.
func (s *selection) report(ctx context.Context) error {
	control, chosen := s.control, quoteAll(s.titles)
	if s.loose {
		s.recordLabels(s.asked.Value, s.titles)
	}
	if s.choice.Verdict == page.ControlGone && !s.showsAfterLoad(ctx) {
		s.unverified("Selected "+chosen+" in", control)
		return nil
	}
	s.did("Selected %s in %s.", chosen, control.mention)
	if s.choice.Verdict == page.ChoiceUnreadable {
		s.note("%s does not show which options are chosen, so that could not be read back.", control.mention)
		s.receipt.Unverified = true
		return nil
	}
	if s.choice.Compared != nil {
		s.remember(setField{Element: control, value: *s.choice.Compared})
	}
	if len(s.choice.Held) > len(s.labels) {
		s.note("%s now shows %s.", control.mention, words.Quote(strings.Join(s.choice.Held, ", ")))
	}
	return nil
}

// showsAfterLoad looks for the control again, for a page that saves a choice and then loads or draws itself anew.
func (s *selection) showsAfterLoad(ctx context.Context) bool {
	query := s.asked.Query
	if !s.asked.isDurable() {
		query = Query{Role: s.control.Role, Name: s.control.Name}
	}
	element, found, err := s.tab.findOne(ctx, query, searching{action: "select"})
	if err != nil || found.Loose {
		return false
	}
	again, err := element.field(ctx)
	if err != nil {
		return false
	}
	shows, err := page.ShowsAfterLoad(ctx, element.doc, page.ReloadedChoiceRequest{
		Ref: again.element.ref, Labels: s.labels, Whole: s.whole, ShownBefore: s.shownBefore,
	})
	return err == nil && shows
}

func quoteAll(labels []string) string {
	var quoted []string
	for _, label := range labels[:min(len(labels), listedChoices)] {
		quoted = append(quoted, words.Quote(label))
	}
	if more := len(labels) - listedChoices; more > 0 {
		quoted = append(quoted, "and "+words.Count(more, "other"))
	}
	return strings.Join(quoted, ", ")
}
