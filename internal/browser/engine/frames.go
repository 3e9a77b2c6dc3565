package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"

	"qz/internal/browser/wait"
)

// Commander takes DevTools commands: a Session, an Interceptor or a HeldFrame.
type Commander interface {
	Send(ctx context.Context, method string, params Params, reply any) error
}

// HeldFrame is a frame in a process of its own, which the browser holds back until it has been set up. The driver lets
// such a frame run before it reports it, and has no way to use a session that it did not open. So the frame's messages
// travel inside those of its parent.
type HeldFrame struct {
	// IsNew is false for a frame that was already running, and so may be frozen.
	IsNew bool

	frameFamily
	parent Commander
	id     string
	// started is closed once the frame has been set up and may run.
	started chan struct{}
	life    context.Context
	endLife func()

	lastID  int
	waiting map[int]chan frameMessage
}

// frameFamily holds the frames directly inside a page or a HeldFrame.
type frameFamily struct {
	setUp func(*HeldFrame)

	mu       sync.Mutex
	children map[string]*HeldFrame
}

type frameMessage struct {
	ID     int
	Method string
	Params frameEvent
	Result json.RawMessage
	Error  *struct{ Message string }
}

// frameEvent holds the parameters of the Target domain's events.
type frameEvent struct {
	SessionID, Message string
	WaitingForDebugger bool
}

// HoldFrames calls setUp for each frame of the page that has a process of its own, now or later. A new frame runs no
// script until setUp has returned. It may be called once for a session.
//
// It begins when the returned function is called, which can be tried again.
func (s *Session) HoldFrames(setUp func(*HeldFrame)) (begin func(context.Context) error) {
	family := &frameFamily{setUp: setUp, children: map[string]*HeldFrame{}}
	for _, name := range []string{"attachedToTarget", "detachedFromTarget", "receivedMessageFromTarget"} {
		s.cdp.On("Target."+name, func(params map[string]any) {
			var event frameEvent
			if convert(params, &event) == nil {
				family.handle(s, "Target."+name, event)
			}
		})
	}
	return func(ctx context.Context) error { return family.hold(ctx, s) }
}

// hold returns once the frames that are there already have been set up.
func (f *frameFamily) hold(ctx context.Context, parent Commander) error {
	err := parent.Send(ctx, "Target.setAutoAttach", Params{
		"autoAttach": true, "waitForDebuggerOnStart": true, "flatten": false, "filter": []any{Params{"type": "iframe"}},
	}, nil)
	f.mu.Lock()
	present := slices.Collect(maps.Values(f.children))
	f.mu.Unlock()
	for _, child := range present {
		err = cmp.Or(err, wait.Until(ctx, child.started))
	}
	return err
}

// handle runs on the driver's event goroutine.
func (f *frameFamily) handle(parent Commander, method string, event frameEvent) {
	f.mu.Lock()
	defer f.mu.Unlock()
	child := f.children[event.SessionID]
	switch {
	case method == "Target.attachedToTarget":
		child = &HeldFrame{
			IsNew:       event.WaitingForDebugger,
			frameFamily: frameFamily{setUp: f.setUp, children: map[string]*HeldFrame{}},
			parent:      parent, id: event.SessionID,
			started: make(chan struct{}), waiting: map[int]chan frameMessage{},
		}
		child.life, child.endLife = context.WithCancel(context.Background())
		f.children[child.id] = child
		go child.start()
	case child == nil:
	case method == "Target.detachedFromTarget":
		delete(f.children, child.id)
		child.end()
	case method == "Target.receivedMessageFromTarget":
		child.receive(event.Message)
	}
}

func (h *HeldFrame) start() {
	defer close(h.started)
	h.setUp(h)
	// These fail only if the frame has gone or is frozen. The browser keeps a command that was not answered in time.
	_ = wait.Detached(context.Background(), abandonedTimeout, func(ctx context.Context) error {
		return h.hold(ctx, h)
	})
	_ = wait.Detached(context.Background(), abandonedTimeout, func(ctx context.Context) error {
		return h.Send(ctx, "Runtime.runIfWaitingForDebugger", nil, nil)
	})
}

func (h *HeldFrame) end() {
	h.endLife()
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, child := range h.children {
		child.end()
	}
	clear(h.children)
}

// WhenGone calls a function on a goroutine of its own once the frame has been removed, or has moved into its parent's
// process.
func (h *HeldFrame) WhenGone(call func()) { context.AfterFunc(h.life, call) }

func (h *HeldFrame) receive(text string) {
	var message frameMessage
	if json.Unmarshal([]byte(text), &message) != nil {
		return
	}
	if message.ID == 0 {
		h.handle(h, message.Method, message.Params)
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if reply := h.waiting[message.ID]; reply != nil {
		reply <- message
		delete(h.waiting, message.ID)
	}
}

// Send is like that of a Session.
func (h *HeldFrame) Send(ctx context.Context, method string, params Params, reply any) error {
	answered := make(chan frameMessage, 1)
	h.mu.Lock()
	h.lastID++
	id := h.lastID
	h.waiting[id] = answered
	h.mu.Unlock()
	if params == nil {
		params = Params{}
	}
	message, err := json.Marshal(Params{"id": id, "method": method, "params": params})
	if err == nil {
		err = h.parent.Send(ctx, "Target.sendMessageToTarget", Params{"sessionId": h.id, "message": string(message)}, nil)
	}
	if err != nil {
		return err
	}
	select {
	case answer := <-answered:
		if answer.Error != nil {
			return errors.New(answer.Error.Message)
		}
		if reply == nil {
			return nil
		}
		return json.Unmarshal(answer.Result, reply)
	case <-h.life.Done():
		return ErrGone
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
