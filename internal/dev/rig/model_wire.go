package rig

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"

	"qz/internal/words"
)

type object = map[string]any

var wireFormats = map[string]func(turn){
	"/chat/completions": turn.chat,
	"/responses":        turn.responses,
	"/v1/messages":      turn.messages,
}

// turn writes an answer as a stream of events. Each format reports `tokens` input tokens, of which 10 are cached,
// and 20 output tokens.
type turn struct {
	Says
	to        io.Writer
	signature string
	tokens    int
}

func (t turn) send(kind string, event object) {
	if kind != "" {
		event["type"] = kind
		fmt.Fprintf(t.to, "event: %s\n", kind)
	}
	data, _ := json.Marshal(event)
	fmt.Fprintf(t.to, "data: %s\n\n", data)
}

// halves splits a text in two, so that the reader has to join the pieces.
func halves(text string) []string {
	head, tail := words.Split(text, words.Len(text)/2)
	return []string{head, tail}
}

func (t turn) eachCall(visit func(index int, id, tool, args string)) {
	for at := 0; at < len(t.Calls); at += 2 {
		visit(at/2, fmt.Sprintf("call_%s_%d", t.signature, at), t.Calls[at], t.Calls[at+1])
	}
}

func (t turn) chat() {
	delta := func(fields object) { t.send("", object{"choices": []any{object{"index": 0, "delta": fields}}}) }
	for _, half := range halves(t.signature) {
		delta(object{"role": "assistant", "content": nil, "reasoning_content": half})
	}
	for _, half := range halves(t.Text) {
		delta(object{"content": half})
	}
	t.eachCall(func(index int, id, tool, _ string) {
		function := object{"name": tool, "arguments": ""}
		delta(object{"tool_calls": []any{object{"index": index, "id": id, "type": "function", "function": function}}})
	})
	// The pieces of parallel calls come interleaved.
	for half := range 2 {
		t.eachCall(func(index int, _, _, args string) {
			function := object{"arguments": halves(args)[half]}
			delta(object{"tool_calls": []any{object{"index": index, "function": function}}})
		})
	}
	if t.Ending == "error" {
		t.send("", object{
			"error":   object{"code": 502, "message": "Provider disconnected"},
			"choices": []any{object{"finish_reason": "error"}},
		})
	} else if t.Ending != "cut" {
		last := object{"index": 0, "delta": object{}, "finish_reason": cmp.Or(t.Ending, "tool_calls")}
		t.send("", object{"choices": []any{last}})
		t.send("", object{"choices": []any{}, "usage": object{
			"prompt_tokens":         t.tokens,
			"completion_tokens":     20,
			"prompt_tokens_details": object{"cached_tokens": 10},
		}})
		fmt.Fprint(t.to, "data: [DONE]\n\n")
	}
}

func (t turn) responses() {
	output := []any{object{"type": "reasoning", "id": "rs_1", "summary": []any{}, "encrypted_content": t.signature}}
	if t.Text != "" {
		content := []any{object{"type": "output_text", "text": t.Text}}
		output = append(output, object{"type": "message", "id": "msg_1", "role": "assistant", "content": content})
	}
	t.eachCall(func(_ int, id, tool, args string) {
		call := object{"type": "function_call", "id": "fc_" + id, "call_id": id, "name": tool, "arguments": args}
		output = append(output, call)
	})
	t.send("response.created", object{"response": object{"status": "in_progress", "error": nil}})
	for at, each := range output {
		t.send("response.output_item.done", object{"output_index": at, "item": each})
	}
	usage := object{"input_tokens": t.tokens, "output_tokens": 20, "input_tokens_details": object{"cached_tokens": 10}}
	response := object{"output": output, "error": nil, "usage": usage}
	switch t.Ending {
	case "error":
		failure := object{"code": "server_error", "message": "Provider disconnected"}
		t.send("response.failed", object{"response": object{"error": failure}})
	case "length":
		response["incomplete_details"] = object{"reason": "max_output_tokens"}
		t.send("response.incomplete", object{"response": response})
	case "":
		t.send("response.completed", object{"response": response})
	}
}

func (t turn) messages() {
	index := 0
	block := func(start object, kind, field, content string) {
		t.send("content_block_start", object{"index": index, "content_block": start})
		for _, half := range halves(content) {
			t.send("content_block_delta", object{"index": index, "delta": object{"type": kind, field: half}})
		}
		t.send("content_block_stop", object{"index": index})
		index++
	}
	usage := object{"input_tokens": t.tokens - 10, "cache_read_input_tokens": 10, "output_tokens": 1}
	t.send("message_start", object{"message": object{"role": "assistant", "content": []any{}, "usage": usage}})
	t.send("ping", object{})
	block(object{"type": "thinking", "thinking": ""}, "signature_delta", "signature", t.signature)
	block(object{"type": "text", "text": ""}, "text_delta", "text", t.Text)
	t.eachCall(func(_ int, id, tool, args string) {
		start := object{"type": "tool_use", "id": id, "name": tool, "input": object{}}
		block(start, "input_json_delta", "partial_json", args)
	})
	if t.Ending == "error" {
		t.send("error", object{"error": object{"type": "overloaded_error", "message": "Provider disconnected"}})
	} else if t.Ending != "cut" {
		reason := "tool_use"
		if t.Ending == "length" {
			reason = "max_tokens"
		}
		t.send("message_delta", object{"delta": object{"stop_reason": reason}, "usage": object{"output_tokens": 20}})
		t.send("message_stop", object{})
	}
}
