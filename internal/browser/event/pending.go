package event

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"qz/internal/words"
)

const (
	listedWork = 3
	workChars  = 160
)

// WorkKind says what is being waited for. The page's scripts use these strings too.
type WorkKind string

// The kinds of pending work.
const (
	// Request is anything that awaits an answer: from a server, a socket, a worker or IndexedDB.
	Request WorkKind = "request"
	Timer   WorkKind = "timer"
	// TimerChain is a timer that sets itself again and changes the page each time. It may never end.
	TimerChain WorkKind = "timerChain"
	Animation  WorkKind = "animation"
	// Document is the page's own HTML, which has not been parsed to its end.
	Document   WorkKind = "document"
	Navigation WorkKind = "navigation"
	NewTab     WorkKind = "newTab"
	Download   WorkKind = "download"
	Frame      WorkKind = "frame"
	// Rows are those that a list shows itself to be loading.
	Rows WorkKind = "rows"
)

// Work is something that had not finished when a wait ended.
type Work struct {
	Kind WorkKind `json:"kind"`
	Text string   `json:"text"`
}

// Pending is a list of work.
type Pending []Work

// Sorted returns the work in the order of its texts, without repeats.
func (p Pending) Sorted() Pending {
	byText := func(a, b Work) int { return cmp.Compare(a.Text, b.Text) }
	return slices.Compact(slices.SortedFunc(slices.Values(p), byText))
}

// Line names the first few pieces of work, or is empty if there is none.
func (p Pending) Line() string {
	if len(p) == 0 {
		return ""
	}
	var shown []string
	for _, work := range p[:min(len(p), listedWork)] {
		shown = append(shown, words.Line(work.Text, workChars))
	}
	if more := len(p) - len(shown); more > 0 {
		shown = append(shown, fmt.Sprintf("%d more", more))
	}
	return "still pending: " + strings.Join(shown, ", ")
}
