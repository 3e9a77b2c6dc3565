package picture

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"image"
	"image/color"
	"slices"
	"strconv"

	"github.com/orisano/pixelmatch"
	"golang.org/x/image/draw"
)

const (
	// mostPixels is several times the largest screenshot. A small file can claim a size that would take all memory.
	mostPixels = 16_000_000
	// The thresholds are pixelmatch's, from 0 to 1. The fine one sees a step of about 5 in 255 shades of grey.
	fineThreshold  = 0.02
	noisyThreshold = 0.08
	// ringingThreshold is above the ripples that a JPEG has around a sharp edge.
	ringingThreshold = 0.15
	// JPEG noise is averaged out over this many pixels. A JPEG keeps less detail of colour than of brightness.
	brightnessBlur, colourBlur = 2, 8
	// cellSide is the side of the squares from which regions are built. Squares that touch are one region.
	cellSide = 16
	// NumberedRegions is how many regions get a number in the picture.
	NumberedRegions = 5
)

var differing = color.RGBA{R: 255, A: 255}

// Decoded is a PNG or JPEG that can be compared.
type Decoded struct {
	// Format is png or jpeg.
	Format string
	pixels *image.RGBA
	// table is a JPEG's first quantization table, which stands for its quality.
	table string
}

// Decode reads a PNG or JPEG. Its error completes a sentence about the file.
func Decode(data []byte) (*Decoded, error) {
	size, format, err := image.DecodeConfig(bytes.NewReader(data))
	if errors.Is(err, image.ErrFormat) || (err == nil && format != "png" && format != "jpeg") {
		return nil, errors.New("is not a PNG or JPEG picture")
	}
	if err == nil && size.Width*size.Height > mostPixels {
		return nil, fmt.Errorf("is %d×%d, over the %d million pixels that can be compared",
			size.Width, size.Height, mostPixels/1_000_000)
	}
	source, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("is a damaged picture (%w)", err)
	}
	decoded := &Decoded{Format: format, pixels: image.NewRGBA(source.Bounds())}
	draw.Draw(decoded.pixels, source.Bounds(), image.White, image.Point{}, draw.Src)
	draw.Draw(decoded.pixels, source.Bounds(), source, image.Point{}, draw.Over)
	if _, rest, found := bytes.Cut(data, []byte{0xFF, 0xDB}); found && format == "jpeg" && len(rest) > 67 {
		decoded.table = string(rest[3:67])
	}
	return decoded, nil
}

// Size returns the picture's width and height.
func (d *Decoded) Size() image.Point { return d.pixels.Rect.Size() }

// Difference is where two pictures differ. They are laid on each other at their top left corners.
type Difference struct {
	// Pixels counts those that differ, and Share is their part of the area that both pictures cover.
	Pixels int
	Share  float64
	// Regions are in order of their number of differing pixels, the most first.
	Regions []image.Rectangle
	// IsRough is true if the pictures were compressed differently, so that faint differences had to be ignored.
	IsRough bool

	later, mask *image.RGBA
}

// Compare finds the differences in the area that both pictures cover.
func Compare(earlier, later *Decoded) (*Difference, error) {
	shared := earlier.pixels.Rect.Intersect(later.pixels.Rect)
	found := &Difference{later: later.pixels, IsRough: earlier.table != later.table}
	// With one encoder, the same content gets the same noise. That does not hold in a block that an edge cuts.
	found.IsRough = found.IsRough || (later.Format == "jpeg" && earlier.Size() != later.Size())
	prepare, threshold := cropped, fineThreshold
	if found.IsRough {
		prepare, threshold = blurred, noisyThreshold
	}
	before, after := prepare(earlier.pixels, shared), prepare(later.pixels, shared)
	var err error
	if found.mask, err = maskOf(before, after, threshold); err != nil {
		return nil, err
	}
	if later.Format == "jpeg" && !found.IsRough {
		strong, err := maskOf(before, after, ringingThreshold)
		if err != nil {
			return nil, err
		}
		dropRinging(found.mask, strong)
	}
	eachDiffering(found.mask, func(int, int) { found.Pixels++ })
	found.Share = float64(found.Pixels) / float64(max(1, area(shared)))
	found.Regions = regionsOf(found.mask)
	return found, nil
}

// maskOf returns a picture that has the colour `differing` where two others differ.
func maskOf(before, after *image.RGBA, threshold float64) (*image.RGBA, error) {
	var mask image.Image = image.Transparent
	_, err := pixelmatch.MatchPixel(before, after, pixelmatch.Threshold(threshold), pixelmatch.IncludeAntiAlias,
		pixelmatch.Alpha(0), pixelmatch.DiffColor(differing), pixelmatch.WriteTo(&mask))
	return cropped(mask, before.Rect), err
}

