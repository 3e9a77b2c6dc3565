package source

import (
	"context"
	"net/url"
	"path"
)

// PlaceByMap is Place for a style sheet whose map has a known address.
func (r *Resolver) PlaceByMap(ctx context.Context, mapURL string, frame Frame) Place {
	return r.mapped(ctx, mapURL, frame, Served(frame, r.pageURL))
}

// Original returns the text of the file that a dev server made a module from, or "" if the module's map lacks it.
func (r *Resolver) Original(ctx context.Context, moduleURL string) string {
	script, err := r.browser.ScriptAt(ctx, Frame{URL: moduleURL, Line: 1, Column: 1})
	address, urlErr := url.Parse(moduleURL)
	if err != nil || urlErr != nil || script.MapURL == "" {
		return ""
	}
	parsed, err := r.sourceMap(ctx, mapKey{moduleURL, script.MapURL})
	if err != nil {
		return ""
	}
	return parsed.contentOf(path.Base(address.Path))
}

// contentOf returns the text of the source with a base name. The library lists no sources, so it looks through those
// that the lines lead to.
func (m *sourceMap) contentOf(name string) (content string) {
	defer func() { _ = recover() }() // As in place.
	const lookedAtLines = 200
	for line := 1; line <= lookedAtLines; line++ {
		if found, ok := m.lookUp(line, codeChars); ok {
			if address, err := url.Parse(found.source); err == nil && path.Base(address.Path) == name {
				return m.consumer.SourceContent(found.source)
			}
		}
	}
	return ""
}
