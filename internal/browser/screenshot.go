package browser

import (
	"context"
	"math"
	"time"

	"qz/internal/browser/render/picture"
	"qz/internal/fault"
	"qz/internal/words"
)

const (
	longestSide   = 2000
	largestImage  = 2 << 20
	tileHeight    = 1600
	tilesInACall  = 3
	capturePeriod = 10 * time.Second
	// stillLimit bounds the wait for animations and images before a picture is taken.
	stillLimit = 1500 * time.Millisecond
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

// shotFrame places the last screenshot's first tile, and those under it, on the page.
type shotFrame struct {
	region   Rect
	scale    float64
	scroll   point
	document int
}

func (t *Tab) shotPoint(pixel [2]float64) (point, error) {
	shot := t.shot
	if shot == nil || shot.document != t.navState().documents {
		return point{}, fault.New(fault.InvalidArguments, "x and y are pixels of the last screenshot, and this page has had none.").
			Advise("Take a screenshot first, or use a query.")
	}
	width, height := shot.region.Width*shot.scale, shot.region.Height*shot.scale
	if pixel[0] >= width || pixel[1] >= height {
		return point{}, fault.New(fault.InvalidArguments, "%.0f,%.0f is outside the last screenshot, which is %.0f×%.0f.", pixel[0], pixel[1], width, height)
	}
	return point{shot.region.X + pixel[0]/shot.scale, shot.region.Y + pixel[1]/shot.scale}, nil
}

// Screenshot returns up to three tiles, and how many there are in all.
func (t *Tab) Screenshot(ctx context.Context, shot Shot) (tiles []Tile, total int, err error) {
	ctx, done := t.begin(ctx)
	defer done()
	err = t.steadily(ctx, func() error {
		if top, err := t.top(ctx); err == nil && shot.FullPage {
			defer tell(ctx, top, "drawSkipped", params{"on": false}) //nolint:errcheck // Left on, it only costs the page some speed.
			if err := tell(ctx, top, "drawSkipped", params{"on": true}); err != nil {
				return err
			}
		}
		region, page, err := t.frameShot(ctx, shot)
		if err != nil {
			return err
		}
		scale, height := min(1, longestSide/region.Width), float64(tileHeight)
		if shot.Target == "" && !shot.FullPage {
			scale, height = min(scale, longestSide/region.Height), region.Height
		}
		height = math.Floor(min(region.Height, height/min(scale, 1)))
		if total = int(math.Ceil(region.Height / height)); shot.Offset >= total {
			return fault.New(fault.InvalidArguments, "offset is %d, but the picture has only %s.", shot.Offset, words.Count(total, "tile"))
		}
		tiles = nil
		frame := shotFrame{region: region, scale: scale, scroll: point{page.ScrollX, page.ScrollY}, document: t.navState().documents}
		frame.region.Y, frame.region.Height = region.Y+float64(shot.Offset)*height, 0
		for number := shot.Offset; number < min(total, shot.Offset+tilesInACall); number++ {
			part := Rect{region.X, region.Y + float64(number)*height, region.Width, min(height, region.Height-float64(number)*height)}
			tile, err := t.capture(ctx, shot, page, part, scale)
			if err != nil {
				return err
			}
			tiles, frame.region.Height = append(tiles, tile), frame.region.Height+part.Height
		}
		t.shot = &frame
		return nil
	})
	return tiles, total, err
}

// frameShot waits for a settled frame and returns the part of the page to show.
func (t *Tab) frameShot(ctx context.Context, shot Shot) (Rect, geometry, error) {
	var element *Element
	top, err := t.top(ctx)
	if err == nil && shot.Target != "" {
		if element, err = t.only(ctx, shot.Target); err == nil {
			_, err = element.reveal(ctx, "nearest")
		}
	}
	var page geometry
	if err == nil {
		wait := time.Until(limitWithin(ctx, stillLimit))
		_, err = top.run(ctx, command{Name: "awaitStill", Argument: params{"ms": wait.Milliseconds()}, waits: wait}, &page)
	}
	region := Rect{page.ScrollX, page.ScrollY, page.Width, page.Height}
	if err == nil && element != nil {
		var box Rect
		box, err = element.reveal(ctx, "nearest")
		left, upper := max(0, math.Floor(box.X+page.ScrollX)), max(0, math.Floor(box.Y+page.ScrollY))
		region = Rect{left, upper, math.Ceil(box.X + page.ScrollX + box.Width - left), math.Ceil(box.Y + page.ScrollY + box.Height - upper)}
	} else if shot.FullPage {
		region = Rect{0, 0, page.PageWidth, page.PageHeight}
	}
	region.Width, region.Height = max(region.Width, 1), max(region.Height, 1)
	return region, page, err
}

func (t *Tab) capture(ctx context.Context, shot Shot, page geometry, part Rect, scale float64) (Tile, error) {
	arguments := params{"format": shot.Format, "optimizeForSpeed": shot.Format == "jpeg"}
	if shot.Format == "jpeg" {
		arguments["quality"] = picture.Quality
	}
	viewport := Rect{page.ScrollX, page.ScrollY, page.Width, page.Height}
	if part != viewport || scale != page.PixelRatio {
		arguments["clip"] = params{"x": part.X, "y": part.Y, "width": part.Width, "height": part.Height, "scale": scale / page.PixelRatio}
		arguments["captureBeyondViewport"] = part.X < viewport.X || part.Y < viewport.Y ||
			part.X+part.Width > viewport.X+viewport.Width || part.Y+part.Height > viewport.Y+viewport.Height
	}
	var reply struct{ Data []byte }
	err := t.withSecretsCovered(ctx, func() error {
		return t.attend(ctx, capturePeriod, func(ctx context.Context) error {
			return t.cdp.send(ctx, "Page.captureScreenshot", arguments, &reply)
		})
	})
	var labels []picture.Label
	if err == nil && shot.Labels {
		labels, err = t.labelsIn(ctx, page, part, scale)
	}
	if err != nil {
		return Tile{}, err
	}
	tile := Tile{Top: int(part.Y)}
	tile.Data, tile.Width, tile.Height, err = picture.Finish(reply.Data, labels, largestImage)
	return tile, err
}

// labelsIn lists the controls in a part of the page. They are drawn on the picture, never on the page.
func (t *Tab) labelsIn(ctx context.Context, page geometry, part Rect, scale float64) ([]picture.Label, error) {
	type box struct {
		Token string
		Rect  Rect
	}
	top := part.Y - page.ScrollY
	answer, err := surveyPage[[]box](ctx, t, "controlBoxes", params{"top": top, "bottom": top + part.Height})
	if err != nil {
		return nil, err
	}
	var labels []picture.Label
	for _, each := range answer.all() {
		mapping, err := each.doc.toTab(ctx)
		if err != nil {
			continue // A frame that has just gone has nothing in the picture to label.
		}
		for _, control := range each.value {
			at := mapping.bounds(control.Rect)
			x, y := at.X+page.ScrollX-part.X, at.Y-top
			if x+at.Width > 0 && y+at.Height > 0 && x < part.Width && y < part.Height {
				labels = append(labels, picture.NewLabel(t.mint(control.Token), x*scale, y*scale, at.Width*scale, at.Height*scale))
			}
		}
	}
	return labels, nil
}

// Export returns the page as a "pdf" or an "mhtml" file.
func (t *Tab) Export(ctx context.Context, format string) (content []byte, err error) {
	ctx, done := t.begin(ctx)
	defer done()
	err = t.steadily(ctx, func() error {
		// A frozen page is found out here, before the long wait that a large file is allowed.
		if _, _, err := t.facts(ctx); err != nil {
			return err
		}
		if err := t.vetExport(ctx, format); err != nil {
			return err
		}
		if format == "pdf" {
			var reply struct{ Data []byte }
			err := t.cdp.send(ctx, "Page.printToPDF", params{"printBackground": true, "preferCSSPageSize": true}, &reply)
			content = reply.Data
			return err
		}
		var reply struct{ Data string }
		err := t.cdp.send(ctx, "Page.captureSnapshot", params{"format": "mhtml"}, &reply)
		content = []byte(reply.Data)
		return err
	})
	return content, err
}
