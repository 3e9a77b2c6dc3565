package browser

import (
	"context"
	"math"
	"time"

	"qz/internal/browser/engine"
	"qz/internal/browser/page"
	"qz/internal/browser/render/picture"
	"qz/internal/fault"
	"qz/internal/passwords"
	"qz/internal/words"
)

const (
	longestSide  = 2000
	largestImage = 2 << 20
	tileHeight   = 1600
	tilesInACall = 3
	// captureTime is how long the browser may take for a picture before the usual timeout for a frozen page begins.
	captureTime = 10 * time.Second
	// stillTimeout bounds the wait for animations and images before a picture is taken.
	stillTimeout = 1500 * time.Millisecond
)

// Shot asks for a picture of the viewport, of a target, or of the whole page.
type Shot struct {
	Target           string
	FullPage, Labels bool
	// Format is jpeg or png.
	Format string
	// Offset counts the tiles to skip.
	Offset int
}

// Tile is one picture of a shot.
type Tile struct {
	Data          []byte
	Width, Height int
	// Top is where on the page it begins, in CSS pixels.
	Top int
}

// framing is how the page stands while its picture is taken. pane may be nil.
type framing struct {
	geometry page.Geometry
	scale    float64
	pane     *unrolledPane
}

// shotPlace says which region of the page the tiles of the last screenshot show, taken together.
type shotPlace struct {
	region   Rect
	scale    float64
	scroll   point
	document int
	pane     *unrolledPane
	// isViewport is true for a picture of just what was in view.
	isViewport bool
	// scrolledByWheel is true once the wheel, turned at one of its pixels, has scrolled the page.
	scrolledByWheel bool
}

// pointOfPixel returns the point of the page that a pixel of the last screenshot shows.
func (t *Tab) pointOfPixel(pixel [2]float64) (point, error) {
	shot := t.lastShot
	if shot == nil || shot.document != t.navState().documents {
		const message = "x and y are pixels of the last screenshot, and this page has had none."
		return point{}, fault.New(fault.InvalidArguments, message).Advise("Take a screenshot first, or use a query.")
	}
	width, height := shot.region.Width*shot.scale, shot.region.Height*shot.scale
	if pixel[0] >= width || pixel[1] >= height {
		return point{}, fault.New(fault.InvalidArguments,
			"%.0f,%.0f is outside the last screenshot, which is %.0f×%.0f.", pixel[0], pixel[1], width, height)
	}
	return point{X: shot.region.X + pixel[0]/shot.scale, Y: shot.region.Y + pixel[1]/shot.scale}, nil
}

// Screenshot returns up to three tiles, and how many there are in all.
func (t *Tab) Screenshot(ctx context.Context, shot Shot) (tiles []Tile, total int, err error) {
	ctx, done := t.begin(ctx)
	defer done()
	err = t.acrossNavigations(ctx, func() error {
		main, err := t.mainDocument(ctx)
		if err != nil {
			return err
		}
		whole := wholePage{main: main}
		if shot.FullPage && shot.Target == "" {
			defer whole.restore(ctx)
			if err := whole.prepare(ctx, shot.Offset); err != nil {
				return err
			}
		}
		region, geometry, err := t.regionOf(ctx, main, shot)
		if err != nil {
			return err
		}
		if whole.pane != nil {
			region = geometry.Viewport()
			region.Height += whole.pane.extra
		}
		tiles, total, err = t.captureTiles(ctx, shot, framing{geometry: geometry, pane: whole.pane}, region)
		return err
	})
	return tiles, total, err
}

// regionOf waits for the page to be still, and returns the part of it to show.
func (t *Tab) regionOf(ctx context.Context, main *document, shot Shot) (region Rect, g page.Geometry, err error) {
	var element *Element
	if shot.Target != "" {
		if element, err = t.awaitTarget(ctx, shot.Target); err != nil {
			return region, g, err
		}
		if _, err = element.reveal(ctx, false); err != nil {
			return region, g, err
		}
	}
	g, err = page.AwaitStill(ctx, main, page.StillRequest{Limit: page.MillisecondsUntil(endOfWait(ctx, stillTimeout))})
	region = g.Viewport()
	if err == nil && element != nil {
		var box Rect
		box, err = element.reveal(ctx, false)
		x, y := box.X+g.ScrollX, box.Y+g.ScrollY
		left, top := max(0, math.Floor(x)), max(0, math.Floor(y))
		region = Rect{X: left, Y: top, Width: math.Ceil(x + box.Width - left), Height: math.Ceil(y + box.Height - top)}
	} else if shot.FullPage {
		region = Rect{Width: g.PageWidth, Height: g.PageHeight}
	}
	region.Width, region.Height = max(region.Width, 1), max(region.Height, 1)
	return region, g, err
}

