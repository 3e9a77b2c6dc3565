package page

import (
	"encoding/json"
	"fmt"
	"strings"
)

// The commands for a page that is being developed.
var (
	// Overlay gives the line for a dev server's error overlay, or "".
	Overlay = survey[None, string]("overlay")
	// ChangesSinceUpdate compares the document with what it was before a hot update.
	ChangesSinceUpdate = survey[UpdateRequest, Changes]("changesSinceUpdate")
	// StreamMessages lists the latest messages of the document's EventSources.
	StreamMessages = survey[None, []StreamMessage]("streamMessages")
)

// UpdateRequest holds the Before of an Update.
type UpdateRequest struct {
	Before []string `json:"before"`
}

// StreamMessage is one message of an EventSource.
type StreamMessage struct {
	URL  string `json:"url"`
	Name string `json:"name"`
	Data string `json:"data"`
	// Time counts milliseconds from 1970.
	Time float64 `json:"time"`
}

// UpdateKind says what a dev server has announced.
type UpdateKind string

// The kinds of update. inspector/read/hot-updates.js uses these strings too.
const (
	UpdateInPlace  UpdateKind = "update"
	UpdateByReload UpdateKind = "reload"
	UpdateFailed   UpdateKind = "failure"
)

// Update says that a dev server is about to change a document.
type Update struct {
	Kind UpdateKind
	// Files are those that changed, if the server names them.
	Files []string
	// Before holds the lines of the tree. It is nil if an earlier Update, not yet compared, had them.
	Before     []string
	Document   int
	HadOverlay bool
}

// ReadUpdate recognises the console messages of inspector/read/hot-updates.js.
func ReadUpdate(message string) (update Update, isOne bool) {
	text, isOne := strings.CutPrefix(message, channel+":updates ")
	if isOne {
		_ = json.Unmarshal([]byte(text), &update) // The inspector wrote it.
	}
	return update, isOne
}

// WrittenValues is the result of ValuesFunction.
type WrittenValues struct {
	// Texts has a text for each value.
	Texts []string
	// Errors are the errors among the values, each followed by its causes.
	Errors []struct {
		Text, Stack string
		IsCause     bool
	}
}

// ValuesFunction is a JavaScript function that writes out its arguments.
func ValuesFunction() string {
	return fmt.Sprintf("function (...values) { return %s(...values) }", valuesSource())
}
