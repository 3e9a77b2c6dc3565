package browser

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"qz/internal/browser/page"
	"qz/internal/browser/source"
	"qz/internal/words"
)

const (
	listedComponents = 3
	componentChars   = 60
)

// Component is one that rendered an element, or rendered the component before it.
type Component struct {
	Name string `json:"name"`
	// Source is the file and line where it did so, or only the file, or "".
	Source    string `json:"source,omitempty"`
	IsLibrary bool   `json:"library,omitempty"`
}

func (c Component) String() string {
	if c.IsLibrary {
		return c.Name + " (library)"
	}
	return words.Join(" at ", c.Name, c.Source)
}

// componentsOf lists the app's nearest components around an element, after the library's one that the app used.
func (t *Tab) componentsOf(ctx context.Context, element elementRef) (components []Component, isInside bool) {
	ownership, err := page.OwnersOf(ctx, element.doc, element.ref)
	if err != nil {
		return nil, false
	}
	own := 0
	for _, owner := range ownership.Owners {
		component := t.componentFor(ctx, owner)
		switch {
		case component == Component{}:
		case component.IsLibrary && own == 0:
			components = []Component{component}
		case owner.Rendered != nil && owner.File == "" && own == 0 && len(t.viteModules(ctx)) > 0:
			// Vue names no file for most libraries' components, nor for those that are written in JavaScript.
			components = append(components[:min(len(components), 1)], component)
		case !component.IsLibrary:
			components = append(components, component)
			own++
		}
		if own == listedComponents {
			break
		}
	}
	return components, ownership.IsInside
}

func (t *Tab) componentFor(ctx context.Context, owner page.Owner) Component {
	component := Component{Name: t.pageWords(owner.Name, componentChars)}
	frames := source.ParseStack(owner.Stack)
	switch {
	case owner.File != "":
		component.Source, component.IsLibrary = t.placeInFile(ctx, owner)
	// React stops keeping stacks after 10,000 elements in a second. The first frame is always its own.
	case len(frames) > 1 && !strings.Contains(owner.Stack, "UnknownOwner"):
		component.Source, component.IsLibrary = t.placeOfJSX(ctx, frames[1:])
	}
	component.Source = t.pageWords(component.Source, 2*sourceChars)
	return component
}

// placeOfJSX finds where an element was made. React keeps the stack of its first render, even after a hot update.
func (t *Tab) placeOfJSX(ctx context.Context, frames []source.Frame) (where string, isLibrary bool) {
	place, isOwn := t.ownPlace(ctx, frames)
	if !isOwn {
		return "", true
	}
	latest := t.moduleFor(ctx, "/"+place.File)
	isCurrent := func(frame source.Frame) bool { return frame.URL == latest }
	if latest == "" || place.Code == "" || slices.ContainsFunc(frames, isCurrent) {
		return place.String(), false
	}
	var lines []int
	for at, line := range strings.Split(t.originalOf(ctx, latest), "\n") {
		if words.Line(line, sourceChars) == place.Code {
			lines = append(lines, at+1)
		}
	}
	if len(lines) == 1 {
		place.Line = lines[0]
	} else if !slices.Contains(lines, place.Line) {
		return place.File + " (edited since; reload for the line)", false
	}
	return place.String(), false
}

// placeInFile is for an owner whose framework names its file.
func (t *Tab) placeInFile(ctx context.Context, owner page.Owner) (where string, isLibrary bool) {
	file := strings.ReplaceAll(owner.File, `\`, "/")
	module := t.moduleFor(ctx, file)
	served := source.Served(source.Frame{URL: cmp.Or(module, file)}, t.Info().URL)
	isBuiltElsewhere := module == "" && owner.Rendered != nil && len(t.viteModules(ctx)) > 0
	if served.IsLibrary || isBuiltElsewhere {
		return "", true
	}
	line := owner.Line
	if module != "" && owner.Rendered != nil {
		line = source.LineInTemplate(t.originalOf(ctx, module), *owner.Rendered)
	} else if module != "" {
		line = t.lineBeforePlugins(ctx, module, owner)
	}
	return withLine(served.File, line), false
}

// lineBeforePlugins corrects a line that the JSX compiler counted after a plugin had added code above it.
func (t *Tab) lineBeforePlugins(ctx context.Context, module string, owner page.Owner) int {
	ctx, cancel := limitWait(ctx, sourceTimeout)
	defer cancel()
	text, _ := t.sources().Load(ctx, module, false, largestScript)
	note := regexp.MustCompile(fmt.Sprintf(`lineNumber: %d,\s*columnNumber: %d\b`, owner.Line, owner.Column))
	span := note.FindIndex(text)
	if span == nil {
		return owner.Line
	}
	before := string(text[:span[0]])
	frame := source.Frame{URL: module, Line: strings.Count(before, "\n") + 1}
	frame.Column = len(before) - strings.LastIndex(before, "\n")
	if place := t.placeInText(ctx, string(text), frame); place.Unmapped == "" && place.Column == owner.Column {
		return place.Line
	}
	return owner.Line
}

func withLine(file string, line int) string {
	if line <= 0 {
		return file
	}
	return fmt.Sprintf("%s:%d", file, line)
}