func (t *Tab) captureTiles(
	ctx context.Context, shot Shot, view framing, region Rect,
) (tiles []Tile, total int, err error) {
	scale, height := min(1, longestSide/region.Width), float64(tileHeight)
	// The viewport is always one tile.
	if shot.Target == "" && !shot.FullPage {
		scale, height = min(scale, longestSide/region.Height), region.Height
	}
	height = math.Floor(min(region.Height, height/scale))
	total = int(math.Ceil(region.Height / height))
	if shot.Offset >= total {
		return nil, total, fault.New(fault.InvalidArguments,
			"offset is %d, but the picture has only %s.", shot.Offset, words.Count(total, "tile"))
	}
	place := &shotPlace{
		region:     Rect{X: region.X, Y: region.Y + float64(shot.Offset)*height, Width: region.Width},
		scale:      scale,
		scroll:     point{X: view.geometry.ScrollX, Y: view.geometry.ScrollY},
		pane:       view.pane,
		document:   t.navState().documents,
		isViewport: shot.Target == "" && !shot.FullPage,
	}
	view.scale = scale
	capture := t.capture
	if view.pane != nil {
		capture = t.captureSlices
	}
	for number := shot.Offset; number < min(total, shot.Offset+tilesInACall); number++ {
		above := float64(number) * height
		part := Rect{X: region.X, Y: region.Y + above, Width: region.Width, Height: min(height, region.Height-above)}
		tile, err := capture(ctx, shot, view, part)
		if err != nil {
			return nil, total, err
		}
		tiles = append(tiles, tile)
		place.region.Height += part.Height
	}
	t.lastShot = place
	return tiles, total, nil
}

func (t *Tab) capture(ctx context.Context, shot Shot, view framing, part Rect) (Tile, error) {
	geometry, scale := view.geometry, view.scale
	params := engine.Params{"format": shot.Format, "optimizeForSpeed": shot.Format == "jpeg"}
	if shot.Format == "jpeg" {
		params["quality"] = picture.Quality
	}
	if viewport := geometry.Viewport(); part != viewport || scale != geometry.PixelRatio {
		params["clip"] = engine.Params{
			"x": part.X, "y": part.Y, "width": part.Width, "height": part.Height, "scale": scale / geometry.PixelRatio,
		}
		params["captureBeyondViewport"] = part.X < viewport.X || part.Y < viewport.Y ||
			part.X+part.Width > viewport.X+viewport.Width || part.Y+part.Height > viewport.Y+viewport.Height
	}
	var reply struct{ Data []byte }
	err := t.withSecretsCovered(ctx, func() error {
		return t.unlessFrozen(ctx, captureTime, func(ctx context.Context) error {
			return t.session.Send(ctx, "Page.captureScreenshot", params, &reply)
		})
	})
	var labels []picture.Label
	if err == nil && shot.Labels {
		labels, err = t.labelsIn(ctx, geometry, part, scale)
	}
	if err != nil {
		return Tile{}, err
	}
	tile := Tile{Top: int(part.Y)}
	tile.Data, tile.Width, tile.Height, err = picture.Finish(reply.Data, labels, largestImage)
	return tile, err
}

// labelsIn lists the controls in a part of the page. Their labels are drawn on the picture, and never on the page.
func (t *Tab) labelsIn(ctx context.Context, geometry page.Geometry, part Rect, scale float64) ([]picture.Label, error) {
	top := part.Y - geometry.ScrollY
	answer, err := surveyTab(ctx, t, page.ControlBoxes, page.Band{Top: top, Bottom: top + part.Height})
	if err != nil {
		return nil, err
	}
	var labels []picture.Label
	for _, each := range answer.all() {
		mapping, err := each.doc.toTab(ctx)
		if err != nil {
			continue // A frame that has just gone has nothing in the picture to label.
		}
		for _, control := range each.reply {
			box := mapping.bounds(control.Rect)
			x, y := box.X+geometry.ScrollX-part.X, box.Y-top
			if x+box.Width > 0 && y+box.Height > 0 && x < part.Width && y < part.Height {
				handle := t.withHandles(control.Token)
				labels = append(labels, picture.NewLabel(handle, x*scale, y*scale, box.Width*scale, box.Height*scale))
			}
		}
	}
	return labels, nil
}

// Export returns the page as a "pdf" or an "mhtml" file.
func (t *Tab) Export(ctx context.Context, format string) (content []byte, err error) {
	ctx, done := t.begin(ctx)
	defer done()
	err = t.acrossNavigations(ctx, func() error {
		// A frozen page is found out here, before the long wait that a large file is allowed.
		if _, _, err := t.viewFromPage(ctx); err != nil {
			return err
		}
		if err := t.checkExportForSecrets(ctx, format); err != nil {
			return err
		}
		if format == "pdf" {
			var reply struct{ Data []byte }
			params := engine.Params{"printBackground": true, "preferCSSPageSize": true}
			err := t.session.Send(ctx, "Page.printToPDF", params, &reply)
			content = reply.Data
			return err
		}
		var reply struct{ Data string }
		err := t.session.Send(ctx, "Page.captureSnapshot", engine.Params{"format": "mhtml"}, &reply)
		content = []byte(reply.Data)
		return err
	})
	// Both kinds of file have the page's relative links in full, and so with any password of its own URL.
	passwords.OverwriteInFile(content)
	return content, err
}
