package page

import (
	"context"
	"time"

	"qz/internal/browser/engine"
	"qz/internal/browser/wait"
)

var (
	// LongTasksOfAction lists the long tasks since the baseline that descend from the action's input.
	LongTasksOfAction = survey[LongTaskRequest, []LongTask]("longTasksOfAction")

	markSuspects   = command[[]ScriptRun, []*Suspects]("markSuspects")
	unmarkSuspects = signal("unmarkSuspects")
)

// LongTaskRequest gives the length from which a task is listed.
type LongTaskRequest struct {
	Least Milliseconds `json:"least"`
}

// LongTask is a task in which the page's scripts ran for long.
type LongTask struct {
	// Duration leaves out dialogs, synchronous requests and the inspector's own work.
	Duration     Milliseconds `json:"duration"`
	ForcedLayout Milliseconds `json:"forcedLayout"`
	// The rest is about the longest of the task's scripts. IsLoad is true if that is a file's top-level code.
	Script ScriptRun `json:"script"`
	IsLoad bool      `json:"isLoad"`
	// URL, Function and Position give its entry point. Position counts characters, and is -1 if it is unknown.
	URL      string `json:"url"`
	Function string `json:"function"`
	Position int    `json:"position"`
}

// ScriptRun says when a script ran.
type ScriptRun struct {
	From Milliseconds `json:"from"`
	To   Milliseconds `json:"to"`
	// Since is the time of the earliest input that may have led to it.
	Since Milliseconds `json:"since"`
	// Type is the event that the script handled, if any.
	Type string `json:"type"`
}

// Suspects is the code that may be behind a script's run.
type Suspects struct {
	// Callback is the timer's or animation frame's callback that took most of the time.
	Callback *MarkedFunction `json:"callback"`
	// Component is the React component whose rendering took most of the time.
	Component     *MarkedFunction `json:"component"`
	ComponentTime Milliseconds    `json:"componentTime"`
	// Inputs are the events that came before, the latest first.
	Inputs []MarkedInput `json:"inputs"`
}

// MarkedFunction is a function that the tracker has added as a listener of the type Marker.
type MarkedFunction struct {
	Marker string `json:"marker"`
	Name   string `json:"name"`
}

// MarkedInput is an event, with the nodes that it passed, innermost first.
type MarkedInput struct {
	Type string       `json:"type"`
	Path []MarkedNode `json:"path"`
}

// MarkedNode is a node that has a listener of the type Marker, and the handlers that a framework holds for it.
type MarkedNode struct {
	Marker   string           `json:"marker"`
	Handlers []MarkedFunction `json:"handlers"`
}

// Listener is an event listener, and where its function begins. Lines and columns count from 0.
type Listener struct {
	Type, ScriptID                          string
	BackendNodeID, LineNumber, ColumnNumber int
}

// FindSuspects returns the suspects for each script, which are nil in a document without a tracker. It also returns
// all the document's listeners, among which are the markers.
func FindSuspects(ctx context.Context, doc Document, scripts []ScriptRun) ([]*Suspects, []Listener, error) {
	defer func() {
		_ = wait.Detached(ctx, time.Second, func(ctx context.Context) error { return unmarkSuspects(ctx, doc) })
	}()
	suspects, err := markSuspects(ctx, doc, scripts)
	if err != nil {
		return nil, nil, err
	}
	inspector := doc.inspector()
	document, err := inspector.InPageWorld(ctx, WholeDocument)
	if err != nil {
		return nil, nil, err
	}
	defer inspector.releaseObject(ctx, document.object)
	var reply struct{ Listeners []Listener }
	everywhere := engine.Params{"objectId": document.object, "depth": -1, "pierce": true}
	err = inspector.Send(ctx, "DOMDebugger.getEventListeners", everywhere, &reply)
	return suspects, reply.Listeners, err
}
