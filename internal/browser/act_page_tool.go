package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"qz/internal/browser/engine"
	"qz/internal/browser/toolinput"
	"qz/internal/browser/wait"
	"qz/internal/fault"
	"qz/internal/words"
	"qz/policy"
)

const (
	// toolTimeout is how long a page's tool has to answer.
	toolTimeout      = 15 * time.Second
	shownSchemaChars = 1500
)

// PageToolCall is a call of a tool that a page offers.
type PageToolCall struct {
	Name  string
	Input map[string]any
	// Remember is told of each value that goes into a password field, before anything shows or stores it.
	Remember func(password string)
}

// CallPageTool returns the tool's answer, which is nil if it gave none, and what the page then changed.
func CallPageTool(call context.Context, t *Tab, asked PageToolCall) (json.RawMessage, *Receipt, error) {
	ctx, done := t.begin(call)
	defer done()
	r := t.newRun()
	r.steps = 1
	r.beginStep(Step{})
	tool, err := r.approvedTool(ctx, asked)
	if err != nil {
		return nil, nil, r.explain(err)
	}
	answer, err := r.callTool(ctx, tool, asked.Input)
	if r.wasInterrupted(err) {
		r.did("Called %s. It was interrupted, and its answer is lost.", words.Quote(asked.Name))
		r.receipt.Unverified = true
	}
	if _, err := r.conclude(ctx, err); err != nil {
		return nil, nil, r.explain(err)
	}
	return t.secrets.MaskJSON(answer), r.receipt, nil
}

// approvedTool finds the tool and checks the input. It does so again after an approval, since the page may be another.
func (r *run) approvedTool(ctx context.Context, asked PageToolCall) (offeredTool, error) {
	gate := gateOf(ctx)
	for {
		if err := gate.Proceed(ctx); err != nil {
			return offeredTool{}, err
		}
		tool, err := r.tab.findTool(ctx, asked.Name)
		if err != nil {
			return tool, err
		}
		for _, name := range tool.Passwords {
			if password, isText := asked.Input[name].(string); isText {
				asked.Remember(password)
			}
		}
		if err := r.checkToolInput(ctx, tool, asked.Input); err != nil {
			return tool, err
		}
		site, err := tool.doc.site(ctx)
		if err != nil {
			return tool, err
		}
		action := r.tab.toolQuestion(site, asked)
		if !gate.Applies(site) || gate.Claim(action) {
			return tool, nil
		}
		if err := gate.Await(ctx, action); err != nil {
			return tool, err
		}
	}
}

func (t *Tab) findTool(ctx context.Context, name string) (offeredTool, error) {
	// A page may register its tools a moment after it has loaded.
	for end := endOfWait(ctx, timeoutOf(ctx, elementTimeoutOf(ctx)/5)); ; {
		tools, err := t.offeredTools(ctx)
		if err != nil {
			return offeredTool{}, err
		}
		if at := slices.IndexFunc(tools, func(tool offeredTool) bool { return tool.Name == name }); at >= 0 {
			return tools[at], nil
		}
		if time.Now().Before(end) && wait.Sleep(ctx, longestRetryDelay) == nil {
			continue
		}
		if len(tools) == 0 {
			return offeredTool{}, fault.New(fault.ElementNotFound, "the page in %s offers no tools.", t.ID).
				Advise("A tool goes with its page. Use locate here.")
		}
		return offeredTool{}, fault.New(fault.ElementNotFound, "the page offers no tool %s.", words.Quote(name)).
			Show("It has: " + t.toolNames(tools))
	}
}

func (r *run) checkToolInput(ctx context.Context, tool offeredTool, input map[string]any) error {
	unchecked, err := wait.For(ctx, func() ([]string, error) { return toolinput.Check(tool.Schema, input) })
	if err == nil || ctx.Err() != nil {
		if len(unchecked) > 0 {
			r.note("qz could not check the schema's %s.", strings.Join(unchecked, " and "))
		}
		return err
	}
	cause := words.Line(r.tab.secrets.Mask(err.Error()), 400)
	if _, isMismatch := errors.AsType[toolinput.Mismatch](err); isMismatch {
		return fault.New(fault.InvalidArguments, "args do not fit the schema of %s.", words.Quote(tool.Name)).
			Show(cause, "schema: "+words.Clip(r.tab.secrets.Mask(tool.Schema), shownSchemaChars))
	}
	return fault.New(fault.ElementNotReady, "the page's schema for %s cannot be used to check args.",
		words.Quote(tool.Name)).Show(cause).Advise("Use the page's controls with locate.")
}

