package picture

import (
	"bytes"
	"image"
	"image/color"

	"golang.org/x/image/draw"
)

// Sheet is a picture that is put together from slices, one below another.
type Sheet struct {
	canvas *image.RGBA
}

// NewSheet returns a white sheet.
func NewSheet(width, height int) Sheet {
	canvas := image.NewRGBA(image.Rect(0, 0, width, height))
	draw.Draw(canvas, canvas.Bounds(), image.White, image.Point{}, draw.Src)
	return Sheet{canvas}
}

// Paste draws a slice at a height. It keeps only the columns from left to right, and fills each side with the colour
// that the slice has at its bottom there, so that a sidebar is not repeated.
func (s Sheet) Paste(data []byte, top, left, right int) error {
	slice, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return err
	}
	area := slice.Bounds().Add(image.Pt(0, top))
	draw.Draw(s.canvas, area, slice, image.Point{}, draw.Src)
	leftSide, rightSide := area, area
	leftSide.Max.X, rightSide.Min.X = left, right
	for _, side := range []image.Rectangle{leftSide, rightSide} {
		colour := commonestColour(slice, slice.Bounds().Max.Y-1, side.Min.X, side.Max.X)
		draw.Draw(s.canvas, side, image.NewUniform(colour), image.Point{}, draw.Src)
	}
	return nil
}

func commonestColour(picture image.Image, row, from, to int) color.Color {
	var commonest color.Color = color.White
	counts := map[color.Color]int{}
	for x := from; x < to; x++ {
		colour := picture.At(x, row)
		if counts[colour]++; counts[colour] > counts[commonest] {
			commonest = colour
		}
	}
	return commonest
}

// Encode returns the sheet as a "png" or a "jpeg", and tries to fit it into limit bytes as Finish does.
func (s Sheet) Encode(format string, limit int) ([]byte, error) {
	return encode(s.canvas, format, limit)
}