// dropRinging clears the faint differences next to strong ones, except where they fill a cell as a new colour does.
func dropRinging(mask, strong *image.RGBA) {
	nearStrong, faint := map[image.Point]bool{}, cellsOf(mask)
	for cell := range cellsOf(strong) {
		for _, near := range neighbours(cell) {
			nearStrong[near] = true
		}
	}
	eachDiffering(mask, func(x, y int) {
		if cell := image.Pt(x, y).Div(cellSide); nearStrong[cell] && faint[cell].pixels < cellSide*cellSide*9/10 {
			mask.SetRGBA(x, y, strong.RGBAAt(x, y))
		}
	})
}

// neighbours returns a cell and the eight around it.
func neighbours(cell image.Point) (all []image.Point) {
	for at := range 9 {
		all = append(all, cell.Add(image.Pt(at%3-1, at/3-1)))
	}
	return all
}

func cropped(source image.Image, to image.Rectangle) *image.RGBA {
	part := image.NewRGBA(to)
	draw.Draw(part, to, source, image.Point{}, draw.Src)
	return part
}

func blurred(source image.Image, to image.Rectangle) *image.RGBA {
	smooth, colours := averaged(source, to, brightnessBlur), averaged(source, to, colourBlur)
	for at := 0; at < len(smooth.Pix); at += 4 {
		pixel, hue := smooth.Pix[at:], colours.Pix[at:]
		y, _, _ := color.RGBToYCbCr(pixel[0], pixel[1], pixel[2])
		_, cb, cr := color.RGBToYCbCr(hue[0], hue[1], hue[2])
		pixel[0], pixel[1], pixel[2] = color.YCbCrToRGB(y, cb, cr)
	}
	return smooth
}

func averaged(source image.Image, to image.Rectangle, width int) *image.RGBA {
	small := image.NewRGBA(image.Rect(0, 0, max(1, to.Dx()/width), max(1, to.Dy()/width)))
	draw.BiLinear.Scale(small, small.Rect, source, to, draw.Src, nil)
	smooth := image.NewRGBA(to)
	draw.NearestNeighbor.Scale(smooth, to, small, small.Rect, draw.Src, nil)
	return smooth
}

// patch is some differing pixels, and the box around them.
type patch struct {
	box    image.Rectangle
	pixels int
}

func (p patch) with(other patch) patch { return patch{p.box.Union(other.box), p.pixels + other.pixels} }

func eachDiffering(mask *image.RGBA, visit func(x, y int)) {
	for y := range mask.Rect.Dy() {
		for x := range mask.Rect.Dx() {
			if mask.RGBAAt(x, y) == differing {
				visit(x, y)
			}
		}
	}
}

func cellsOf(mask *image.RGBA) map[image.Point]patch {
	cells := map[image.Point]patch{}
	eachDiffering(mask, func(x, y int) {
		cell := image.Pt(x/cellSide, y/cellSide)
		cells[cell] = cells[cell].with(patch{image.Rect(x, y, x+1, y+1), 1})
	})
	return cells
}

func regionsOf(mask *image.RGBA) []image.Rectangle {
	cells := cellsOf(mask)
	var patches []patch
	for start := range cells {
		var joined patch
		for next := []image.Point{start}; len(next) > 0; next = next[1:] {
			if cell, isLeft := cells[next[0]]; isLeft {
				joined = joined.with(cell)
				delete(cells, next[0])
				next = append(next, neighbours(next[0])...)
			}
		}
		patches = append(patches, joined)
	}
	slices.SortFunc(patches, func(a, b patch) int {
		return cmp.Or(b.pixels-a.pixels, a.box.Min.Y-b.box.Min.Y, a.box.Min.X-b.box.Min.X)
	})
	regions := make([]image.Rectangle, len(patches))
	for at, each := range patches {
		regions[at] = each.box
	}
	return regions
}

// Picture returns the later picture, faded, with the differing pixels tinted red and the first regions numbered. It is
// a PNG if that fits into limit bytes.
func (d *Difference) Picture(limit int) ([]byte, error) {
	canvas := cropped(d.later, d.later.Rect)
	draw.Draw(canvas, canvas.Rect, image.NewUniform(color.NRGBA{255, 255, 255, 150}), image.Point{}, draw.Over)
	eachDiffering(d.mask, func(x, y int) {
		now := d.later.RGBAAt(x, y)
		canvas.SetRGBA(x, y, color.RGBA{R: 150 + now.R/5*2, G: now.G / 2, B: now.B / 2, A: 255})
	})
	var labels []Label
	for at, region := range d.Regions[:min(len(d.Regions), NumberedRegions)] {
		labels = append(labels, Label{strconv.Itoa(at + 1), region.Inset(-3)})
	}
	drawLabels(canvas, labels)
	return encode(canvas, "png", limit)
}
