package browser

import (
	"context"
	"math"
)

type point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// Rect is a box in CSS pixels.
type Rect struct {
	X      float64 `json:"x"`
	Y      float64 `json:"y"`
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
}

func (r Rect) centre() point { return point{r.X + r.Width/2, r.Y + r.Height/2} }

type geometry struct {
	Width, Height         float64
	ScrollX, ScrollY      float64
	PageWidth, PageHeight float64
	PixelRatio            float64
}

// transform maps a frame's viewport into another: an origin and where one pixel right and down lead.
type transform struct{ origin, right, down point }

var identity = transform{right: point{1, 0}, down: point{0, 1}}

func (m transform) apply(p point) point {
	return point{m.origin.X + p.X*m.right.X + p.Y*m.down.X, m.origin.Y + p.X*m.right.Y + p.Y*m.down.Y}
}

func (m transform) invert(p point) point {
	x, y := p.X-m.origin.X, p.Y-m.origin.Y
	determinant := m.right.X*m.down.Y - m.right.Y*m.down.X
	if determinant == 0 {
		return point{-1, -1}
	}
	return point{(x*m.down.Y - y*m.down.X) / determinant, (y*m.right.X - x*m.right.Y) / determinant}
}

// then is m followed by outer.
func (m transform) then(outer transform) transform {
	origin := outer.apply(m.origin)
	right, down := outer.apply(m.apply(point{1, 0})), outer.apply(m.apply(point{0, 1}))
	return transform{origin, point{right.X - origin.X, right.Y - origin.Y}, point{down.X - origin.X, down.Y - origin.Y}}
}

// bounds is the smallest box around a mapped one.
func (m transform) bounds(r Rect) Rect {
	left, top, right, bottom := math.Inf(1), math.Inf(1), math.Inf(-1), math.Inf(-1)
	for _, corner := range []point{{r.X, r.Y}, {r.X + r.Width, r.Y}, {r.X, r.Y + r.Height}, {r.X + r.Width, r.Y + r.Height}} {
		p := m.apply(corner)
		left, top, right, bottom = min(left, p.X), min(top, p.Y), max(right, p.X), max(bottom, p.Y)
	}
	return Rect{left, top, right - left, bottom - top}
}

// toTab maps the document's viewport into the tab's. It goes through the content quad of the
// frame's element, which accounts for borders, padding and CSS transforms.
func (d *document) toTab(ctx context.Context) (transform, error) {
	if d.parent == nil {
		return identity, nil
	}
	var box struct{ Model struct{ Content [8]float64 } }
	if err := d.parent.withNode(ctx, d.owner, "DOM.getBoxModel", params{}, &box); err != nil {
		return transform{}, err
	}
	size, err := ask[geometry](ctx, d, "geometry", nil)
	if err != nil {
		return transform{}, err
	}
	quad, width, height := box.Model.Content, max(size.Width, 1), max(size.Height, 1)
	own := transform{
		origin: point{quad[0], quad[1]},
		right:  point{(quad[2] - quad[0]) / width, (quad[3] - quad[1]) / width},
		down:   point{(quad[6] - quad[0]) / height, (quad[7] - quad[1]) / height},
	}
	// A quad is given in the viewport of the outermost frame that shares the parent's process.
	root := d.parent
	for root.parent != nil && root.parent.cdp == root.cdp {
		root = root.parent
	}
	outer, err := root.toTab(ctx)
	return own.then(outer), err
}
