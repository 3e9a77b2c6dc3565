package source

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
)

// Script is a script that a page has run.
type Script struct {
	// MapURL is the address of its source map as the script gives it, or "".
	MapURL string
	// IsInline is true for a script that is a part of its page's HTML. It then starts after this many lines and columns.
	IsInline               bool
	StartLine, StartColumn int
}

// ErrTooLarge is Browser.Load's error for a file that is over the limit.
var ErrTooLarge = errors.New("the file is too large")

// Browser is where a Resolver gets scripts and maps from.
type Browser interface {
	// ScriptAt returns the script that a frame is in.
	ScriptAt(ctx context.Context, frame Frame) (Script, error)
	// Load fetches a file as the page would.
	Load(ctx context.Context, address string, withCookies bool, limit int) ([]byte, error)
}

// Resolver applies the source maps of one page. It loads a map only when a frame needs it. It may be used from any
// goroutine.
type Resolver struct {
	browser Browser
	pageURL string

	mu   sync.Mutex
	maps map[mapKey]loadedMap
	size int
}

type mapKey struct{ fileURL, mapURL string }

type loadedMap struct {
	parsed *sourceMap
	err    error
}

// NewResolver returns a Resolver for the page at an address.
func NewResolver(browser Browser, pageURL string) *Resolver {
	return &Resolver{browser: browser, pageURL: pageURL, maps: map[mapKey]loadedMap{}}
}

// Forget drops the maps that were loaded, since the files behind them have changed.
func (r *Resolver) Forget() {
	r.mu.Lock()
	defer r.mu.Unlock()
	clear(r.maps)
	r.size = 0
}

// Place returns the source of a frame in a script. If that fails, it returns the served place and says why.
func (r *Resolver) Place(ctx context.Context, frame Frame) Place {
	served := Served(frame, r.pageURL)
	script, err := r.browser.ScriptAt(ctx, frame)
	if err != nil {
		served.Unmapped = "no source map could be looked for"
		return served
	}
	if script.MapURL == "" {
		if !script.IsInline {
			served.Unmapped = "no source map"
		}
		return served
	}
	frame.Line -= script.StartLine
	if frame.Line == 1 {
		frame.Column -= script.StartColumn
	}
	return r.mapped(ctx, script.MapURL, frame, served)
}

// PlaceInText is Place for a style sheet or script whose text is known. One that names no map is its own source.
func (r *Resolver) PlaceInText(ctx context.Context, text string, frame Frame) Place {
	served := Served(frame, r.pageURL)
	if mapURL := MapURLIn(text); mapURL != "" {
		return r.mapped(ctx, mapURL, frame, served)
	}
	return served
}

// OwnPlace returns the place of the first frame that is in the app's own code.
func (r *Resolver) OwnPlace(ctx context.Context, frames []Frame) (Place, bool) {
	for _, frame := range frames {
		// A library's map is large, and would only lead to more of the library.
		if Served(frame, r.pageURL).IsLibrary {
			continue
		}
		if place := r.Place(ctx, frame); !place.IsLibrary {
			return place, true
		}
	}
	return Place{}, false
}

func (r *Resolver) mapped(ctx context.Context, mapURL string, frame Frame, served Place) Place {
	parsed, err := r.sourceMap(ctx, mapKey{frame.URL, mapURL})
	var place Place
	if err == nil {
		place, err = parsed.place(frame, r.pageURL)
	}
	if err != nil {
		served.Unmapped = err.Error()
		return served
	}
	return place
}

func (r *Resolver) sourceMap(ctx context.Context, key mapKey) (*sourceMap, error) {
	r.mu.Lock()
	known, isKnown := r.maps[key]
	r.mu.Unlock()
	if isKnown {
		return known.parsed, known.err
	}
	parsed, err := r.loadMap(ctx, key)
	if err != nil && ctx.Err() != nil {
		return nil, errors.New("its source map did not load in time")
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	size := len(key.mapURL)
	if parsed != nil {
		size += parsed.size
	}
	if r.size += size; r.size > largestMap {
		clear(r.maps)
		r.size = size
	}
	r.maps[key] = loadedMap{parsed, err}
	return parsed, err
}

func (r *Resolver) loadMap(ctx context.Context, key mapKey) (*sourceMap, error) {
	if strings.HasPrefix(key.mapURL, "data:") {
		content, err := dataOf(key.mapURL)
		if err != nil {
			return nil, errBroken
		}
		return parseMap(key.fileURL, content)
	}
	address, err := url.Parse(key.fileURL)
	if err == nil {
		address, err = address.Parse(key.mapURL)
	}
	if err != nil || (address.Scheme != "http" && address.Scheme != "https") {
		return nil, errors.New("its source map has no web address")
	}
	// Otherwise another site's frame could have any address of the page's site asked for, with the person's cookies.
	withCookies := isSameOrigin(address.String(), r.pageURL) && isSameOrigin(key.fileURL, r.pageURL)
	content, err := r.browser.Load(ctx, address.String(), withCookies, largestMap)
	if errors.Is(err, ErrTooLarge) {
		return nil, errHuge
	} else if err != nil {
		return nil, fmt.Errorf("its source map did not load: %w", err)
	}
	return parseMap(address.String(), content)
}

func dataOf(dataURL string) ([]byte, error) {
	kind, data, _ := strings.Cut(dataURL, ",")
	if strings.HasSuffix(kind, ";base64") {
		return base64.StdEncoding.DecodeString(data)
	}
	text, err := url.PathUnescape(data)
	return []byte(text), err
}
