package browser

import (
	"cmp"
	"context"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"qz/internal/browser/cascade"
	"qz/internal/browser/engine"
	"qz/internal/browser/source"
	"qz/internal/files/charset"
)

const (
	sourceChars        = 160
	largestWrittenFile = 1 << 20
	mostWrittenSheets  = 60
)

var (
	sheetExtensions     = strings.Fields(".css .scss .less .pcss .postcss")
	componentExtensions = strings.Fields(".vue .svelte .astro")
)

type projectFilesKey struct{}

// WithProjectFiles lets a call look up a style rule's line in the developer's own file, where a dev server gives no
// source map. `readable` returns the real path of a file that may be read.
func WithProjectFiles(ctx context.Context, readable func(path string) (string, error)) context.Context {
	return context.WithValue(ctx, projectFilesKey{}, readable)
}

// readProjectFile returns "" for a file that the call may not read. The page names the file, so nothing of its text
// may be shown.
func readProjectFile(ctx context.Context, name string) string {
	readable, _ := ctx.Value(projectFilesKey{}).(func(string) (string, error))
	if readable == nil || !slices.Contains(slices.Concat(sheetExtensions, componentExtensions), path.Ext(name)) {
		return ""
	}
	found, err := readable(name)
	if err != nil {
		return ""
	}
	file, err := os.Open(found)
	if err != nil {
		return ""
	}
	defer file.Close()
	// A file that cannot be read or decoded gives no line.
	content, _ := io.ReadAll(io.LimitReader(file, largestWrittenFile))
	text, _, _ := charset.Decode(content)
	return string(text)
}

// sourceOf says where a declaration is written.
func (r *ruleReader) sourceOf(ctx context.Context, styles *engine.StyleSession, declared *cascade.Declaration) string {
	if declared.Origin != cascade.StyleSheet {
		return string(declared.Origin)
	}
	// The browser names no sheet for a rule that it cannot find in the sheet's text.
	if declared.Sheet == "" {
		return "added by a script, or its file was edited since the page loaded"
	}
	t, sheet := r.tab, styles.Sheet(declared.Sheet)
	pageURL := t.Info().URL
	frame := source.Frame{URL: sheet.SourceURL, Line: declared.Line, Column: declared.Column}
	viteID := ""
	if sheet.SourceURL == "" && sheet.OwnerNode != 0 {
		viteID = styles.Attribute(ctx, sheet.OwnerNode, "data-vite-dev-id")
	}
	if viteID != "" {
		return r.sourceInVite(ctx, viteID, sheet, declared)
	}
	place := source.Served(frame, pageURL)
	if sheet.SourceMapURL != "" && declared.Line > 0 {
		frame.URL = cmp.Or(frame.URL, pageURL)
		place = t.placeByMap(ctx, sheet.SourceMapURL, frame)
		if place.Unmapped == "" {
			return place.String()
		}
	}
	switch {
	case sheet.SourceURL == "" || sheet.IsConstructed:
		return "a sheet made by a script"
	case declared.Line == 0:
		return place.File
	case sheet.IsInline:
		return withLine(place.File, sheet.StartLine+declared.Line)
	case declared.Column > minifiedColumn:
		place.Unmapped = cmp.Or(place.Unmapped, "no source map")
	}
	return place.String()
}

func (t *Tab) placeByMap(ctx context.Context, mapURL string, frame source.Frame) source.Place {
	ctx, cancel := limitWait(ctx, sourceTimeout)
	defer cancel()
	return t.sources().PlaceByMap(ctx, mapURL, frame)
}

// sourceInVite is for a sheet that Vite's dev server has put into a style element. That has a source map only if the
// project asks for one, and its lines are those of the file only if nothing was imported or compiled.
func (r *ruleReader) sourceInVite(
	ctx context.Context, id string, sheet engine.StyleSheet, declared *cascade.Declaration,
) string {
	t := r.tab
	file, _, _ := strings.Cut(id, "?")
	module := t.moduleFor(ctx, file)
	served := source.Served(source.Frame{URL: cmp.Or(module, file)}, t.Info().URL)
	root, hasRoot := strings.CutSuffix(file, served.File)
	fromRoot := func(name string) string {
		if !hasRoot {
			return name
		}
		return strings.TrimPrefix(name, root)
	}
	if sheet.SourceMapURL != "" && declared.Line > 0 {
		frame := source.Frame{URL: cmp.Or(module, t.Info().URL), Line: declared.Line, Column: declared.Column}
		if place := t.placeByMap(ctx, sheet.SourceMapURL, frame); place.Unmapped == "" {
			return withLine(fromRoot(place.File), place.Line)
		}
	}
	if _, isRead := r.written[file]; !isRead && module != "" && slices.Contains(componentExtensions, path.Ext(file)) {
		if text := t.originalOf(ctx, module); text != "" {
			r.written[file] = new(cascade.ParseWritten(source.StylesIn(text)))
		}
	}
	if found, line := r.findWritten(ctx, file, declared); line > 0 {
		return withLine(fromRoot(found), line)
	}
	switch {
	case r.written[file] != nil:
		return served.File + " (imported or generated there)"
	case path.Ext(file) == ".css":
		return withLine(served.File, declared.Line) + " (as served)"
	}
	return served.File + " (Vite's css.devSourcemap would give the line)"
}

// findWritten looks for a declaration in a file, and in those that it imports.
func (r *ruleReader) findWritten(
	ctx context.Context, first string, built *cascade.Declaration,
) (file string, line int) {
	files := []string{first}
	for at := 0; at < min(len(files), mostWrittenSheets); at++ {
		sheet := r.writtenSheet(ctx, files[at])
		if sheet == nil {
			continue
		}
		found, isExact := sheet.LineOf(built)
		if isExact {
			return files[at], found
		} else if line == 0 {
			file, line = files[at], found
		}
		for _, imported := range sheet.Imports {
			folder, name := path.Split(path.Join(path.Dir(files[at]), imported))
			for _, spelling := range []string{name, name + path.Ext(files[at]), "_" + name + ".scss"} {
				isNew := len(files) < mostWrittenSheets && !slices.Contains(files, folder+spelling)
				if isNew && r.writtenSheet(ctx, folder+spelling) != nil {
					files = append(files, folder+spelling)
				}
			}
		}
	}
	return file, line
}

// writtenSheet returns nil for a file that cannot be read.
func (r *ruleReader) writtenSheet(ctx context.Context, file string) *cascade.Written {
	if _, isRead := r.written[file]; !isRead {
		r.written[file] = nil
		text := readProjectFile(ctx, file)
		if slices.Contains(componentExtensions, path.Ext(file)) {
			text = source.StylesIn(text)
		}
		if text != "" {
			r.written[file] = new(cascade.ParseWritten(text))
		}
	}
	return r.written[file]
}
