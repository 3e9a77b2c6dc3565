package rig

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// ModelKey is the only one that a scripted model takes.
const ModelKey = "sk-scripted-key"

// Seen is a request to a scripted model, whatever its wire format.
type Seen struct {
	context.Context
	// First is the conversation's opening, and Latest all that has been added since the model's last turn.
	First, Latest string
	// Turn counts the model's earlier turns in this conversation.
	Turn, Images int
	Tools        []string
	Body         string
}

// Says is a scripted model's answer.
type Says struct {
	Text string
	// Calls holds a tool and its arguments, in turn.
	Calls []string
	// Status refuses the request, with Text as the body.
	Status int
	Header http.Header
	// Ending is "cut" for a stream that breaks off, "error" for an error within it, or "length".
	Ending string
}

// Calls is a turn of tool calls.
func Calls(toolsAndArgs ...string) Says { return Says{Calls: toolsAndArgs} }

// Finish is a task's last turn.
func Finish(outcome, summary string) Says {
	return Calls("finish", fmt.Sprintf(`{"outcome": %q, "summary": %q}`, outcome, summary))
}

// item is a message, an item or a block of any of the formats.
type item struct {
	Type, Role, Text, ID, Name, Output, Arguments, Signature string
	Content                                                  json.RawMessage
	CallID                                                   string `json:"call_id"`
	ToolCallID                                               string `json:"tool_call_id"`
	ToolUseID                                                string `json:"tool_use_id"`
	Reasoning                                                string `json:"reasoning_content"`
	Encrypted                                                string `json:"encrypted_content"`
	ToolCalls                                                []item `json:"tool_calls"`
	Function                                                 *item
}

// reading checks a history as services do: each call is answered, and each turn comes back with reasoning that is signed over all before it.
type reading struct {
	Seen
	unanswered map[string]bool
	fault      string
	told       string
	signed     bool
}

func (r *reading) signature() string { return fmt.Sprintf("%x", sha256.Sum256([]byte(r.told)))[:12] }

func (r *reading) hear(text string) {
	if r.told, r.Latest, r.signed = r.told+text, r.Latest+text+"\n", false; r.Turn == 0 {
		r.First += text
	}
}

func (r *reading) read(part item, role string) {
	role = cmp.Or(part.Role, role)
	if signature := part.Reasoning + part.Encrypted + part.Signature; signature != "" {
		if signature != r.signature() || len(r.unanswered) > 0 {
			r.fault = "the history before a turn was changed, or a call has no answer"
		}
		r.Turn, r.Latest, r.signed = r.Turn+1, "", true
	}
	if part.Function != nil || part.Type == "function_call" || part.Type == "tool_use" {
		if r.unanswered[cmp.Or(part.CallID, part.ID)] = true; !r.signed || (part.Function != nil && !json.Valid([]byte(part.Function.Arguments))) {
			r.fault = "a call came back without its reasoning, or with malformed arguments"
		}
	} else {
		delete(r.unanswered, part.CallID+part.ToolCallID+part.ToolUseID)
	}
	var text string
	var inner []item
	_, _ = json.Unmarshal(part.Content, &text), json.Unmarshal(part.Content, &inner)
	if text += part.Text + part.Output; text != "" && role != "assistant" && role != "system" {
		r.hear(text)
	} else if strings.Contains(part.Type, "image") {
		r.Images++
	}
	for _, each := range append(inner, part.ToolCalls...) {
		r.read(each, role)
	}
}

// NewModel serves a scripted model in the three wire formats, and returns its URL.
func NewModel(t testing.TB, answer func(Seen) Says) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var request struct {
			Messages, Input, Tools []item
			Stream                 bool
		}
		stream, err := wireFormats[r.URL.Path], json.Unmarshal(body, &request)
		history := reading{Seen: Seen{Context: r.Context(), Body: string(body)}, unanswered: map[string]bool{}}
		for _, each := range append(request.Messages, request.Input...) {
			history.read(each, "")
		}
		for _, tool := range request.Tools {
			history.Tools = append(history.Tools, cmp.Or(tool.Function, &tool).Name)
		}
		if key := r.Header.Get("X-Api-Key") + strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "); key != ModelKey {
			http.Error(w, fmt.Sprintf(`{"error": {"message": "Incorrect key: %s"}}`, key), http.StatusUnauthorized)
			return
		} else if stream == nil || err != nil || !request.Stream || history.fault != "" || len(history.unanswered) > 0 {
			t.Errorf("a service would refuse this request to %s: %s %v %v", r.URL.Path, history.fault, history.unanswered, err)
			http.Error(w, "refused", http.StatusBadRequest)
			return
		}
		says := answer(history.Seen)
		if maps.Copy(w.Header(), says.Header); says.Status != 0 {
			http.Error(w, says.Text, says.Status)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, ": processing\n\n")
		stream(turn{says, w, history.signature(), len(body) / 4})
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}
