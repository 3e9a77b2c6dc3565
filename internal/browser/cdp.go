package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/mxschmitt/playwright-go"
)

type params = map[string]any

// errGone means that the document asked has been replaced, or is being replaced.
var errGone = errors.New("the document is gone")

var goneMessage = regexp.MustCompile(`(?i)cannot find (default execution )?context|could not find object|context was destroyed|` +
	`navigated or closed|no frame (for|with) given id|promise was collected|(target|session|been) closed|target crashed|` +
	`not attached to an active page|does not belong to the document|no node (with|found for) given|invalid remote object id|` +
	`frame with the given id was not found`)

// await gives a blocking driver call the deadline that it lacks. An abandoned call runs on.
func await[T any](ctx context.Context, call func() (T, error)) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	var none T
	if ctx.Err() != nil {
		return none, context.Cause(ctx)
	}
	done := make(chan outcome, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- outcome{err: fmt.Errorf("the driver panicked: %v", cause)}
			}
		}()
		value, err := call()
		done <- outcome{value, err}
	}()
	select {
	case result := <-done:
		if result.err != nil && goneMessage.MatchString(result.err.Error()) {
			return none, fmt.Errorf("%w: %w", errGone, result.err)
		}
		return result.value, result.err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}

// do is await for a call that returns only an error.
func do(ctx context.Context, call func() error) error {
	_, err := await(ctx, func() (struct{}, error) { return struct{}{}, call() })
	return err
}

// briefly runs clean-up that must be tried even after its call was cancelled, and must not hang.
func briefly(ctx context.Context, limit time.Duration, work func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit)
	defer cancel()
	return work(ctx)
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// cdp is a DevTools session: a tab's, or that of a frame in another process.
type cdp struct {
	session playwright.CDPSession
	closed  atomic.Bool
}

func newCDP(session playwright.CDPSession) *cdp {
	c := &cdp{session: session}
	session.On("close", func() { c.closed.Store(true) })
	return c
}

// send decodes the command's result into reply, unless that is nil.
func (c *cdp) send(ctx context.Context, method string, arguments params, reply any) error {
	if arguments == nil {
		arguments = params{}
	}
	result, err := await(ctx, func() (any, error) { return c.session.Send(method, arguments) })
	if err != nil || reply == nil {
		return err
	}
	return convert(result, reply)
}

func convert(from, to any) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, to)
}

// evaluation is the result of Runtime.evaluate and Runtime.callFunctionOn.
type evaluation struct {
	Result           remoteObject
	ExceptionDetails *struct {
		Text      string
		Exception remoteObject
	}
}

type remoteObject struct {
	Type        string
	ClassName   string
	ObjectID    string
	Description string
	Value       any
}

func (e evaluation) thrown() error {
	if e.ExceptionDetails == nil {
		return nil
	}
	exception := e.ExceptionDetails.Exception
	if exception.Description == "" && exception.Value != nil {
		return fmt.Errorf("%v", exception.Value)
	}
	return errors.New(strings.TrimSpace(exception.Description + " " + strings.TrimPrefix(e.ExceptionDetails.Text, "Uncaught")))
}

// firstLine is the part of a driver's error that says what happened, without its call log.
func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return strings.TrimPrefix(line, "playwright: ")
}
