package browser

import (
	"context"
	"slices"
	"strings"

	"qz/internal/browser/durable"
	"qz/internal/browser/page"
	"qz/internal/fault"
)

// selection is the state of one `select` in a list that the page draws.
type selection struct {
	*run
	asked   Step
	control *Element
	// find finds the control for the click that opens it.
	find finder
	// whole is true if the value is a list, which replaces the whole choice.
	whole                  bool
	isStanding, searchable bool
	isOpen, hasBegun       bool
	// labels are those of the options that should be chosen by now. loose is true if a value was not exactly its label.
	labels []string
	loose  bool
	// titles are the same labels without the descriptions that follow them in the list.
	titles []string
	// shownBefore is true if every label showed near the control before it was picked.
	shownBefore bool
	// searchedIn is the field into which a search was last typed, if the list has not closed since.
	searchedIn *Element
	// modifiers are held during clicks on options, once a plain click has been seen to replace the choice.
	modifiers []string
	// choice is what the control held when it was last read.
	choice page.Choice
}

// selectCustom works a list that the page draws. It opens the list, clicks options, and reads the whole choice back.
func (r *run) selectCustom(ctx context.Context, step Step, found field, find finder) error {
	r.use(found.element, "")
	s := &selection{
		run: r, asked: step, control: found.element, find: find, whole: isList(step.Value),
		isStanding: found.Kind == page.OpenList, searchable: found.Searchable, shownBefore: true,
		isOpen: found.Expanded || found.Kind == page.OpenList,
	}
	values := valuesOf(step.Value)
	if err := s.checkCount(ctx, len(values)); err != nil {
		return err
	}
	for i, value := range values {
		if err := r.delivery.withMoreIf(i < len(values)-1, func() error { return s.add(ctx, value) }); err != nil {
			return err
		}
		if s.choice.Verdict == page.ControlGone && i < len(values)-1 {
			return fault.New(fault.ValueMismatch, "%s went away after %s; the other values were not chosen.",
				s.control.mention, quoteAll(s.labels)).Advise("Look at the page. The list may take only one value.")
		}
	}
	if err := s.finish(ctx); err != nil {
		return err
	}
	return s.report(ctx)
}

// checkCount refuses a number of values that the list cannot take, before anything is sent.
func (s *selection) checkCount(ctx context.Context, count int) error {
	if count == 0 {
		const format = "%s is a drawn list, and select needs at least one option for it."
		return fault.New(fault.InvalidArguments, format, s.control.mention).
			Advise("To empty it, use its own clear or remove buttons.")
	}
	if count == 1 {
		return nil
	}
	takesOne, err := page.TakesOneValue(ctx, s.control.doc, s.control.target())
	if takesOne {
		return s.tooManyValues()
	}
	return err
}

// add chooses one more option. It fails as soon as the list shows that it will not hold them all.
func (s *selection) add(ctx context.Context, value string) error {
	missing := len(s.choice.Missing)
	if err := s.choose(ctx, value); err != nil {
		return err
	}
	isTaken := !slices.Contains(s.choice.Missing, s.labels[len(s.labels)-1])
	if len(s.choice.Missing) <= missing || s.choice.Unchosen || (isTaken && s.tryControl()) {
		return nil
	}
	return s.giveUp(ctx)
}

// tryControl makes later clicks hold Control. It returns false if they do already, or if that cannot help.
func (s *selection) tryControl() bool {
	if s.modifiers != nil || !s.choice.MayNeedControl || !s.whole {
		return false
	}
	s.modifiers = []string{"ControlOrMeta"}
	return true
}

// finish puts right what still differs, and closes the list.
func (s *selection) finish(ctx context.Context) error {
	if s.choice.Verdict == page.ChoiceUnreadable {
		if err := s.readInList(ctx); err != nil {
			return err
		}
	}
	if err := s.correct(ctx); err != nil || !s.choice.Open {
		return err
	}
	wasShown := s.choice.Verdict == page.ChoiceShown
	if err := s.close(ctx); err != nil {
		return err
	}
	// Closing the list may apply the choice, or cancel it.
	if err := s.read(ctx); err != nil {
		return err
	}
	if wasShown && s.choice.Verdict != page.ChoiceShown && s.choice.Verdict != page.ControlGone {
		if err := s.readInList(ctx); err != nil {
			return err
		}
		if s.choice.Open && s.choice.Verdict != page.ChoiceNotShown {
			return s.close(ctx)
		}
	}
	if s.choice.Verdict == page.ChoiceNotShown {
		return s.giveUp(ctx)
	}
	return nil
}

// correct adds what is missing and takes away what is extra. Every click must bring the choice closer to the one that
// was asked for, which bounds their number.
func (s *selection) correct(ctx context.Context) error {
	distance := func() int { return len(s.choice.Missing) + len(s.choice.Extra) }
	for s.choice.Verdict == page.ChoiceNotShown {
		before := distance()
		var err error
		if len(s.choice.Missing) > 0 {
			err = s.chooseAgain(ctx, s.choice.Missing[0])
		} else {
			err = s.unchoose(ctx, s.choice.Extra[0])
		}
		if err != nil {
			return err
		}
		if distance() >= before && (len(s.choice.Missing) == 0 || !s.tryControl()) {
			return s.giveUp(ctx)
		}
	}
	return nil
}

