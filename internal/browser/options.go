package browser

import (
	"context"
	"time"

	"qz/internal/words"
)

// seekOption looks at what is offered, then types into the list's search, then scrolls through it.
// It also returns the options to name if there is no match.
func (r *run) seekOption(ctx context.Context, control *Element, wanted wish) (search optionSearch, offered string, err error) {
	look := func() error {
		search, err = wanted.in(ctx, control)
		if offered == "" {
			offered = search.Options
		}
		return err
	}
	if look() != nil || search.found() {
		return search, offered, err
	}
	if box := search.SearchBox; wanted.searchable || box != nil {
		input := control
		if box != nil {
			input = control.doc.element(*box)
		}
		if err = r.typeSearch(ctx, input, wanted.value); err != nil || look() != nil {
			return search, offered, err
		}
	}
	// Options that come over a channel which nothing tracks are simply waited for.
	for until := limitWithin(ctx, settleLimit); search.Offered == 0 && time.Now().Before(until); {
		if err := sleep(ctx, 5*pollInterval); err != nil {
			return search, offered, err
		}
		if look() != nil {
			return search, offered, err
		}
	}
	if !search.found() && search.Scrolls {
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
	return r.settleAs(ctx, input.doc, true)
}

// scrollToOption goes through a list that draws only the options in view.
func (r *run) scrollToOption(ctx context.Context, control *Element, wanted wish, first optionSearch) (optionSearch, error) {
	redraws := false
	for fromTop := true; ; fromTop = false {
		moved, err := ask[bool](ctx, control.doc, "scrollOptions", params{"ref": control.ref, "fromTop": fromTop})
		if err == nil && moved {
			err = r.settleAs(ctx, control.doc, true)
		}
		if err != nil {
			return first, err
		}
		search, err := wanted.in(ctx, control)
		redraws = redraws || search.Options != first.Options || search.Offered != first.Offered
		if err != nil || search.found() {
			return search, err
		}
		if !moved {
			// Among options that were never all drawn, a partial match is not known to be the only one.
			if redraws {
				search.Matches = nil
			}
			return search, nil
		}
	}
}
