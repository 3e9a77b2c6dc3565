package browser

import (
	"context"
	"math"

	"qz/internal/browser/engine"
	"qz/internal/browser/page"
)

type (
	// Rect is a box in CSS pixels.
	Rect  = page.Rect
	point = page.Point
)

// transform maps one viewport into another. It holds where the origin lands, and how far one pixel to the right and
// one pixel down lead from there.
type transform struct{ origin, right, down point }

var identity = transform{right: point{X: 1}, down: point{Y: 1}}

func (m transform) apply(p point) point {
	return point{
		X: m.origin.X + p.X*m.right.X + p.Y*m.down.X,
		Y: m.origin.Y + p.X*m.right.Y + p.Y*m.down.Y,
	}
}

// invert undoes apply. If the frame has no area, it returns a point outside it.
func (m transform) invert(p point) point {
	x, y := p.X-m.origin.X, p.Y-m.origin.Y
	determinant := m.right.X*m.down.Y - m.right.Y*m.down.X
	if determinant == 0 {
		return point{X: -1, Y: -1}
	}
	return point{X: (x*m.down.Y - y*m.down.X) / determinant, Y: (y*m.right.X - x*m.right.Y) / determinant}
}

// then returns the transform that applies m first, and then outer.
func (m transform) then(outer transform) transform {
	origin := outer.apply(m.origin)
	right, down := outer.apply(m.apply(point{X: 1})), outer.apply(m.apply(point{Y: 1}))
	return transform{
		origin: origin,
		right:  point{X: right.X - origin.X, Y: right.Y - origin.Y},
		down:   point{X: down.X - origin.X, Y: down.Y - origin.Y},
	}
}

// bounds returns the smallest box around a mapped box.
func (m transform) bounds(r Rect) Rect {
	left, top, right, bottom := math.Inf(1), math.Inf(1), math.Inf(-1), math.Inf(-1)
	for _, x := range []float64{r.X, r.X + r.Width} {
		for _, y := range []float64{r.Y, r.Y + r.Height} {
			corner := m.apply(point{X: x, Y: y})
			left, right = min(left, corner.X), max(right, corner.X)
			top, bottom = min(top, corner.Y), max(bottom, corner.Y)
		}
	}
	return Rect{X: left, Y: top, Width: right - left, Height: bottom - top}
}

// toTab maps the document's viewport into the tab's. It uses the content quad of the frame's element, which accounts
// for borders, padding and CSS transforms.
func (d *document) toTab(ctx context.Context) (transform, error) {
	if d.parent == nil {
		return identity, nil
	}
	var box struct{ Model struct{ Content [8]float64 } }
	if err := d.parent.SendAbout(ctx, d.owner, "DOM.getBoxModel", engine.Params{}, &box); err != nil {
		return transform{}, err
	}
	size, err := page.ReadGeometry(ctx, d)
	if err != nil {
		return transform{}, err
	}
	quad, width, height := box.Model.Content, max(size.Width, 1), max(size.Height, 1)
	own := transform{
		origin: point{X: quad[0], Y: quad[1]},
		right:  point{X: (quad[2] - quad[0]) / width, Y: (quad[3] - quad[1]) / width},
		down:   point{X: (quad[6] - quad[0]) / height, Y: (quad[7] - quad[1]) / height},
	}
	// A quad is given in the viewport of the outermost frame that shares the parent's process.
	root := d.parent
	for root.parent != nil && root.parent.session == root.session {
		root = root.parent
	}
	outer, err := root.toTab(ctx)
	return own.then(outer), err
}
