package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"qz/internal/fault"
)

// wholeDocument stands for the document where the agent expects an element's number.
const wholeDocument = -1

// document is qz's agent in one document of one frame. It lasts until that frame navigates.
type document struct {
	tab     *Tab
	number  int
	frameID string
	cdp     *cdp
	context int
	// agent is an object id, which unlike a context id is never reused after a process swap.
	agent string

	// parent is nil in the main frame; owner is the frame's element in the parent.
	parent *document
	owner  int

	// adopted holds the closed shadow roots that the agent has been given.
	adopted map[int]bool
	// handles holds the number shown for each of the agent's own; the tab's lock guards it.
	handles map[int]int
}

// documents are those of a tab's present page.
type documents struct {
	count    int
	byFrame  map[string]*document
	byNumber map[int]*document
	frames   frameBook
}

func (d *documents) reset() {
	d.byFrame, d.byNumber = map[string]*document{}, map[int]*document{}
	d.frames.reset()
}

// top returns the main frame's document.
func (t *Tab) top(ctx context.Context) (*document, error) {
	t.mu.Lock()
	frameID := t.mainFrame
	known := t.docs.byFrame[frameID]
	t.mu.Unlock()
	if known != nil {
		return known, nil
	}
	doc := &document{tab: t, frameID: frameID, cdp: t.cdp}
	return doc, doc.guarded(ctx, 0, doc.install)
}

func (d *document) install(ctx context.Context) error {
	t := d.tab
	t.mu.Lock()
	t.docs.count++
	d.number, d.handles, d.adopted = t.docs.count, map[int]int{}, map[int]bool{}
	page := t.nav.documents
	t.mu.Unlock()
	var world struct{ ExecutionContextID int }
	if err := d.cdp.send(ctx, "Page.createIsolatedWorld", params{"frameId": d.frameID, "worldName": "qz"}, &world); err != nil {
		return err
	}
	var reply evaluation
	pattern, names := t.secrets.Pattern()
	secrets, _ := json.Marshal(params{"pattern": pattern, "names": names})
	script := fmt.Sprintf("%s(%q, %d, %s)", agentSource(), channel, d.number, secrets)
	if err := d.cdp.send(ctx, "Runtime.evaluate", params{"expression": script, "contextId": world.ExecutionContextID}, &reply); err != nil {
		return err
	}
	if err := reply.thrown(); err != nil {
		return fmt.Errorf("qz's page script failed: %w", err)
	}
	d.context, d.agent = world.ExecutionContextID, reply.Result.ObjectID
	t.mu.Lock()
	defer t.mu.Unlock()
	if page != t.nav.documents {
		return errGone
	}
	t.docs.byFrame[d.frameID], t.docs.byNumber[d.number] = d, d
	return nil
}

// guarded runs work that needs the document's process to answer. It ends with errGone when a
// navigation starts, and with a named cause when the page is frozen.
func (d *document) guarded(ctx context.Context, expected time.Duration, work func(context.Context) error) error {
	began := d.tab.navState().began
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if isClosed(began) {
		return errGone
	}
	go func() {
		select {
		case <-began:
			cancel(errGone)
		case <-ctx.Done():
		}
	}()
	if d.parent != nil {
		return d.tab.attendFrame(ctx, d.frameID, expected, work)
	}
	return d.tab.attend(ctx, expected, work)
}

// invoke calls a method of the agent object.
func (d *document) invoke(ctx context.Context, expected time.Duration, method string, arguments ...params) (remoteObject, error) {
	var reply evaluation
	err := d.guarded(ctx, expected, func(ctx context.Context) error {
		err := d.cdp.send(ctx, "Runtime.callFunctionOn", params{
			"objectId": d.agent, "arguments": arguments, "awaitPromise": true,
			"functionDeclaration": "function (...given) { return this." + method + "(...given) }",
		}, &reply)
		if errors.Is(err, errGone) && ctx.Err() == nil {
			d.discard()
		}
		return err
	})
	if err != nil {
		return remoteObject{}, err
	}
	if err := reply.thrown(); err != nil {
		return remoteObject{}, fmt.Errorf("qz's page script failed: %w", err)
	}
	return reply.Result, nil
}

func (d *document) discard() {
	t := d.tab
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.docs.byFrame[d.frameID] == d {
		delete(t.docs.byFrame, d.frameID)
	}
	delete(t.docs.byNumber, d.number)
}

func (d *document) isCurrent() bool {
	d.tab.mu.Lock()
	defer d.tab.mu.Unlock()
	return d.tab.docs.byNumber[d.number] == d
}

// command is a request to the agent; page/agent/main.js lists the names.
type command struct {
	Name     string `json:"command"`
	Argument any    `json:"argument"`
	Scope    []int  `json:"scope,omitempty"`
	// waits is how long the command may wait by design.
	waits time.Duration
}

// run decodes the command's value into reply, and returns the frames that a survey goes on to.
func (d *document) run(ctx context.Context, request command, reply any) (frames []int, err error) {
	encoded, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	for {
		result, err := d.invoke(ctx, request.waits, "run", params{"value": string(encoded)})
		if err != nil {
			return nil, err
		}
		envelope := struct {
			Value            any
			Frames           []int
			NeedsClosedRoots bool
			Refusal          *fault.Error
		}{Value: reply}
		text, _ := result.Value.(string)
		if err := json.Unmarshal([]byte(text), &envelope); err != nil {
			return nil, fmt.Errorf("the page's answer to %s: %w", request.Name, err)
		}
		if envelope.Refusal != nil {
			envelope.Refusal.Message += "."
			return nil, envelope.Refusal
		}
		if !envelope.NeedsClosedRoots {
			return envelope.Frames, nil
		}
		if err := d.adoptClosedRoots(ctx); err != nil {
			return nil, err
		}
	}
}

// ask runs a command that concerns this document alone.
func ask[T any](ctx context.Context, d *document, name string, argument any) (T, error) {
	var reply T
	_, err := d.run(ctx, command{Name: name, Argument: argument}, &reply)
	return reply, err
}

// tell is ask for a command with no answer.
func tell(ctx context.Context, d *document, name string, argument any) error {
	_, err := ask[any](ctx, d, name, argument)
	return err
}

// withNode sends a DOM command about one of the agent's elements.
func (d *document) withNode(ctx context.Context, ref int, method string, arguments params, reply any) error {
	node, err := d.invoke(ctx, 0, "node", params{"value": ref})
	if err != nil {
		return err
	}
	if node.ObjectID == "" {
		return fault.New(fault.StaleElement, "its element is no longer on the page.")
	}
	defer d.releaseObject(ctx, node.ObjectID)
	arguments["objectId"] = node.ObjectID
	return d.guarded(ctx, 0, func(ctx context.Context) error { return d.cdp.send(ctx, method, arguments, reply) })
}

func (d *document) releaseObject(ctx context.Context, id string) {
	go briefly(ctx, time.Second, func(ctx context.Context) error { //nolint:errcheck // A document that is gone has released it.
		return d.cdp.send(ctx, "Runtime.releaseObject", params{"objectId": id}, nil)
	})
}
