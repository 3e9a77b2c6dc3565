package browser

import (
	"context"
	"math"
	"time"

	"qz/internal/browser/page"
	"qz/internal/browser/render/picture"
	"qz/internal/browser/wait"
)

// lazyTimeout bounds the scrolling that makes lazy images load.
const lazyTimeout = 6 * time.Second

// unrolledPane is a scrolling pane that a picture shows in its whole length. Such a picture is the viewport, made
// longer at the pane's bottom edge. It is taken in slices while the pane scrolls, so the page's layout stays as it is.
type unrolledPane struct {
	doc *document
	// box is where the pane's content shows in the tab's viewport. extra is how far the pane scrolls.
	box   Rect
	extra float64
}

// paneSlice is the part of a picture that one scroll position of its pane shows.
type paneSlice struct {
	// offset is that position, and end is the row of the picture at which the slice ends.
	offset, end float64
	// hasSides is false for the rows that were added, in which only the pane itself has anything to show.
	hasSides bool
}

// sliceAt returns the slice that begins at a row of the picture.
func (p *unrolledPane) sliceAt(row float64) paneSlice {
	bottom := p.box.Y + p.box.Height
	switch {
	case row < bottom:
		return paneSlice{end: bottom, hasSides: true}
	case row >= bottom+p.extra:
		return paneSlice{offset: p.extra, end: math.Inf(1), hasSides: true}
	}
	offset := min(row-p.box.Y, p.extra)
	return paneSlice{offset: offset, end: offset + bottom}
}

// scrollTo brings a row of the picture into view, and returns its height in the viewport.
func (p *unrolledPane) scrollTo(ctx context.Context, row float64) (float64, error) {
	offset := p.sliceAt(row).offset
	if offset > 0 && offset < p.extra {
		offset -= math.Floor(p.box.Height / 2) // A sticky bar may be at the pane's top.
	}
	reached, err := page.ScrollPane(ctx, p.doc, offset)
	return row - reached, err
}

// wholePage is a page that has been made ready for a picture of all of it.
type wholePage struct {
	main *document
	// pane is nil if the page scrolls as a whole.
	pane *unrolledPane
}

// prepare finds the main pane, and loads the lazy content of the tiles from `firstTile` on.
func (w *wholePage) prepare(ctx context.Context, firstTile int) error {
	if err := page.DrawSkipped(ctx, w.main, true); err != nil {
		return err
	}
	geometry, err := page.ReadGeometry(ctx, w.main)
	if err != nil {
		return err
	}
	if err := w.findPane(ctx, geometry); err != nil {
		return err
	}
	height := tileHeight / min(1, longestSide/geometry.PageWidth)
	request := page.LazyRequest{
		From:  float64(firstTile) * height,
		To:    float64(firstTile+tilesInACall) * height,
		Limit: page.MillisecondsUntil(endOfWait(ctx, lazyTimeout)),
	}
	if w.pane == nil {
		_, err = page.LoadLazy(ctx, w.main, request)
	} else {
		w.pane.extra, err = page.LoadLazy(ctx, w.pane.doc, request)
	}
	return err
}

func (w *wholePage) findPane(ctx context.Context, geometry page.Geometry) error {
	doc := w.main
	found, err := page.ChoosePane(ctx, doc)
	for err == nil && found != nil && found.Frame != nil {
		if doc, err = doc.child(ctx, *found.Frame); err == nil {
			found, err = page.ChoosePane(ctx, doc)
		}
	}
	if doc != w.main && err != nil {
		return context.Cause(ctx) // A frame that does not answer is shown as it is.
	}
	if err != nil || found == nil {
		return err
	}
	w.pane = &unrolledPane{doc: doc}
	mapping, err := doc.toTab(ctx)
	box := mapping.bounds(found.Box)
	top, bottom := math.Ceil(max(box.Y, 0)), math.Floor(min(box.Y+box.Height, geometry.Height))
	w.pane.box = Rect{X: box.X, Y: top, Width: box.Width, Height: max(bottom-top, 1)}
	return err
}

// restore undoes prepare, even after the call's end. A page that has gone has nothing to undo.
func (w *wholePage) restore(ctx context.Context) {
	_ = wait.Detached(ctx, frameTimeout, func(ctx context.Context) error {
		scrolled := w.main
		if w.pane != nil {
			scrolled = w.pane.doc
		}
		_ = page.RestorePane(ctx, scrolled)
		_ = page.Release(ctx, scrolled)
		return page.DrawSkipped(ctx, w.main, false)
	})
}

// captureSlices is capture for a part of a picture with an unrolled pane.
func (t *Tab) captureSlices(ctx context.Context, shot Shot, view framing, part Rect) (tile Tile, err error) {
	pane, geometry := view.pane, view.geometry
	scaled := func(length float64) int { return int(math.Round(length * view.scale)) }
	tile = Tile{Width: scaled(part.Width), Height: scaled(part.Height), Top: int(part.Y)}
	sheet, top := picture.NewSheet(tile.Width, tile.Height), part.Y-geometry.ScrollY
	for row := top; row < top+part.Height; {
		slice := pane.sliceAt(row)
		end := min(slice.end, slice.offset+geometry.Height) // The sheet cuts off what lies past the tile.
		if _, err := page.ScrollPane(ctx, pane.doc, slice.offset); err != nil {
			return tile, err
		}
		inView := Rect{X: part.X, Y: geometry.ScrollY + row - slice.offset, Width: part.Width, Height: end - row}
		taken, err := t.capture(ctx, shot, view, inView)
		if err != nil {
			return tile, err
		}
		left, right := 0, tile.Width
		if !slice.hasSides {
			left, right = scaled(pane.box.X), scaled(pane.box.X+pane.box.Width)
		}
		if err := sheet.Paste(taken.Data, scaled(row-top), left, right); err != nil {
			return tile, err
		}
		row = end
	}
	tile.Data, err = sheet.Encode(shot.Format, largestImage)
	return tile, err
}
