package page

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"qz/internal/browser/engine"
	"qz/internal/fault"
	"qz/internal/words"
)

// evaluation is the result of Runtime.evaluate and Runtime.callFunctionOn.
type evaluation struct {
	Result           remoteObject
	ExceptionDetails *struct {
		Text      string
		Exception remoteObject
	}
}

type remoteObject struct {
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
	text := exception.Description + " " + strings.TrimPrefix(e.ExceptionDetails.Text, "Uncaught")
	return errors.New(strings.TrimSpace(text))
}

// Title returns the title of a session's document. It needs no inspector, so it also shows whether the page answers.
func Title(ctx context.Context, session *engine.Session) (string, error) {
	var reply evaluation
	err := session.Send(ctx, "Runtime.evaluate", engine.Params{"expression": "document.title"}, &reply)
	title, _ := reply.Result.Value.(string)
	return title, err
}

// Subject is an element, or the document, as the page's own scripts see it.
type Subject struct {
	inspector *Inspector
	object    string
}

// InPageWorld returns the Subject for an element or for WholeDocument.
func (i *Inspector) InPageWorld(ctx context.Context, ref int) (Subject, error) {
	node, err := i.describeNode(ctx, ref, engine.Params{})
	if err != nil {
		return Subject{}, err
	}
	object, err := i.resolveNode(ctx, engine.Params{"backendNodeId": node.BackendNodeID})
	return Subject{i, object}, err
}

// Run runs an agent's code on the subject, and then releases the subject. The result is nil for undefined.
//
// The code is first compiled as an expression and, if it is none, as statements. Only one of the two ever runs.
func (s Subject) Run(ctx context.Context, code string, args json.RawMessage) (json.RawMessage, error) {
	defer s.inspector.releaseObject(ctx, s.object)
	reply, err := s.call(ctx, "("+strings.TrimRight(code, "; \t\r\n")+"\n)", args)
	if err == nil && reply.ExceptionDetails != nil && reply.ExceptionDetails.Exception.ClassName == "SyntaxError" {
		reply, err = s.call(ctx, "{"+code+"\n}", args)
	}
	if err != nil {
		return nil, err
	}
	if err := reply.thrown(); err != nil {
		return nil, fault.New(fault.ScriptSyntax, "%s. Nothing was run.", words.Line(engine.FirstLine(err), 300))
	}
	var outcome struct {
		Value  json.RawMessage
		Thrown *string
	}
	text, _ := reply.Result.Value.(string)
	if json.Unmarshal([]byte(text), &outcome) != nil {
		return nil, fault.New(fault.ScriptFailed, "the code ran, but the page's changes to Promise garbled its value.")
	}
	if outcome.Thrown != nil {
		return nil, fault.New(fault.ScriptFailed, "the code threw. What it did until then stands.").
			Show(words.Clip(*outcome.Thrown, 2000))
	}
	return outcome.Value, nil
}

func (s Subject) call(ctx context.Context, body string, args json.RawMessage) (evaluation, error) {
	// The arguments are written as a literal, since the page may have replaced JSON.parse.
	const wrapper = "function () { return %s(async (element, args) => %s, this, %s) }"
	var reply evaluation
	err := s.inspector.session.Send(ctx, "Runtime.callFunctionOn", engine.Params{
		"objectId":            s.object,
		"functionDeclaration": fmt.Sprintf(wrapper, evaluateSource(), body, cmp.Or(string(args), "undefined")),
		"awaitPromise":        true,
	}, &reply)
	return reply, err
}
