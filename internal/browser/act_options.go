package browser

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"qz/internal/browser/durable"
	"qz/internal/browser/page"
	"qz/internal/browser/wait"
	"qz/internal/fault"
	"qz/internal/words"
)

const (
	optionsInterval = 50 * time.Millisecond
	// mostOptionPages bounds the scrolling through a list that loads more options for ever.
	mostOptionPages = 300
)

func (s *selection) requestFor(value string) page.OptionRequest {
	return page.OptionRequest{Ref: s.control.ref, Value: value, Several: s.whole}
}

// seek returns the one option for a value. It fails if there is none, or more than one.
func (s *selection) seek(ctx context.Context, value string) (page.OptionSearch, error) {
	search, offered, err := s.openAndSearch(ctx, value)
	if err != nil {
		return search, err
	}
	if len(search.Matches) > 1 {
		var candidates []*Element
		for _, match := range search.Matches {
			candidates = append(candidates, s.control.doc.element(match))
		}
		message := fmt.Sprintf("several options of %s match %s; the list is open.", s.control.mention, words.Quote(value))
		return search, ambiguity(message, candidates, len(candidates)).Advise("Click one by its handle.")
	}
	switch {
	case search.TakesOne && len(valuesOf(s.asked.Value)) > 1:
		err = s.tooManyValues()
	case (len(search.Matches) == 0 && !search.Chosen) || (s.asked.Exact && search.Loose):
		err = s.noSuchOption(value, offered)
	default:
		return search, nil
	}
	return search, cmp.Or(s.leave(ctx, search), err)
}

func (s *selection) noSuchOption(value, offered string) error {
	failure := noOption(s.control, value, offered)
	if len(s.choice.Held) > 0 {
		failure.Message += " It now holds " + quoteAll(s.choice.Held) + "."
	}
	return failure
}

// leave takes back a search that led to no choice, and closes the list if this step opened it.
func (s *selection) leave(ctx context.Context, search page.OptionSearch) error {
	// An input that showed one choice gets it back when its list closes. Emptying it could take that choice away.
	if s.searchedIn != nil && (s.whole || s.searchedIn.Value == "") {
		if err := s.clearSearch(ctx); err != nil {
			return err
		}
	}
	now, err := s.control.field(ctx)
	isOpen := err == nil && !s.isStanding && (now.Expanded || search.Offered > 0)
	if isOpen && s.delivery.state() != fault.SentNothing {
		return s.close(ctx)
	}
	return nil
}

// openAndSearch looks at the options that are offered, then types into the list's search, and then scrolls through the
// list. `offered` lists the options, for an error to show.
func (s *selection) openAndSearch(
	ctx context.Context, value string,
) (search page.OptionSearch, offered string, err error) {
	look := func() (err error) {
		search, err = page.FindOption(ctx, s.control.doc, s.requestFor(value))
		offered = cmp.Or(offered, search.Options)
		return err
	}
	err = s.delivery.withMore(func() error {
		wasOpen := s.isOpen && !s.isStanding
		first, err := s.open(ctx, value)
		if first != nil {
			search, offered = *first, first.Options
		} else if err == nil {
			err = look()
		}
		// A control may say that it is expanded when it is not.
		if err == nil && wasOpen && search.Offered == 0 && !search.Chosen && s.searchInput(search) == nil {
			s.isOpen = false
			if _, err = s.open(ctx, ""); err == nil {
				err = look()
			}
		}
		if err != nil || search.Found() {
			return err
		}
		if input := s.searchInput(search); input != nil {
			// The quick way costs one request. It fails with a filter that builds its text from the keys that it sees.
			if err = s.typeSearch(ctx, input, value, false); err == nil {
				err = look()
			}
			if err == nil && len(search.Matches) == 0 && !search.Chosen && words.Len(value) > 1 {
				if err = s.typeSearch(ctx, input, value, true); err == nil {
					err = look()
				}
			}
		}
		// Options may arrive in a way that the tracker cannot follow, so an empty list is given time.
		end := endOfWait(ctx, settleTimeout)
		for err == nil && search.Loading && !search.Found() && time.Now().Before(end) {
			if err = wait.Sleep(ctx, optionsInterval); err == nil {
				err = look()
			}
		}
		if err == nil && !search.Found() && search.Scrolls {
			search, err = s.scrollToOption(ctx, value, search)
		}
		return err
	})
	return search, offered, err
}

// searchInput returns the field that filters the list, or nil.
func (s *selection) searchInput(search page.OptionSearch) *Element {
	if search.SearchBox != nil {
		return s.control.doc.element(*search.SearchBox)
	}
	if s.searchable {
		return s.control
	}
	return nil
}

// typeSearch replaces the text of a search. Its last character is always a key, for lists that filter on key events.
func (s *selection) typeSearch(ctx context.Context, input *Element, value string, allAsKeys bool) error {
	if err := s.watch(ctx, nil); err != nil {
		return err
	}
	if err := input.focus(ctx, page.SelectAll); err != nil {
		return err
	}
	s.use(input, durable.UseSearched)
	if s.searchedIn == nil {
		s.searchedIn = input
	}
	head, keys := words.Split(value, words.Len(value)-1)
	if allAsKeys {
		head, keys = "", value
	}
	if head != "" {
		if err := s.sendText(ctx, s.tab.page.InsertText, head); err != nil {
			return err
		}
	}
	for _, key := range keys {
		send := s.tab.page.TypeText
		// As keys, these end a tag or send the form.
		if key == ',' || key == '\n' || key == '\r' || key == '\t' {
			send = s.tab.page.InsertText
		}
		if err := s.sendText(ctx, send, string(key)); err != nil {
			return err
		}
	}
	return s.settleAndPaint(ctx, input.doc)
}

// clearSearch empties the search that this step has typed, if it is still there.
func (s *selection) clearSearch(ctx context.Context) error {
	input := s.searchedIn
	s.searchedIn = nil
	if input == nil {
		return nil
	}
	// Backspace in an empty field would take away the last chip.
	hasText, err := page.SelectSearch(ctx, input.doc, input.target())
	if isGone(err) {
		return nil
	} else if err != nil || !hasText {
		return err
	}
	return s.pressAndWait(ctx, input.doc, "Backspace")
}

// scrollToOption goes through a list that draws only the options in view.
func (s *selection) scrollToOption(
	ctx context.Context, value string, first page.OptionSearch,
) (page.OptionSearch, error) {
	doc, redraws := s.control.doc, false
	for pages := 0; ; pages++ {
		moved, err := page.ScrollOptions(ctx, doc, page.ScrollOptionsRequest{Ref: s.control.ref, FromTop: pages == 0})
		if err == nil && moved {
			err = s.settleAndPaint(ctx, doc)
		}
		if err != nil {
			return first, err
		}
		search, err := page.FindOption(ctx, doc, s.requestFor(value))
		if err != nil || search.Found() {
			return search, err
		}
		redraws = redraws || search.Options != first.Options || search.Offered != first.Offered
		if moved && pages == mostOptionPages {
			const format = "%s has no option %s in its first %d screens. The rest was not searched."
			return search, fault.New(fault.ElementNotFound, format, s.control.mention, words.Quote(value), pages)
		}
		if !moved {
			// If the options were never all drawn at once, a partial match is not known to be the only one.
			if redraws {
				search.Matches, search.Chosen = nil, false
			}
			return search, nil
		}
	}
}
