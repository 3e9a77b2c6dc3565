package rig

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"

	"qz/internal/words"
)

type object = map[string]any

var wireFormats = map[string]func(turn){"/chat/completions": turn.chat, "/responses": turn.responses, "/v1/messages": turn.messages}

// turn is an answer on its way out. Each format reports `tokens` of input, 10 of them cached, and 20 of output.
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
		delta(object{"tool_calls": []any{object{"index": index, "id": id, "type": "function", "function": object{"name": tool, "arguments": ""}}}})
	})
	// The pieces of parallel calls come interleaved.
	for half := range 2 {
		t.eachCall(func(index int, _, _, args string) {
			delta(object{"tool_calls": []any{object{"index": index, "function": object{"arguments": halves(args)[half]}}}})
		})
	}
	if t.Ending == "error" {
		t.send("", object{"error": object{"code": 502, "message": "Provider disconnected"}, "choices": []any{object{"finish_reason": "error"}}})
	} else if t.Ending != "cut" {
		t.send("", object{"choices": []any{object{"index": 0, "delta": object{}, "finish_reason": cmp.Or(t.Ending, "tool_calls")}}})
		t.send("", object{"choices": []any{}, "usage": object{"prompt_tokens": t.tokens, "completion_tokens": 20, "prompt_tokens_details": object{"cached_tokens": 10}}})
		fmt.Fprint(t.to, "data: [DONE]\n\n")
	}
}

func (t turn) responses() {
	output := []any{object{"type": "reasoning", "id": "rs_1", "summary": []any{}, "encrypted_content": t.signature}}
	if t.Text != "" {
		output = append(output, object{"type": "message", "id": "msg_1", "role": "assistant", "content": []any{object{"type": "output_text", "text": t.Text}}})
	}
	t.eachCall(func(_ int, id, tool, args string) {
		output = append(output, object{"type": "function_call", "id": "fc_" + id, "call_id": id, "name": tool, "arguments": args})
	})
	t.send("response.created", object{"response": object{"status": "in_progress", "error": nil}})
	for at, each := range output {
		t.send("response.output_item.done", object{"output_index": at, "item": each})
	}
	response := object{"output": output, "error": nil, "usage": object{"input_tokens": t.tokens, "output_tokens": 20, "input_tokens_details": object{"cached_tokens": 10}}}
	switch t.Ending {
	case "error":
		t.send("response.failed", object{"response": object{"error": object{"code": "server_error", "message": "Provider disconnected"}}})
	case "length":
		response["incomplete_details"] = object{"reason": "max_output_tokens"}
		t.send("response.incomplete", object{"response": response})
	case "":
		t.send("response.completed", object{"response": response})
	}
}

func (t turn) messages() {
	index := 0
	block := func(start object, kind, key, content string) {
		t.send("content_block_start", object{"index": index, "content_block": start})
		for _, half := range halves(content) {
			t.send("content_block_delta", object{"index": index, "delta": object{"type": kind, key: half}})
		}
		t.send("content_block_stop", object{"index": index})
		index++
	}
	t.send("message_start", object{"message": object{"role": "assistant", "content": []any{}, "usage": object{"input_tokens": t.tokens - 10, "cache_read_input_tokens": 10, "output_tokens": 1}}})
	t.send("ping", object{})
	block(object{"type": "thinking", "thinking": ""}, "signature_delta", "signature", t.signature)
	block(object{"type": "text", "text": ""}, "text_delta", "text", t.Text)
	t.eachCall(func(_ int, id, tool, args string) {
		block(object{"type": "tool_use", "id": id, "name": tool, "input": object{}}, "input_json_delta", "partial_json", args)
	})
	if t.Ending == "error" {
		t.send("error", object{"error": object{"type": "overloaded_error", "message": "Provider disconnected"}})
	} else if t.Ending != "cut" {
		t.send("message_delta", object{"delta": object{"stop_reason": map[string]string{"": "tool_use", "length": "max_tokens"}[t.Ending]}, "usage": object{"output_tokens": 20}})
		t.send("message_stop", object{})
	}
}
