package model

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"
)

// openAIOptions takes nothing from the environment, and leaves retries to Complete, which also retries a stream that is cut.
func (a attempt) openAIOptions(request object) []option.RequestOption {
	return []option.RequestOption{
		option.WithBaseURL(a.URL), option.WithAPIKey(a.Key), option.WithHTTPClient(client), option.WithMaxRetries(0),
		option.WithMiddleware(refusals), option.WithRequestBody("application/json", bodyOf(request)),
	}
}

func openAITrouble(err error) error {
	if within, ok := errors.AsType[*ssestream.StreamError](err); ok {
		return saidIn(string(within.Event.Data))
	}
	return err
}

func chatInput(input Input) (messages []any) {
	for _, result := range input.Results {
		messages = append(messages, object{"role": "tool", "tool_call_id": result.ID, "content": result.Text})
	}
	// A tool's message cannot hold an image.
	if len(input.Images) > 0 {
		parts := []any{object{"type": "text", "text": cmp.Or(input.Text, "The pictures:")}}
		for _, image := range input.Images {
			parts = append(parts, object{"type": "image_url", "image_url": object{"url": dataURL(image)}})
		}
		return append(messages, object{"role": "user", "content": parts})
	} else if input.Text != "" {
		return append(messages, object{"role": "user", "content": input.Text})
	}
	return messages
}

// chatTurn gathers a reply's chunks.
type chatTurn struct {
	Reply
	finish string
	// indexes holds each call's number in the stream, and extras what Gemini signs it with.
	indexes []int64
	extras  map[int]json.RawMessage
	// reasoning is DeepSeek's and Fireworks's, and details OpenRouter's. They refuse a history that lacks it.
	reasoning *string
	details   []object
}

func (a attempt) chat(ctx context.Context) (*Reply, error) {
	var tools []any
	for _, tool := range a.Tools {
		tools = append(tools, object{"type": "function", "function": object{"name": tool.Name, "description": tool.Doc, "parameters": tool.Schema}})
	}
	service := openai.NewChatCompletionService()
	stream := service.NewStreaming(ctx, openai.ChatCompletionNewParams{}, a.openAIOptions(object{
		"model": a.Name(), "tools": tools, "stream_options": object{"include_usage": true},
		"messages": append([]any{object{"role": "system", "content": a.System}}, a.history(chatInput)...),
	})...)
	defer stream.Close()
	turn := chatTurn{extras: map[int]json.RawMessage{}}
	if a.Service() == "deepseek" {
		turn.reasoning = new("")
	}
	for stream.Next() {
		a.alive()
		turn.add(stream.Current())
	}
	if err := stream.Err(); err != nil {
		return nil, openAITrouble(err)
	} else if slices.Contains([]string{"", "error", "insufficient_system_resource"}, turn.finish) {
		return nil, errCut
	}
	return turn.reply(), nil
}

func (t *chatTurn) add(chunk openai.ChatCompletionChunk) {
	if usage := chunk.Usage; usage.PromptTokens > 0 {
		t.Usage = Usage{int(usage.PromptTokens), int(usage.PromptTokensDetails.CachedTokens), int(usage.CompletionTokens)}
	}
	for _, choice := range chunk.Choices {
		delta := choice.Delta
		t.Text, t.finish = t.Text+delta.Content+delta.Refusal, cmp.Or(choice.FinishReason, t.finish)
		t.Refused = t.Refused || delta.Refusal != ""
		t.addReasoning(delta.RawJSON())
		for _, part := range delta.ToolCalls {
			at := len(t.Calls) - 1
			for at >= 0 && t.indexes[at] != part.Index {
				at--
			}
			// Some services give every call the same index.
			if at < 0 || (part.ID != "" && part.ID != t.Calls[at].ID) {
				at, t.Calls, t.indexes = len(t.Calls), append(t.Calls, Call{ID: part.ID}), append(t.indexes, part.Index)
			}
			t.Calls[at].Tool, t.Calls[at].Args = cmp.Or(t.Calls[at].Tool, part.Function.Name), t.Calls[at].Args+part.Function.Arguments
			if extra := part.JSON.ExtraFields["extra_content"].Raw(); extra != "" {
				t.extras[at] = json.RawMessage(extra)
			}
		}
	}
}

func (t *chatTurn) addReasoning(delta string) {
	var more struct {
		Content *string  `json:"reasoning_content"`
		Details []object `json:"reasoning_details"`
	}
	if _ = json.Unmarshal([]byte(delta), &more); more.Content != nil {
		t.reasoning = new(*cmp.Or(t.reasoning, new("")) + *more.Content)
	}
	for _, piece := range more.Details {
		last := len(t.details) - 1
		if last < 0 || t.details[last]["type"] != piece["type"] || t.details[last]["index"] != piece["index"] || piece["data"] != nil {
			t.details = append(t.details, piece)
			continue
		}
		for key, value := range piece {
			sofar, _ := t.details[last][key].(string)
			if text, isText := value.(string); isText && (key == "text" || key == "summary") {
				t.details[last][key] = sofar + text
			} else if value != nil && value != "" {
				t.details[last][key] = value
			}
		}
	}
}

func (t *chatTurn) reply() *Reply {
	message := object{"role": "assistant", "content": t.Text}
	var calls []any
	for at := range t.Calls {
		call := &t.Calls[at]
		call.ID = cmp.Or(call.ID, rand.Text()[:9])
		echoed := object{"id": call.ID, "type": "function", "function": object{"name": call.Tool, "arguments": objectOrEmpty(call.Args)}}
		if extra := t.extras[at]; extra != nil {
			echoed["extra_content"] = extra
		}
		calls = append(calls, echoed)
		message["tool_calls"] = calls
	}
	if t.reasoning != nil {
		message["reasoning_content"] = *t.reasoning
	}
	if t.details != nil {
		message["reasoning_details"] = t.details
	}
	t.echo, t.Cut, t.Refused = []any{message}, t.finish == "length", t.Refused || t.finish == "content_filter"
	// Some services refuse a history with an empty turn.
	if t.Text == "" && t.Calls == nil {
		t.echo = nil
	}
	return &t.Reply
}
