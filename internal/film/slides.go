package film

import (
	"bytes"
	"cmp"
	"context"
	"image"
	"image/color"
	"image/gif"
	_ "image/jpeg" // A journal's pictures are JPEG or PNG.
	_ "image/png"
	"io"
	"maps"
	"slices"
	"time"

	"golang.org/x/image/draw"
)

const (
	// MostSlides is how many pictures a slide show may have.
	MostSlides = 40
	// SlideTime is how long each one stays.
	SlideTime = 1500 * time.Millisecond

	slideWidth, slideHeight = 1280, 800
)

// WriteSlides writes pictures as a GIF that shows one after another. They are fitted into one size.
func WriteSlides(ctx context.Context, out io.Writer, pictures [][]byte) error {
	var show gif.GIF
	for _, picture := range pictures {
		decoded, _, err := image.Decode(bytes.NewReader(picture))
		if err = cmp.Or(ctx.Err(), err); err != nil {
			return err
		}
		show.Image = append(show.Image, withPalette(fitted(decoded)))
		show.Delay = append(show.Delay, int(SlideTime/(10*time.Millisecond)))
	}
	return gif.EncodeAll(out, &show)
}

// fitted centres a picture on a slide, and shrinks it if it is larger.
func fitted(picture image.Image) *image.RGBA {
	slide := image.NewRGBA(image.Rect(0, 0, slideWidth, slideHeight))
	size := picture.Bounds().Size()
	scale := min(1, slideWidth/float64(size.X), slideHeight/float64(size.Y))
	shown := image.Pt(int(float64(size.X)*scale), int(float64(size.Y)*scale))
	place := image.Rectangle{Max: shown}.Add(slide.Rect.Max.Sub(shown).Div(2))
	if scale == 1 {
		draw.Draw(slide, place, picture, picture.Bounds().Min, draw.Src)
	} else {
		draw.BiLinear.Scale(slide, place, picture, picture.Bounds(), draw.Src, nil)
	}
	return slide
}

// withPalette reduces a slide to its commonest colours. A fixed palette would lose a page's light greys.
func withPalette(slide *image.RGBA) *image.Paletted {
	// Colours that differ only in their lowest bits count as one, and the first of them stands for all.
	groupAt := func(at int) int {
		return int(slide.Pix[at]>>3)<<10 | int(slide.Pix[at+1]>>3)<<5 | int(slide.Pix[at+2]>>3)
	}
	counts, colours := make([]int, 1<<15), map[int]color.RGBA{}
	for at := 0; at < len(slide.Pix); at += 4 {
		group := groupAt(at)
		if counts[group]++; counts[group] == 1 {
			colours[group] = color.RGBA{slide.Pix[at], slide.Pix[at+1], slide.Pix[at+2], 0xff}
		}
	}
	groups := slices.SortedFunc(maps.Keys(colours), func(a, b int) int { return cmp.Or(counts[b]-counts[a], a-b) })
	var palette color.Palette
	for _, group := range groups[:min(len(groups), 256)] {
		palette = append(palette, colours[group])
	}
	nearest := make([]uint8, len(counts))
	for group, colour := range colours {
		nearest[group] = uint8(palette.Index(colour))
	}
	reduced := image.NewPaletted(slide.Rect, palette)
	for at := range reduced.Pix {
		reduced.Pix[at] = nearest[groupAt(4*at)]
	}
	return reduced
}
