package rig

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// item has the fields of a message, an item or a block, in any of the wire formats.
type item struct {
	Type, Role, Text, ID, Name   string
	Output, Arguments, Signature string
	Content                      json.RawMessage
	Function                     *item

	CallID     string `json:"call_id"`
	ToolCallID string `json:"tool_call_id"`
	ToolUseID  string `json:"tool_use_id"`
	Reasoning  string `json:"reasoning_content"`
	Encrypted  string `json:"encrypted_content"`
	ToolCalls  []item `json:"tool_calls"`
}

// history checks a conversation as services do. Each call must have an answer. Each turn of the model must come back
// with its reasoning, which is signed over all the text before it.
type history struct {
	Seen
	// unanswered holds the IDs of calls.
	unanswered map[string]bool
	// allText is everything that the model was told so far.
	allText string
	// signed is true inside a turn of the model whose reasoning came back.
	signed bool
	err    error
}

// readHistory reads the body of a request. Its error says why a service would refuse the request.
func readHistory(body []byte) (*history, error) {
	var request struct {
		Messages, Input, Tools []item
		Stream                 bool
	}
	if err := json.Unmarshal(body, &request); err != nil {
		return nil, err
	}
	if !request.Stream {
		return nil, errors.New("it does not ask for a stream")
	}
	h := &history{Seen: Seen{Body: string(body)}, unanswered: map[string]bool{}}
	for _, each := range append(request.Messages, request.Input...) {
		h.read(each, "")
	}
	for _, tool := range request.Tools {
		h.Tools = append(h.Tools, cmp.Or(tool.Function, &tool).Name)
	}
	if len(h.unanswered) > 0 {
		return nil, fmt.Errorf("these calls have no answer: %v", h.unanswered)
	}
	return h, h.err
}

func (h *history) signature() string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(h.allText)))[:12]
}

func (h *history) read(part item, role string) {
	role = cmp.Or(part.Role, role)
	if signature := part.Reasoning + part.Encrypted + part.Signature; signature != "" {
		h.beginTurn(signature)
	}
	if part.Function != nil || part.Type == "function_call" || part.Type == "tool_use" {
		h.addCall(part)
	} else {
		delete(h.unanswered, part.CallID+part.ToolCallID+part.ToolUseID)
	}
	// Content is either a text or a list of items.
	var text string
	var inner []item
	_ = json.Unmarshal(part.Content, &text)
	_ = json.Unmarshal(part.Content, &inner)
	text += part.Text + part.Output
	if text != "" && role != "assistant" && role != "system" {
		h.addText(text)
	} else if strings.Contains(part.Type, "image") {
		h.Images++
	}
	for _, each := range append(inner, part.ToolCalls...) {
		h.read(each, role)
	}
}

func (h *history) beginTurn(signature string) {
	if signature != h.signature() || len(h.unanswered) > 0 {
		h.err = errors.New("the history before a turn was changed, or a call has no answer")
	}
	h.Turn++
	h.Latest = ""
	h.signed = true
}

func (h *history) addCall(call item) {
	h.unanswered[cmp.Or(call.CallID, call.ID)] = true
	malformed := call.Function != nil && !json.Valid([]byte(call.Function.Arguments))
	if !h.signed || malformed {
		h.err = errors.New("a call came back without its reasoning, or with malformed arguments")
	}
}

func (h *history) addText(text string) {
	h.allText += text
	h.Latest += text + "\n"
	h.signed = false
	if h.Turn == 0 {
		h.First += text
	}
}