// toolQuestion leaves out the tool's description, in which the page could talk the person into a yes.
func (t *Tab) toolQuestion(site string, asked PageToolCall) policy.Action {
	action := policy.Action{Site: site, Page: t.Info().URL, What: "call the page's tool " + words.Quote(asked.Name)}
	for _, name := range slices.Sorted(maps.Keys(asked.Input)) {
		value, _ := json.Marshal(asked.Input[name]) // It was decoded from JSON.
		line := fmt.Sprintf("%s = %s", words.Quote(name), value)
		if text, isText := asked.Input[name].(string); isText {
			line = fmt.Sprintf("%s = %q", words.Quote(name), text)
		}
		action.Shown = append(action.Shown, t.secrets.Mask(line))
		action.Values += fmt.Sprintf("%q=%s,", name, value)
	}
	return action
}

func (r *run) callTool(ctx context.Context, tool offeredTool, input map[string]any) (json.RawMessage, error) {
	t, doc, name := r.tab, tool.doc, words.Quote(tool.Name)
	if t.refused != nil {
		r.withdraw(ctx, t.refused)
		t.refused = nil
	}
	var call *engine.ToolCall
	err := doc.guard(ctx, 0, func(ctx context.Context) (err error) {
		call, err = doc.session.NewToolCall(ctx)
		return err
	})
	end := sync.OnceFunc(func() {
		// A tool that has opened a dialog is still at work.
		cancel := t.Dialog() == nil
		_ = wait.Detached(ctx, probeTimeout, func(ctx context.Context) error { return call.End(ctx, cancel) })
	})
	if call != nil {
		defer end()
	}
	if err == nil {
		err = r.watch(ctx, nil)
	}
	// The frame's next document may be another site's, with a tool of the same name.
	if err == nil && !doc.isCurrent() {
		err = engine.ErrGone
	}
	if err == nil {
		err = r.send(ctx, func(ctx context.Context) error { return call.Start(ctx, doc.frameID, tool.Name, input) })
	}
	if err == nil {
		err = r.awaitTool(ctx, tool, call)
	}
	if err != nil {
		return nil, err
	}
	answer, hasCome := call.Answer()
	end()
	switch hasLeft := r.hasLeft(doc); {
	case answer.Failure != "" || isErrorResult(answer.Output):
		return nil, fault.New(fault.ScriptFailed, "the page's tool %s failed.", name).
			Show(words.Clip(t.secrets.Mask(answer.Failure+ToolAnswerText(answer.Output)), 2000))
	// The browser answers with an empty list for a tool whose page has gone.
	case hasLeft && (!hasCome || string(answer.Output) == "[]"):
		r.did("Called %s, and its page navigated without an answer.", name)
		return nil, nil
	case hasCome:
		r.did("Called %s.", name)
		// That is how the browser writes a missing value.
		if string(answer.Output) == `"undefined"` {
			return nil, nil
		}
		return answer.Output, nil
	case tool.NeedsSubmit:
		r.did("Gave args to the form %s, which does not submit itself: submit it with locate.", name)
		if tool.Button != "" {
			r.note("Its button: %s", t.withHandles(tool.Button))
		}
		r.receipt.Unverified = true
		return nil, nil
	}
	return nil, fault.New(fault.ToolTimeout, "the page's tool %s did not answer in time, and was cancelled.", name).
		Advise("Look at the page before you call it again. A larger timeout waits longer.")
}

// hasLeft reports whether a document is gone, or the tab is on its way to another.
func (r *run) hasLeft(doc *document) bool { return !doc.isCurrent() || r.tab.navState().target != "" }

// awaitTool waits for the tool's answer for as long as one can come, and for the work that the call has caused.
func (r *run) awaitTool(ctx context.Context, tool offeredTool, call *engine.ToolCall) error {
	end := endOfWait(ctx, timeoutOf(ctx, r.tab.slowed(toolTimeout)))
	for !tool.NeedsSubmit && !r.hasLeft(tool.doc) {
		if _, hasCome := call.Answer(); hasCome {
			break
		}
		if time.Now().After(end) {
			return nil
		}
		if err := wait.Sleep(ctx, pollInterval/2); err != nil {
			return err
		}
	}
	return r.settle(ctx, tool.doc)
}

// toolResult is the form that an answer has if the page follows MCP.
type toolResult struct {
	Content           []struct{ Type, Text string }
	StructuredContent json.RawMessage
	IsError           bool
}

func isErrorResult(answer json.RawMessage) bool {
	var result toolResult
	return json.Unmarshal(answer, &result) == nil && result.IsError
}

// ToolAnswerText returns the answer of a page's tool without the wrapping that a reader does not need.
func ToolAnswerText(answer json.RawMessage) string {
	var text string
	if json.Unmarshal(answer, &text) == nil {
		return text
	}
	var result toolResult
	if json.Unmarshal(answer, &result) != nil || len(result.Content) == 0 || result.Content[0].Type == "" {
		return string(answer)
	}
	var parts []string
	for _, part := range result.Content {
		parts = append(parts, cmp.Or(part.Text, "("+part.Type+")"))
	}
	return words.Join("\n", append(parts, string(result.StructuredContent))...)
}
