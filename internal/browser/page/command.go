package page

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"time"

	"qz/internal/browser/engine"
	"qz/internal/fault"
)

// Document is what a command runs in: an Inspector, or a type that embeds one.
type Document interface{ inspector() *Inspector }

func (i *Inspector) inspector() *Inspector { return i }

// None is the request or reply of a command that has none.
type None struct{}

// Survey is a command that looks at a whole document, or at the elements in `scope` if there are any. Besides its
// reply, it returns the refs of the visible frames in there, which the caller then surveys too.
type Survey[Request, Reply any] func(
	ctx context.Context, doc Document, request Request, scope []int,
) (reply Reply, frames []int, err error)

// signature is a command's name and types, from which inspector/go.d.ts is generated.
type signature struct {
	name           string
	request, reply reflect.Type
	isSurvey       bool
}

var signatures []signature

// waiter is a request whose command may take a while by design, so that the page is not taken for frozen meanwhile.
type waiter interface{ waits() time.Duration }

func declare[Request, Reply any](name string, isSurvey bool) Survey[Request, Reply] {
	signatures = append(signatures, signature{name, reflect.TypeFor[Request](), reflect.TypeFor[Reply](), isSurvey})
	return func(ctx context.Context, doc Document, request Request, scope []int) (Reply, []int, error) {
		var reply Reply
		frames, err := doc.inspector().run(ctx, message{Command: name, Request: request, Scope: scope}, &reply)
		return reply, frames, err
	}
}

// survey declares a Survey.
func survey[Request, Reply any](name string) Survey[Request, Reply] {
	return declare[Request, Reply](name, true)
}

// command declares a command with a request and a reply.
func command[Request, Reply any](name string) func(context.Context, Document, Request) (Reply, error) {
	run := declare[Request, Reply](name, false)
	return func(ctx context.Context, doc Document, request Request) (Reply, error) {
		reply, _, err := run(ctx, doc, request, nil)
		return reply, err
	}
}

// question declares a command with only a reply.
func question[Reply any](name string) func(context.Context, Document) (Reply, error) {
	run := command[None, Reply](name)
	return func(ctx context.Context, doc Document) (Reply, error) { return run(ctx, doc, None{}) }
}

// order declares a command with only a request.
func order[Request any](name string) func(context.Context, Document, Request) error {
	run := command[Request, None](name)
	return func(ctx context.Context, doc Document, request Request) error {
		_, err := run(ctx, doc, request)
		return err
	}
}

// signal declares a command with neither a request nor a reply.
func signal(name string) func(context.Context, Document) error {
	run := order[None](name)
	return func(ctx context.Context, doc Document) error { return run(ctx, doc, None{}) }
}

// message is a command on its way to inspector/main.js.
type message struct {
	Command string `json:"command"`
	Request any    `json:"request"`
	Scope   []int  `json:"scope,omitempty"`
	// TimeLeft is how long the caller will wait, or 0 if it has no deadline.
	TimeLeft Milliseconds `json:"timeLeft"`
	// Action is set by DuringAction.
	Action int `json:"action,omitempty"`
}

// answer is what inspector/main.js sends back.
type answer struct {
	Reply  any
	Frames []int
	// NeedsClosedRoots means that the command did not run, because the document may have new closed shadow roots.
	NeedsClosedRoots bool
	Refusal          *fault.Error
	Notices          Notices
}

func (i *Inspector) run(ctx context.Context, sent message, reply any) (frames []int, err error) {
	if deadline, ok := ctx.Deadline(); ok {
		sent.TimeLeft = MillisecondsUntil(deadline)
	}
	sent.Action = actionOf(ctx)
	encoded, err := json.Marshal(sent)
	if err != nil {
		return nil, err
	}
	var expected time.Duration
	if slow, ok := sent.Request.(waiter); ok {
		expected = slow.waits()
	}
	for {
		result, err := i.invoke(ctx, expected, "run", engine.Params{"value": string(encoded)})
		if err != nil {
			return nil, err
		}
		received := answer{Reply: reply}
		text, _ := result.Value.(string)
		if err := json.Unmarshal([]byte(text), &received); err != nil {
			return nil, fmt.Errorf("the page's answer to %s: %w", sent.Command, err)
		}
		if received.Refusal != nil && received.Refusal.Code == fault.ToolTimeout {
			return nil, TooLarge()
		}
		if received.Refusal != nil {
			received.Refusal.Message += "."
			return nil, received.Refusal
		}
		i.noticed(received.Notices)
		if !received.NeedsClosedRoots {
			return received.Frames, nil
		}
		if err := i.adoptClosedRoots(ctx); err != nil {
			return nil, err
		}
	}
}

// Milliseconds is a time as the page's scripts count it.
type Milliseconds float64

// MillisecondsUntil returns 0 for a moment that has passed.
func MillisecondsUntil(moment time.Time) Milliseconds {
	return Milliseconds(max(time.Until(moment), 0).Milliseconds())
}

// Duration converts the time for Go.
func (m Milliseconds) Duration() time.Duration {
	return time.Duration(m * Milliseconds(time.Millisecond))
}
