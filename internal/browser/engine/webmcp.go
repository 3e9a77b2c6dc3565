package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"sync"
)

// ToolAnswer is how a call of a page's tool ended.
type ToolAnswer struct {
	// Output is nil if the call failed. Failure then says why.
	Output  json.RawMessage
	Failure string
}

// ToolCall is a call of a tool that a page offers through WebMCP. It must be ended.
type ToolCall struct {
	session *Session

	mu sync.Mutex
	id string
	// answers holds them by id: one may be handled before the reply that gives the id.
	answers map[string]ToolAnswer
}

// NewToolCall sends nothing to the page's own scripts.
func (s *Session) NewToolCall(ctx context.Context) (*ToolCall, error) {
	call := &ToolCall{session: s, answers: map[string]ToolAnswer{}}
	s.cdp.On("WebMCP.toolResponded", call.responded)
	return call, s.Send(ctx, "WebMCP.enable", nil, nil)
}

func (c *ToolCall) responded(params map[string]any) {
	var event struct {
		InvocationID, Status, ErrorText string
		Output                          json.RawMessage
		Exception                       struct {
			Description string
			Value       any
		}
	}
	if convert(params, &event) != nil {
		return
	}
	answer := ToolAnswer{Output: event.Output}
	if event.Exception.Value != nil {
		event.Exception.Description = fmt.Sprint(event.Exception.Value)
	}
	if event.Status != "Completed" {
		answer = ToolAnswer{Failure: cmp.Or(event.Exception.Description, event.ErrorText, event.Status)}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.answers[event.InvocationID] = answer
}

// Start calls a frame's tool, and does not wait for its answer.
func (c *ToolCall) Start(ctx context.Context, frameID, name string, input map[string]any) error {
	var reply struct{ InvocationID string }
	err := c.session.Send(ctx, "WebMCP.invokeTool", Params{"frameId": frameID, "toolName": name, "input": input}, &reply)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.id = reply.InvocationID
	return err
}

// Answer reports false while there is none.
func (c *ToolCall) Answer() (ToolAnswer, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	answer, hasCome := c.answers[c.id]
	return answer, hasCome
}

// End cancels the call if `cancel` is true and it has had no answer. A page that is gone or stopped makes it fail.
func (c *ToolCall) End(ctx context.Context, cancel bool) error {
	c.session.cdp.RemoveListeners("WebMCP.toolResponded")
	if _, hasCome := c.Answer(); cancel && !hasCome && c.id != "" {
		_ = c.session.Send(ctx, "WebMCP.cancelInvocation", Params{"invocationId": c.id}, nil) // It may just have ended.
	}
	return c.session.Send(ctx, "WebMCP.disable", nil, nil)
}
