package browser

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"qz/internal/browser/engine"
	"qz/internal/browser/page"
	"qz/internal/browser/source"
	"qz/internal/words"
)

const (
	// A script with no source map is taken for a bundle or for minified code if it is this long or this wide.
	bundleLength   = 200_000
	minifiedColumn = 300
	listedHandlers = 3
)

var (
	// functionStart matches the text at a function's position, which is that of its parameters.
	functionStart = regexp.MustCompile(`^(\(|async\b|[\w$]+\s*=>)`)
	// propertyName matches a name that is none of the developer's, such as that of the property which holds the function.
	propertyName = regexp.MustCompile(`^on([a-z]+|Click|Change|Input|Submit|Key[A-Z]?[a-z]+)$|[^\w$]`)
	identifier   = regexp.MustCompile(`[\w$]+`)
)

// LongTask is a time for which the page's scripts kept it from drawing and from taking input.
type LongTask struct {
	Milliseconds int `json:"ms"`
	// Cause says what ran. Source gives its file and line, or those of a few handlers. Either may be empty.
	Cause  string `json:"cause,omitempty"`
	Source string `json:"source,omitempty"`

	// isOwn is true if Source is in the app's own code, and can be read.
	isOwn bool
}

func (l LongTask) String() string {
	return words.Join(" · ", words.Join(" ", fmt.Sprintf("%d ms", l.Milliseconds), l.Cause), l.Source)
}

// taskTracing finds the code behind some long tasks of one document.
type taskTracing struct {
	doc       *document
	listeners []page.Listener
	scripts   []engine.LoadedScript
	texts     map[string]string
	// readable holds the places that a developer can look up.
	readable map[source.Place]bool
}

// traceLongTasks names the code behind each task as far as it can before ctx ends.
func (d *document) traceLongTasks(ctx context.Context, tasks []page.LongTask) []LongTask {
	if len(tasks) == 0 {
		return nil
	}
	runs := make([]page.ScriptRun, len(tasks))
	for at, task := range tasks {
		runs[at] = task.Script
	}
	// If a step fails, the tasks still have their durations.
	suspects, listeners, _ := page.FindSuspects(ctx, d, runs)
	tr := &taskTracing{doc: d, listeners: listeners, texts: map[string]string{}, readable: map[source.Place]bool{}}
	entries := make([]source.Frame, len(tasks))
	_ = d.session.WithScripts(ctx, func(scripts []engine.LoadedScript) {
		tr.scripts = scripts
		for at, task := range tasks {
			entries[at] = tr.entryPoint(ctx, task)
		}
	})
	traced := make([]LongTask, len(tasks))
	for at, task := range tasks {
		var known page.Suspects
		if at < len(suspects) && suspects[at] != nil {
			known = *suspects[at]
		}
		traced[at] = tr.explain(ctx, task, entries[at], known)
	}
	return traced
}

// entryPoint returns a frame with no line if it cannot tell which of a page's inline scripts is meant.
func (tr *taskTracing) entryPoint(ctx context.Context, task page.LongTask) source.Frame {
	var found []source.Frame
	for _, script := range tr.scripts {
		if script.URL != task.URL || task.Position < 0 || task.Position >= script.Length || script.Length > largestScript {
			continue
		}
		frame := frameIn(script, task.Function, script.StartLine, script.StartColumn)
		if task.Position > 0 && !task.IsLoad {
			before, after := splitAtUnit(tr.textOf(ctx, script), task.Position)
			if !functionStart.MatchString(after) {
				continue
			}
			if lines := strings.Count(before, "\n"); lines > 0 {
				frame.Line, frame.Column = frame.Line+lines, 1
			}
			frame.Column += len(utf16.Encode([]rune(before[strings.LastIndex(before, "\n")+1:])))
		}
		found = append(found, frame)
	}
	if found = slices.Compact(found); len(found) != 1 {
		return source.Frame{URL: task.URL}
	}
	return found[0]
}

// frameIn takes a line and column that count from 0.
func frameIn(script engine.LoadedScript, function string, line, column int) source.Frame {
	return source.Frame{Function: function, URL: script.URL, Line: line + 1, Column: column + 1}
}

func (tr *taskTracing) textOf(ctx context.Context, script engine.LoadedScript) string {
	if _, isKnown := tr.texts[script.ScriptID]; !isKnown {
		tr.texts[script.ScriptID], _ = tr.doc.session.ScriptText(ctx, script.ScriptID)
	}
	return tr.texts[script.ScriptID]
}

// splitAtUnit splits a text at a position as JavaScript counts it.
func splitAtUnit(text string, position int) (before, after string) {
	for at, char := range text {
		if position <= 0 {
			return text[:at], text[at:]
		}
		position -= utf16.RuneLen(char)
	}
	return text, ""
}

// explain names the most exact of the things that are known to have run.
func (tr *taskTracing) explain(
	ctx context.Context, task page.LongTask, entry source.Frame, known page.Suspects,
) LongTask {
	cause, places := tr.blame(ctx, task, entry, known)
	traced := LongTask{Milliseconds: int(task.Duration), Cause: cause}
	if task.ForcedLayout > task.Duration/2 {
		traced.Cause = words.Join(", ", cause, fmt.Sprintf("%.0f ms of it forced layout", task.ForcedLayout))
	}
	var sources []string
	for _, place := range places {
		sources = append(sources, place.WithFunction())
		traced.isOwn = traced.isOwn || tr.readable[place]
	}
	if len(sources) == 0 && entry.URL != "" {
		sources = []string{source.Served(entry, tr.doc.tab.Info().URL).File}
	}
	traced.Source = strings.Join(sources, " or ")
	return traced
}

