package page

import (
	"context"
	"sync"

	"qz/internal/browser/engine"
	"qz/internal/browser/source"
)

var componentsSource = sync.OnceValue(func() string { return bundle("components.js") })

// Owner is a component, and what its framework knows of the place where it rendered the element or the owner before it.
// All of it is the page's own text, and may hold secrets.
type Owner struct {
	Name string
	// Stack is from React 19.
	Stack string
	// File is a path on the developer's machine. React before 19 also gives Line and Column.
	File         string
	Line, Column int
	// Rendered is from Vue.
	Rendered *source.Rendered
}

// Ownership lists an element's owners, the nearest first.
type Ownership struct {
	Owners []Owner
	// IsInside is true if they rendered only an element around it.
	IsInside bool
}

// OwnersOf finds none unless the page is a development build of React or Vue.
func OwnersOf(ctx context.Context, doc Document, ref int) (Ownership, error) {
	inspector := doc.inspector()
	element, err := inspector.InPageWorld(ctx, ref)
	if err != nil {
		return Ownership{}, err
	}
	defer inspector.releaseObject(ctx, element.object)
	var reply struct{ Result struct{ Value Ownership } }
	err = inspector.Send(ctx, "Runtime.callFunctionOn", engine.Params{
		"objectId":            element.object,
		"functionDeclaration": "function () { return " + componentsSource() + "(this) }",
		"returnByValue":       true,
		"silent":              true,
	}, &reply)
	return reply.Result.Value, err
}

// BackendNodeOf returns the id by which every DevTools session knows an element.
func (i *Inspector) BackendNodeOf(ctx context.Context, ref int) (int, error) {
	node, err := i.describeNode(ctx, ref, engine.Params{})
	return node.BackendNodeID, err
}
