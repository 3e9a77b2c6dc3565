package browser

import (
	"cmp"
	"context"
	"time"

	"qz/internal/browser/page"
	"qz/internal/browser/wait"
	"qz/internal/words"
)

const optionsInterval = 50 * time.Millisecond

// seekOption looks at the options that are offered, then types into the list's search, and then scrolls through the
// list. `first` is the first look, if it has been taken already. `offered` lists the options, for an error to show.
func (r *run) seekOption(
	ctx context.Context, control *Element, wanted wantedOption, first *page.OptionSearch,
) (search page.OptionSearch, offered string, err error) {
	look := func() (err error) {
		search, err = page.FindOption(ctx, control.doc, wanted.in(control))
		offered = cmp.Or(offered, search.Options)
		return err
	}
	if first != nil {
		search, offered = *first, first.Options
	} else {
		err = look()
	}
	if err != nil || search.Found() {
		return search, offered, err
	}
	if wanted.searchable || search.SearchBox != nil {
		input := control
		if search.SearchBox != nil {
			input = control.doc.element(*search.SearchBox)
		}
		if err = r.typeSearch(ctx, input, wanted.value); err == nil {
			err = look()
		}
	}
	// Options may arrive in a way that the tracker cannot follow, so an empty list is given time.
	for end := endOfWait(ctx, settleTimeout); err == nil && search.Offered == 0 && time.Now().Before(end); {
		if err = wait.Sleep(ctx, optionsInterval); err == nil {
			err = look()
		}
	}
	if err == nil && !search.Found() && search.Scrolls {
		search, err = r.scrollToOption(ctx, control, wanted, search)
	}
	return search, offered, err
}

func (r *run) typeSearch(ctx context.Context, input *Element, value string) error {
	if err := r.watch(ctx, nil); err != nil {
		return err
	}
	// The last character is typed as a key, for lists that filter on key events.
	head, last := words.Split(value, words.Len(value)-1)
	if err := r.replaceText(ctx, input, false, head); err != nil {
		return err
	}
	if err := r.typeText(ctx, last); err != nil {
		return err
	}
	return r.settleAndPaint(ctx, input.doc)
}

// scrollToOption goes through a list that draws only the options in view.
func (r *run) scrollToOption(
	ctx context.Context, control *Element, wanted wantedOption, first page.OptionSearch,
) (page.OptionSearch, error) {
	redraws := false
	for fromTop := true; ; fromTop = false {
		moved, err := page.ScrollOptions(ctx, control.doc, page.ScrollOptionsRequest{Ref: control.ref, FromTop: fromTop})
		if err == nil && moved {
			err = r.settleAndPaint(ctx, control.doc)
		}
		if err != nil {
			return first, err
		}
		search, err := page.FindOption(ctx, control.doc, wanted.in(control))
		if err != nil || search.Found() {
			return search, err
		}
		redraws = redraws || search.Options != first.Options || search.Offered != first.Offered
		if !moved {
			// If the options were never all drawn at once, a partial match is not known to be the only one.
			if redraws {
				search.Matches = nil
			}
			return search, nil
		}
	}
}
