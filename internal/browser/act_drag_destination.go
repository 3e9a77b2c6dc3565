package browser

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"qz/internal/fault"
)

const pixelPattern = `(\d+(?:\.\d+)?)\s*,\s*(\d+(?:\.\d+)?)`

var (
	pixelSyntax = regexp.MustCompile(pixelPattern)
	pathSyntax  = regexp.MustCompile(`^\s*` + pixelPattern + `([\s;]+` + pixelPattern + `)*\s*$`)
)

// destination is where a drag ends: at an element, or at the end of a path through pixels of the last screenshot.
type destination struct {
	name    string
	element *Element
	// place is "before" or "after" the element, or empty.
	place string
	path  [][2]float64
}

// phrase names the destination after its place, or else after the given preposition.
func (d destination) phrase(preposition string) string {
	return cmp.Or(d.place, preposition) + " " + d.name
}

// destinationOf finds out before anything is sent if a destination cannot be reached.
func (r *run) destinationOf(ctx context.Context, step Step) (destination, error) {
	if step.To == "" || pathSyntax.MatchString(step.To) {
		return r.pathDestination(step)
	}
	element, err := r.destinationElement(ctx, step.To)
	if err != nil {
		return destination{}, err
	}
	if element.hidden {
		return destination{}, fault.New(fault.ElementNotReady, "%s is hidden.", element.mention)
	}
	query := r.tab.durableQuery(ctx, element, Query{Target: step.To}, "destination")
	used := Resolved{Element: element, Step: r.step, Use: "destination", Query: query}
	r.receipt.Resolved = append(r.receipt.Resolved, used)
	return destination{name: element.mention, element: element, place: step.Place}, nil
}

func (r *run) pathDestination(step Step) (destination, error) {
	if step.Place != "" {
		return destination{}, fault.New(fault.InvalidArguments, "place needs an element as to, and not a point.")
	}
	var path [][2]float64
	if step.To == "" {
		path = append(path, *step.At)
	}
	for _, parts := range pixelSyntax.FindAllStringSubmatch(step.To, -1) {
		x, _ := strconv.ParseFloat(parts[1], 64)
		y, _ := strconv.ParseFloat(parts[2], 64)
		path = append(path, [2]float64{x, y})
	}
	for _, pixel := range path {
		if _, err := r.tab.pointOfPixel(pixel); err != nil {
			return destination{}, err
		}
	}
	end := path[len(path)-1]
	return destination{name: fmt.Sprintf("%.0f,%.0f", end[0], end[1]), path: path}, nil
}

// destinationElement takes words that select nothing as CSS, such as a column's title, for a text to look for.
func (r *run) destinationElement(ctx context.Context, to string) (*Element, error) {
	if !isHandle(to) && !strings.HasPrefix(to, "css:") {
		if asCSS, err := r.tab.search(ctx, Query{Target: to}, searching{limit: 1}); err != nil || asCSS.Total == 0 {
			if titled, _, err := r.tab.findOne(ctx, Query{Text: to}, searching{}); err == nil {
				return titled, nil
			}
		}
	}
	return r.tab.awaitTarget(ctx, to)
}