func (tr *taskTracing) blame(
	ctx context.Context, task page.LongTask, entry source.Frame, known page.Suspects,
) (cause string, places []source.Place) {
	if places := tr.ownPlaces(ctx, tr.framesOf(known.Component)); places != nil {
		return fmt.Sprintf("(%.0f of them rendering)", min(known.ComponentTime, task.Duration)), places
	}
	if places := tr.ownPlaces(ctx, tr.framesOf(known.Callback)); places != nil {
		return "in a scheduled callback", places
	}
	if task.IsLoad {
		return "running a script and its imports", tr.loadedPlace(ctx, entry)
	}
	var entered []source.Place
	if entry.Line > 0 {
		entered = tr.ownPlaces(ctx, []source.Frame{entry})
	}
	if task.Script.Type != "" {
		cause = "handling " + task.Script.Type
	}
	// Without a map, the entry point may be a framework that is bundled with the app.
	if entered != nil && entered[0].Unmapped == "" {
		return cause, entered
	}
	for _, input := range known.Inputs {
		places := tr.ownPlaces(ctx, tr.frameworkHandlers(input))
		if places == nil && entered == nil {
			places = tr.innermostListeners(ctx, input)
		}
		switch {
		case places != nil && input.Type == task.Script.Type:
			return cause, places
		case places != nil && entered == nil:
			return "after the " + input.Type + " handler", places
		}
	}
	return cause, entered
}

// loadedPlace gives the line of a script that is a part of its page. A whole file has no line to name.
func (tr *taskTracing) loadedPlace(ctx context.Context, entry source.Frame) []source.Place {
	if entry.Line == 0 || (entry.Line == 1 && entry.Column == 1) {
		return nil
	}
	return tr.ownPlaces(ctx, []source.Frame{entry})
}

// frameworkHandlers lists the functions that React or Vue holds for an event, innermost first.
func (tr *taskTracing) frameworkHandlers(input page.MarkedInput) (frames []source.Frame) {
	for _, node := range input.Path {
		for _, handler := range node.Handlers {
			frames = append(frames, tr.framesOf(&handler)...)
		}
	}
	return frames
}

// innermostListeners returns the app's own listeners for an event, at the innermost node that has any.
func (tr *taskTracing) innermostListeners(ctx context.Context, input page.MarkedInput) []source.Place {
	for _, node := range input.Path {
		marker, isMarked := tr.listenerOf(node.Marker)
		var frames []source.Frame
		for _, listener := range tr.listeners {
			if isMarked && listener.BackendNodeID == marker.BackendNodeID && listener.Type == input.Type {
				frames = append(frames, tr.framesAt(listener, "")...)
			}
		}
		if places := tr.ownPlaces(ctx, frames); places != nil {
			return places
		}
	}
	return nil
}

func (tr *taskTracing) listenerOf(marker string) (page.Listener, bool) {
	at := slices.IndexFunc(tr.listeners, func(listener page.Listener) bool { return listener.Type == marker })
	if at < 0 {
		return page.Listener{}, false
	}
	return tr.listeners[at], true
}

// framesOf returns a list with the place where a function begins, or an empty one.
func (tr *taskTracing) framesOf(function *page.MarkedFunction) []source.Frame {
	if function == nil {
		return nil
	}
	listener, _ := tr.listenerOf(function.Marker)
	return tr.framesAt(listener, function.Name)
}

func (tr *taskTracing) framesAt(listener page.Listener, name string) []source.Frame {
	for _, script := range tr.scripts {
		if script.ScriptID == listener.ScriptID {
			return []source.Frame{frameIn(script, name, listener.LineNumber, listener.ColumnNumber)}
		}
	}
	return nil
}

// ownPlaces returns the first few different places that are in the app's own code.
func (tr *taskTracing) ownPlaces(ctx context.Context, frames []source.Frame) (places []source.Place) {
	for _, frame := range frames {
		if propertyName.MatchString(frame.Function) {
			frame.Function = ""
		}
		place, isOwn := tr.doc.tab.ownPlace(ctx, []source.Frame{frame})
		isNamedThere := slices.Contains(identifier.FindAllString(place.Code, -1), place.Function)
		if place.Unmapped == "" && tr.isBuilt(frame) && !isNamedThere {
			place.Function = "" // A minifier made this name up.
		}
		if isOwn && !slices.Contains(places, place) && len(places) < listedHandlers {
			places = append(places, place)
			tr.readable[place] = place.Unmapped == "" || !tr.isBuilt(frame)
		}
	}
	return places
}

func (tr *taskTracing) isBuilt(frame source.Frame) bool {
	return frame.Column > minifiedColumn || slices.ContainsFunc(tr.scripts, func(script engine.LoadedScript) bool {
		return script.URL == frame.URL && script.Length > bundleLength
	})
}
