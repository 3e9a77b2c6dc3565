// Package picture draws labels on screenshots and keeps them within a size limit.
package picture

import (
	"bytes"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"slices"

	"golang.org/x/image/draw"
	"golang.org/x/image/font"
	"golang.org/x/image/font/basicfont"
	"golang.org/x/image/math/fixed"
)

// Quality is the JPEG quality that qz uses. Small text is still sharp at it.
const Quality = 80

const markWidth = 6

var ink = image.NewUniform(color.RGBA{R: 200, G: 0, B: 90, A: 255})

// Label is a box to outline on a picture, with the text to draw next to it.
type Label struct {
	text string
	box  image.Rectangle
}

// NewLabel returns a label for a box, which is given in the picture's pixels.
func NewLabel(text string, x, y, width, height float64) Label {
	return Label{text, image.Rect(int(x), int(y), int(x+width+0.5), int(y+height+0.5))}
}

// NewMark returns a label that is a bold outline around a box, with no text.
func NewMark(x, y, width, height float64) Label {
	return NewLabel("", x-markWidth, y-markWidth, width+2*markWidth, height+2*markWidth)
}

// Finish draws the labels on a PNG or JPEG and tries to fit it into limit bytes. A picture that is too large becomes a
// JPEG of lower quality. It is never scaled, so that its coordinates stay valid.
func Finish(data []byte, labels []Label, limit int) (finished []byte, width, height int, err error) {
	size, format, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil || (len(labels) == 0 && len(data) <= limit) {
		return data, size.Width, size.Height, err
	}
	decoded, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, 0, 0, err
	}
	canvas := image.NewRGBA(decoded.Bounds())
	draw.Draw(canvas, canvas.Bounds(), decoded, image.Point{}, draw.Src)
	drawLabels(canvas, labels)
	finished, err = encode(canvas, format, limit)
	return finished, size.Width, size.Height, err
}

func encode(canvas image.Image, format string, limit int) (data []byte, err error) {
	var encoded bytes.Buffer
	if format == "png" {
		err = png.Encode(&encoded, canvas)
	}
	for quality := Quality; err == nil && (encoded.Len() == 0 || encoded.Len() > limit) && quality > 0; quality /= 2 {
		encoded.Reset()
		err = jpeg.Encode(&encoded, canvas, &jpeg.Options{Quality: quality})
	}
	return encoded.Bytes(), err
}

// Around crops a picture to a mark and its surroundings, so that it is readable in a small space. It returns a JPEG.
func Around(data []byte, mark Label, size image.Point) ([]byte, error) {
	whole, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	corner := mark.box.Min.Add(mark.box.Max).Sub(size).Div(2)
	corner.X = max(0, min(corner.X, whole.Bounds().Dx()-size.X))
	corner.Y = max(0, min(corner.Y, whole.Bounds().Dy()-size.Y))
	canvas := image.NewRGBA(image.Rectangle{corner, corner.Add(size)}.Union(mark.box).Intersect(whole.Bounds()))
	draw.Draw(canvas, canvas.Bounds(), whole, canvas.Bounds().Min, draw.Src)
	drawLabels(canvas, []Label{mark})
	var encoded bytes.Buffer
	err = jpeg.Encode(&encoded, canvas, &jpeg.Options{Quality: Quality})
	return encoded.Bytes(), err
}

func drawLabels(canvas *image.RGBA, labels []Label) {
	for _, label := range labels {
		box, width := label.box, 1
		if label.text == "" {
			width = markWidth
		}
		for _, edge := range []image.Rectangle{
			{box.Min, image.Pt(box.Max.X, box.Min.Y+width)}, {image.Pt(box.Min.X, box.Max.Y-width), box.Max},
			{box.Min, image.Pt(box.Min.X+width, box.Max.Y)}, {image.Pt(box.Max.X-width, box.Min.Y), box.Max},
		} {
			draw.Draw(canvas, edge, ink, image.Point{}, draw.Src)
		}
	}
	face := basicfont.Face7x13
	var taken []image.Rectangle
	for _, label := range labels {
		if label.text == "" {
			continue
		}
		tag := placeTag(label, image.Pt(len(label.text)*face.Advance+2, face.Height-1), canvas.Bounds(), labels, taken)
		taken = append(taken, tag)
		draw.Draw(canvas, tag, ink, image.Point{}, draw.Src)
		pen := font.Drawer{Dst: canvas, Src: image.White, Face: face, Dot: fixed.P(tag.Min.X+1, tag.Max.Y-2)}
		pen.DrawString(label.text)
	}
}

// placeTag returns where to draw a label's text: on the side of its box where it hides the least of other controls and
// tags.
func placeTag(
	label Label, size image.Point, bounds image.Rectangle, labels []Label, taken []image.Rectangle,
) image.Rectangle {
	box := label.box
	// A tag next to a wide field would be just as close to the neighbouring field, so it goes inside.
	if box.Dx() > 6*size.X && box.Dy() >= size.Y {
		corner := image.Pt(box.Min.X+box.Dx()*3/4, max(box.Min.Y, 0))
		if tag := (image.Rectangle{corner, corner.Add(size)}); tag.In(bounds) && !slices.ContainsFunc(taken, tag.Overlaps) {
			return tag
		}
	}
	var best image.Rectangle
	least := -1
	for _, corner := range []image.Point{
		{box.Min.X, box.Min.Y - size.Y}, // above
		{box.Max.X, box.Min.Y},          // right
		{box.Min.X, box.Max.Y},          // below
		{box.Min.X - size.X, box.Min.Y}, // left
		box.Min,                         // inside
	} {
		corner.X = max(0, min(corner.X, bounds.Max.X-size.X))
		corner.Y = max(0, min(corner.Y, bounds.Max.Y-size.Y))
		tag := image.Rectangle{corner, corner.Add(size)}
		hidden := 0
		for _, other := range labels {
			hidden += area(tag.Intersect(other.box))
		}
		for _, other := range taken {
			hidden += 4 * area(tag.Intersect(other))
		}
		if least < 0 || hidden < least {
			best, least = tag, hidden
		}
	}
	return best
}

func area(r image.Rectangle) int { return r.Dx() * r.Dy() }
