package page

import (
	"context"
	"fmt"
	"time"

	"qz/internal/browser/engine"
)

// captureTime is how long the page may scroll through editors whose models are out of reach.
const captureTime = 4 * time.Second

var (
	// modelEvent returns the name of the event for models.js to answer. It returns "" if that is running already, or if
	// the element, or WholeDocument, has no editor.
	modelEvent     = command[Target, string]("modelEvent")
	captureEditors = order[CaptureRequest]("captureEditors")
)

// CaptureRequest gives an element or WholeDocument, and the longest time to take.
type CaptureRequest struct {
	Ref   int          `json:"ref"`
	Limit Milliseconds `json:"limit"`
}

func (r CaptureRequest) waits() time.Duration { return r.Limit.Duration() }

// ConnectEditors lets the inspector ask for the models of a document's code editors and terminals. It does nothing if
// the element, or WholeDocument, has none.
//
// It finds only the editors that the page's elements or variables lead to. Runtime.queryObjects would find all, but it
// takes seconds in a large application, and can crash the page.
func ConnectEditors(ctx context.Context, doc Document, ref int) error {
	event, err := modelEvent(ctx, doc, Target{Ref: ref})
	if err != nil || event == "" {
		return err
	}
	inspector := doc.inspector()
	document, err := inspector.InPageWorld(ctx, WholeDocument)
	if err != nil {
		return err
	}
	defer inspector.releaseObject(ctx, document.object)
	return inspector.Send(ctx, "Runtime.callFunctionOn", engine.Params{
		"objectId":            document.object,
		"functionDeclaration": fmt.Sprintf("function () { %s(%q) }", modelsSource(), event),
		"silent":              true,
	}, nil)
}

// CaptureEditors gets the whole text of the editors in an element, or in WholeDocument, ready for the next command. It
// changes neither their text nor the focus.
func CaptureEditors(ctx context.Context, doc Document, ref int) error {
	if err := ConnectEditors(ctx, doc, ref); err != nil {
		return err
	}
	end := time.Now().Add(captureTime)
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < 2*captureTime {
		end = time.Now().Add(time.Until(deadline) / 2)
	}
	return captureEditors(ctx, doc, CaptureRequest{Ref: ref, Limit: MillisecondsUntil(end)})
}
