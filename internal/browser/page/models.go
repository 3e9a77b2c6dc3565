package page

import (
	"context"
	"fmt"
	"time"

	"qz/internal/browser/engine"
)

// heapSearchTime is how long the browser may take to list the objects of a large application.
const heapSearchTime = 10 * time.Second

// nextConnection says what is still to do before the editors in an element, or in WholeDocument, can be asked for their
// text. It returns nil if nothing is, and names each thing only once.
var nextConnection = command[Target, *Connection]("nextConnection")

// Connection is the reply of nextConnection.
type Connection struct {
	Event string `json:"event"`
	// SearchHeap is true for an editor to whose object neither its elements nor a global variable lead.
	SearchHeap bool `json:"searchHeap"`
}

// ConnectEditors lets the inspector read the models of the code editors and terminals in an element, or in
// WholeDocument. The inspector reads the drawn lines of any editor that this does not reach.
func ConnectEditors(ctx context.Context, doc Document, ref int) error {
	for {
		next, err := nextConnection(ctx, doc, Target{Ref: ref})
		if err != nil || next == nil {
			return err
		}
		if err := doc.inspector().connect(ctx, *next); err != nil {
			return err
		}
	}
}

// connect runs models.js in the page's world.
func (i *Inspector) connect(ctx context.Context, how Connection) error {
	document, err := i.InPageWorld(ctx, WholeDocument)
	if err != nil {
		return err
	}
	defer i.releaseObject(ctx, document.object)
	return i.guard(ctx, heapSearchTime, func(ctx context.Context) error {
		arguments := []engine.Params{{"value": how.Event}}
		if how.SearchHeap {
			objects, err := i.allObjects(ctx, document)
			if err != nil {
				return err
			}
			defer i.releaseObject(ctx, objects)
			arguments = append(arguments, engine.Params{"objectId": objects})
		}
		return i.session.Send(ctx, "Runtime.callFunctionOn", engine.Params{
			"objectId":            document.object,
			"functionDeclaration": fmt.Sprintf("function (event, objects) { %s(event, objects) }", modelsSource()),
			"arguments":           arguments,
			"silent":              true,
		}, nil)
	})
}

// allObjects returns the id of an array that holds every object of the subject's world.
func (i *Inspector) allObjects(ctx context.Context, in Subject) (string, error) {
	var prototype evaluation
	request := engine.Params{"objectId": in.object, "functionDeclaration": "function () { return {}.__proto__ }"}
	if err := i.session.Send(ctx, "Runtime.callFunctionOn", request, &prototype); err != nil {
		return "", err
	}
	defer i.releaseObject(ctx, prototype.Result.ObjectID)
	var reply struct{ Objects remoteObject }
	request = engine.Params{"prototypeObjectId": prototype.Result.ObjectID}
	err := i.session.Send(ctx, "Runtime.queryObjects", request, &reply)
	return reply.Objects.ObjectID, err
}
