package browser

import (
	"context"

	"qz/internal/browser/page"
	"qz/internal/browser/render/picture"
	"qz/internal/browser/wait"
)

// EvidenceOfFailure is Tab.Evidence after a call has failed. If an expectation failed at an element, the picture has
// that element in view, with a mark around it.
func EvidenceOfFailure(ctx context.Context, t *Tab) ([]byte, error) {
	var marks []picture.Label
	if element := t.unmetAt; element != nil && t.Info().State == "" {
		// An element that has gone gets no mark.
		_ = wait.Detached(ctx, peekTimeout, func(ctx context.Context) error {
			ctx, done := t.begin(ctx)
			defer done()
			mark, err := element.mark(ctx)
			if err == nil {
				marks = append(marks, mark)
			}
			return err
		})
	}
	t.unmetAt = nil
	data, err := t.Evidence(ctx)
	if err == nil {
		data, _, _, err = picture.Finish(data, marks, LargestPeek)
	}
	return data, err
}

// UnmetAt returns the element at which the tab's latest expectation failed, or nil.
func UnmetAt(t *Tab) *Element { return t.unmetAt }

// mark brings the element into view, and returns its outline in the pixels of a picture of the viewport.
func (e *Element) mark(ctx context.Context) (picture.Label, error) {
	box, err := e.reveal(ctx, false)
	if err != nil {
		return picture.Label{}, err
	}
	main, err := e.doc.tab.mainDocument(ctx)
	if err != nil {
		return picture.Label{}, err
	}
	geometry, err := page.ReadGeometry(ctx, main)
	scale := geometry.PixelRatio
	return picture.NewMark(box.X*scale, box.Y*scale, box.Width*scale, box.Height*scale), err
}
