package browser

import (
	"context"
	"time"

	"qz/internal/browser/event"
	"qz/internal/browser/page"
	"qz/internal/browser/wait"
)

// TakeEffects returns what a tab's pages have done since it was last called.
func TakeEffects(t *Tab) event.Effects { return t.log.TakeEffects(t.Info().URL) }

// PeekEffects returns what TakeEffects would, and leaves it for that.
func PeekEffects(t *Tab) event.Effects { return t.log.PeekEffects(t.Info().URL) }

// Look returns a view with no tree, which says whether the page is blank or asks for a sign-in. A blank page gets
// `patience` to draw something. Look waits for its turn in the tab's queue.
func Look(ctx context.Context, t *Tab, patience time.Duration) (view View, err error) {
	leave, err := t.Queue(ctx)
	if err != nil {
		return view, err
	}
	defer leave()
	ctx, done := t.begin(ctx)
	defer done()
	for end := endOfWait(ctx, patience); ; {
		err = t.acrossNavigations(ctx, func() (err error) {
			view, err = t.viewWithoutTree(ctx)
			return err
		})
		if err != nil || !view.Blank || time.Now().After(end) {
			return view, err
		}
		if err := wait.Sleep(ctx, blankInterval); err != nil {
			return view, err
		}
	}
}

func (t *Tab) viewWithoutTree(ctx context.Context) (View, error) {
	view, contentType, err := t.viewFromPage(ctx)
	if err != nil || contentType == pdfType || view.URL == "about:blank" {
		return view, err
	}
	answer, err := surveyTab(ctx, t, page.Tree, page.TreeRequest{})
	if err == nil {
		view.Blank = len(joinTrees(answer)) == 0
	}
	return view, err
}
