package browser

import (
	"context"

	"qz/internal/browser/durable"
	"qz/internal/browser/page"
)

// learnFrameSelectors asks, once for each document, how the frames around it can be found. It must come before an
// action, which may remove them.
func (d *document) learnFrameSelectors(ctx context.Context) {
	for ; d.parent != nil && d.frameSelector.Load() == nil; d = d.parent {
		if css, err := page.FrameSelector(ctx, d.parent, page.Target{Ref: d.owner}); err == nil {
			d.frameSelector.Store(&css)
		}
	}
}

// frameSelectors returns CSS for each frame around the document, the outermost first.
func (d *document) frameSelectors() []string {
	if d == nil || d.parent == nil {
		return nil
	}
	css := "iframe"
	if known := d.frameSelector.Load(); known != nil {
		css = *known
	}
	return append(d.parent.frameSelectors(), css)
}

// MarkupOf returns what an exported test needs to find an element.
func MarkupOf(e *Element) *durable.Markup {
	markup := e.markup
	markup.Frames = e.doc.frameSelectors()
	return &markup
}

// FirstOfSeveral returns the first match of the tab's latest check, if that had several. The caller must hold the
// tab's queue.
func FirstOfSeveral(t *Tab) *Element { return t.firstChecked }
