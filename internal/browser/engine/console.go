package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mxschmitt/playwright-go"

	"qz/internal/browser/netlog"
	"qz/internal/browser/source"
	"qz/internal/words"
)

const (
	// keptCalls is as many as the browser itself keeps.
	keptCalls     = 1000
	keptArguments = 20
	keptFrames    = 50
	valueChars    = 10_000
)

func consoleMessage(message playwright.ConsoleMessage) ConsoleMessage {
	logged := netlog.Logged{Level: message.Type(), Text: message.Text()}
	logged.Stamp, _ = message.Timestamp() // It cannot fail.
	if strings.Contains(logged.Text, "%") && len(message.Args()) > 1 {
		var previews []string
		for _, argument := range message.Args() {
			previews = append(previews, argument.String())
		}
		logged.Text = netlog.Format(previews)
	}
	return ConsoleMessage{logged}
}

func uncaughtError(err error) ConsoleMessage {
	logged := netlog.Logged{Level: netlog.Uncaught, Text: err.Error(), IsOpaque: true}
	if thrown, ok := errors.AsType[*playwright.Error](err); ok {
		logged.Text = words.Join(": ", thrown.Name, thrown.Message)
		if _, frames, found := strings.Cut(thrown.Stack, "\n    at "); found {
			logged.Text += "\n    at " + frames
			logged.IsOpaque = false
		}
	}
	return ConsoleMessage{logged}
}

// ConsoleCall is a console message or an uncaught error, with what the driver leaves out.
type ConsoleCall struct {
	// Frames is the stack at the call, or at the throw.
	Frames []source.Frame

	stamp     float64
	isThrow   bool
	isClaimed bool
	arguments []remoteValue
}

type remoteValue struct {
	Type, ObjectID, Description, UnserializableValue string
	Value                                            any
}

func (v remoteValue) String() string {
	if v.Value != nil {
		return fmt.Sprint(v.Value)
	} else if v.Type == "object" {
		return cmp.Or(v.Description, "null")
	}
	return cmp.Or(v.Description, v.Type)
}

// callFrame counts lines and columns from 0.
type callFrame struct {
	FunctionName, URL        string
	LineNumber, ColumnNumber int
}

type stackTrace struct{ CallFrames []callFrame }

// consoleParams are those of Runtime.consoleAPICalled and Runtime.exceptionThrown.
type consoleParams struct {
	Timestamp        float64
	Args             []remoteValue
	StackTrace       stackTrace
	ExceptionDetails *struct {
		callFrame
		Text       string
		Exception  *remoteValue
		StackTrace stackTrace
	}
}

func (p consoleParams) call() *ConsoleCall {
	call := &ConsoleCall{stamp: p.Timestamp, arguments: slices.Clone(p.Args[:min(len(p.Args), keptArguments)])}
	frames := p.StackTrace.CallFrames
	if thrown := p.ExceptionDetails; thrown != nil {
		call.isThrow = true
		call.arguments = []remoteValue{*cmp.Or(thrown.Exception, &remoteValue{Value: thrown.Text})}
		// A syntax error has a place and no stack.
		if frames = thrown.StackTrace.CallFrames; len(frames) == 0 {
			frames = []callFrame{thrown.callFrame}
		}
	}
	for at, argument := range call.arguments {
		if text, isText := argument.Value.(string); isText {
			call.arguments[at].Value = words.Clip(text, valueChars)
		}
		call.arguments[at].Description = words.Clip(argument.Description, valueChars)
	}
	for _, frame := range frames {
		if frame.URL != "" && len(call.Frames) < keptFrames {
			call.Frames = append(call.Frames, source.Frame{
				Function: frame.FunctionName, URL: frame.URL, Line: frame.LineNumber + 1, Column: frame.ColumnNumber + 1,
			})
		}
	}
	return call
}

func (d *Debugger) keepCall(params map[string]any) {
	var parsed consoleParams
	if convert(params, &parsed) != nil {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.calls = append(d.calls[max(0, len(d.calls)+1-keptCalls):], parsed.call())
}

// FindCall returns the call behind a message, or nil if it was made in a worker or a frame of another process.
// Errors must be asked for in their order. `mask` is what was applied to the message's text.
func (d *Debugger) FindCall(ctx context.Context, logged netlog.Logged, mask func(string) string) (*ConsoleCall, error) {
	// The first time, the browser repeats the page's messages. Later, the answer shows that all have arrived.
	if err := d.session.Send(ctx, "Runtime.enable", nil, nil); err != nil {
		return nil, err
	}
	d.mu.Lock()
	calls := slices.Clone(d.calls)
	d.mu.Unlock()
	// The driver gives no time for an uncaught error. It also renames some, so only the text after the name counts.
	_, message, hasName := strings.Cut(logged.Text, ": ")
	if !hasName {
		message = logged.Text
	}
	message, _ = words.Split(message, 1000)
	for _, call := range calls {
		if logged.Level != netlog.Uncaught {
			// The clock is coarse, so messages in a row may have the same time.
			if !call.isThrow && call.stamp == logged.Stamp && call.mayHaveWritten(logged.Text, mask) &&
				(!netlog.IsError(logged.Level) || d.claim(call)) {
				return call, nil
			}
		} else if call.isThrow && strings.Contains(mask(call.arguments[0].String()), message) && d.claim(call) {
			return call, nil
		}
	}
	return nil, nil
}

func (c *ConsoleCall) mayHaveWritten(text string, mask func(string) string) bool {
	if len(c.arguments) == 0 {
		return true
	}
	first, isText := c.arguments[0].Value.(string)
	first, _, _ = strings.Cut(mask(first), "%")
	first, _ = words.Split(first, 100)
	return !isText || strings.HasPrefix(text, first)
}

func (d *Debugger) claim(call *ConsoleCall) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	wasFree := !call.isClaimed
	call.isClaimed = true
	return wasFree
}

// Inspect passes a call's arguments to a JavaScript function in the page's own world, and decodes its result. It
// does nothing if no argument is an object.
func (d *Debugger) Inspect(ctx context.Context, call *ConsoleCall, function string, result any) error {
	var arguments []Params
	objectID := ""
	for _, argument := range call.arguments {
		if argument.ObjectID != "" {
			objectID = argument.ObjectID
			arguments = append(arguments, Params{"objectId": objectID})
		} else {
			arguments = append(arguments, Params{"value": argument.String()})
		}
	}
	if objectID == "" {
		return nil
	}
	var reply struct {
		Result           struct{ Value any }
		ExceptionDetails any
	}
	err := d.session.Send(ctx, "Runtime.callFunctionOn", Params{
		"objectId": objectID, "functionDeclaration": function, "arguments": arguments, "returnByValue": true, "silent": true,
	}, &reply)
	if err != nil {
		return err
	} else if reply.ExceptionDetails != nil {
		return errors.New("the page's objects could not be read")
	}
	return convert(reply.Result.Value, result)
}