// choose finds the option for a value, and clicks it unless it is chosen already.
func (s *selection) choose(ctx context.Context, value string) error {
	search, err := s.seek(ctx, value)
	if err != nil {
		return err
	}
	title := search.Label
	if !search.Loose && strings.HasPrefix(title, value+" ") {
		title = value
	}
	s.labels, s.titles = append(s.labels, search.Label), append(s.titles, title)
	s.shownBefore = s.shownBefore && search.ShownBefore
	if search.Chosen {
		err = s.read(ctx)
	} else {
		err = s.clickOption(ctx, search)
	}
	if s.choice.Created {
		s.note("%s had no option %s, and added it.", s.control.mention, quoteAll([]string{value}))
		s.labels[len(s.labels)-1], s.titles[len(s.titles)-1] = value, value
	} else if search.Loose {
		s.loose = true
		s.noteLooseOption(value, search.Label)
	}
	return err
}

func (s *selection) chooseAgain(ctx context.Context, label string) error {
	search, err := s.seek(ctx, label)
	if err != nil || len(search.Matches) == 0 {
		return err
	}
	return s.clickOption(ctx, search)
}

// unchoose takes a choice away by its option or by its chip. If it finds neither, it leaves the choice as it is.
func (s *selection) unchoose(ctx context.Context, label string) error {
	doc := s.control.doc
	var search page.OptionSearch
	var err error
	if s.isOpen {
		if search, err = page.FindOption(ctx, doc, s.requestFor(label)); err != nil {
			return err
		}
	}
	if len(search.Matches) == 1 && !search.Partial {
		return s.clickOption(ctx, search)
	}
	chip, err := page.FindChip(ctx, doc, s.control.with(label))
	if err != nil {
		return err
	}
	if chip.Remover != nil {
		return s.clickAndRead(ctx, doc.element(*chip.Remover).itself, nil)
	}
	if search, _, err = s.openAndSearch(ctx, label); err != nil {
		return err
	}
	if len(search.Matches) == 1 && !search.Partial {
		return s.clickOption(ctx, search)
	}
	if chip.Chip == nil {
		return nil
	}
	if _, err := s.click(ctx, clicking{gesture: leftClick, find: doc.element(*chip.Chip).itself}); err != nil {
		return err
	}
	if err := s.pressAndWait(ctx, s.control.doc, "Delete"); err != nil {
		return err
	}
	return s.read(ctx)
}

// clickOption clicks the one match of a search.
func (s *selection) clickOption(ctx context.Context, search page.OptionSearch) error {
	doc := s.control.doc
	first := doc.element(search.Matches[0])
	find := func() (*Element, error) {
		if option := first; option != nil {
			first = nil
			return option, nil
		}
		again, err := page.TargetOption(ctx, doc, s.control.target())
		if err != nil {
			return nil, err
		}
		if again == nil {
			const format = "option %s went away before it could be clicked."
			return nil, notYet{fault.New(fault.ElementNotReady, format, quoteAll([]string{search.Label}))}
		}
		return doc.element(*again), nil
	}
	return s.holding(ctx, s.modifiers, func() error {
		return s.clickAndRead(ctx, find, func(option *Element) { s.use(option, "option") })
	})
}

func (s *selection) clickAndRead(ctx context.Context, find finder, landed func(*Element)) error {
	_, err := s.click(ctx, clicking{
		gesture:  leftClick,
		find:     find,
		landed:   landed,
		followUp: func(*Element) page.FollowUp { return page.FollowUp{Choice: new(s.choiceRequest())} },
	})
	if err != nil {
		return err
	}
	return s.readSettled(ctx, s.settled.Answers.Choice)
}

// open clicks the control, unless its list is open. It returns the first search for a value, if the page has sent that.
func (s *selection) open(ctx context.Context, value string) (*page.OptionSearch, error) {
	doc, isFirst := s.control.doc, !s.hasBegun
	s.hasBegun = true
	if (isFirst && !s.ahead.beforeOpen) || (!isFirst && !s.isOpen) {
		if err := page.BeforeOpen(ctx, doc, page.OpenRequest{Ref: s.control.ref, Again: !isFirst}); err != nil {
			return nil, err
		}
	}
	if s.isOpen {
		return nil, nil
	}
	if s.ahead.aimed == nil {
		// If this fails, the click aims by itself and says why.
		if aimed, err := page.AimToOpen(ctx, doc, s.control.target()); err == nil {
			s.ahead = lookahead{doc: doc, aimed: &aimed}
		}
	}
	control, err := s.click(ctx, clicking{
		gesture: leftClick,
		find:    s.find,
		followUp: func(control *Element) page.FollowUp {
			if value == "" {
				return page.FollowUp{}
			}
			s.control = control
			return page.FollowUp{Option: new(s.requestFor(value))}
		},
	})
	if err != nil {
		return nil, err
	}
	s.use(control, durable.UseOpened)
	// The control's name may come to hold its value, so the query is not run again.
	s.control, s.find, s.isOpen = control, control.itself, true
	return s.settled.Answers.Option, nil
}

func (s *selection) close(ctx context.Context) error {
	s.isOpen = false
	// A clicked element that goes away takes the focus with it.
	if s.choice.LostFocus {
		s.use(s.control, durable.UseFocused)
		_ = s.control.focus(ctx, page.KeepCaret) // A control that takes no focus may listen on the document.
	}
	s.use(s.control, durable.UseClosed)
	return s.pressAndWait(ctx, s.control.doc, "Escape")
}

// pressAndWait presses a key at the focus, and waits for the work that this causes.
func (r *run) pressAndWait(ctx context.Context, doc *document, key string) error {
	if err := r.watch(ctx, nil); err != nil {
		return err
	}
	if err := r.pressKeys(ctx, key); err != nil {
		return err
	}
	return r.settle(ctx, doc)
}
