package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"qz/internal/fault"
	"qz/internal/words"
)

// Evaluate runs code in the page's own world. The result is nil where the code gives undefined.
func (t *Tab) Evaluate(call context.Context, code string, args json.RawMessage, target string) (json.RawMessage, error) {
	ctx, done := t.begin(call)
	defer done()
	t.reading = nil
	var doc *document
	var subject string
	err := t.steadily(ctx, func() error {
		from, err := t.scopeOf(ctx, target)
		if err == nil {
			doc = from.doc
			err = doc.consentToScript(ctx, code)
		}
		if err == nil {
			subject, err = doc.inPageWorld(ctx, append(from.refs, wholeDocument)[0])
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	defer doc.releaseObject(ctx, subject)
	result, err := doc.runCode(ctx, subject, code, args)
	switch {
	case isDeadline(err):
		t.thaw(context.WithoutCancel(call))
		return nil, fault.New(fault.ToolTimeout, "the code did not finish in time. What it did until then stands.")
	case errors.Is(err, errGone):
		return nil, fault.New(fault.ScriptFailed, "the page navigated while the code ran, so its value is lost. What it did stands.").
			Because(fault.PageNavigated)
	case err != nil && ctx.Err() != nil:
		failure := fault.From(err)
		failure.Message += " The code had started, and its value is lost; do not run it again unseen."
		return nil, failure
	}
	return result, err
}

// inPageWorld returns an object id for an element as the page's own scripts see it.
func (d *document) inPageWorld(ctx context.Context, ref int) (string, error) {
	var described struct{ Node domNode }
	if err := d.withNode(ctx, ref, "DOM.describeNode", params{}, &described); err != nil {
		return "", err
	}
	var resolved struct{ Object remoteObject }
	err := d.guarded(ctx, 0, func(ctx context.Context) error {
		return d.cdp.send(ctx, "DOM.resolveNode", params{"backendNodeId": described.Node.BackendNodeID}, &resolved)
	})
	return resolved.Object.ObjectID, err
}

// runCode reads code as an expression and, if it is none, as statements. Only one of them ever runs.
func (d *document) runCode(ctx context.Context, subject, code string, args json.RawMessage) (json.RawMessage, error) {
	var reply evaluation
	for _, body := range []string{"(" + strings.TrimRight(code, "; \t\r\n") + "\n)", "{" + code + "\n}"} {
		reply = evaluation{}
		declaration := fmt.Sprintf("function (args) { return %s(async (element, args) => %s, this, args) }", evaluateSource(), body)
		err := d.cdp.send(ctx, "Runtime.callFunctionOn", params{
			"objectId": subject, "functionDeclaration": declaration, "arguments": []params{{"value": string(args)}}, "awaitPromise": true,
		}, &reply)
		if err != nil {
			return nil, err
		}
		if reply.ExceptionDetails == nil || reply.ExceptionDetails.Exception.ClassName != "SyntaxError" {
			break
		}
	}
	if err := reply.thrown(); err != nil {
		return nil, fault.New(fault.ScriptSyntax, "%s. Nothing was run.", words.Line(firstLine(err), 300))
	}
	var outcome struct{ JSON, Thrown *string }
	text, _ := reply.Result.Value.(string)
	// The page may have replaced JSON.stringify.
	if json.Unmarshal([]byte(text), &outcome) != nil || (outcome.JSON != nil && !json.Valid([]byte(*outcome.JSON))) {
		return nil, fault.New(fault.ScriptFailed, "the code ran, but the page's JSON object garbled its value.")
	}
	if outcome.Thrown != nil {
		return nil, fault.New(fault.ScriptFailed, "the code threw. What it did until then stands.").Show(words.Clip(*outcome.Thrown, 2000))
	}
	if outcome.JSON == nil {
		return nil, nil
	}
	return json.RawMessage(*outcome.JSON), nil
}
