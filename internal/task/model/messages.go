package model

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
)

// longestReply is in tokens, thinking included. This format requires one.
const longestReply = 16_000

var cached = object{"type": "ephemeral"}

func messagesInput(input Input) []any {
	var blocks []object
	for _, result := range input.Results {
		blocks = append(blocks, object{"type": "tool_result", "tool_use_id": result.ID, "content": result.Text, "is_error": result.Failed})
	}
	for _, image := range input.Images {
		blocks = append(blocks, object{"type": "image", "source": object{"type": "base64", "media_type": image.MIME, "data": image.Data}})
	}
	if input.Text != "" {
		blocks = append(blocks, object{"type": "text", "text": input.Text})
	}
	return []any{object{"role": "user", "content": blocks}}
}

func (a attempt) messagesRequest() object {
	var tools []any
	for _, tool := range a.Tools {
		tools = append(tools, object{"name": tool.Name, "description": tool.Doc, "input_schema": tool.Schema})
	}
	history := a.history(messagesInput)
	latest := history[len(history)-1].(object)["content"].([]object)
	latest[len(latest)-1]["cache_control"] = cached
	return object{
		"model": a.Name(), "max_tokens": min(longestReply, a.Context/4), "tools": tools, "messages": history,
		"system": []any{object{"type": "text", "text": a.System, "cache_control": cached}},
	}
}

func (a attempt) messages(ctx context.Context) (*Reply, error) {
	key := option.WithAPIKey(a.Key)
	if a.Service() == "kimi" {
		key = option.WithAuthToken(a.Key)
	}
	service := anthropic.NewMessageService()
	stream := service.NewStreaming(ctx, anthropic.MessageNewParams{},
		option.WithBaseURL(a.URL), key, option.WithHTTPClient(client), option.WithMaxRetries(0),
		option.WithMiddleware(refusals), option.WithRequestBody("application/json", bodyOf(a.messagesRequest())))
	defer stream.Close()
	turn := messagesTurn{blocks: map[int64]object{}}
	for stream.Next() {
		a.alive()
		if event := stream.Current(); event.Type == "message_stop" {
			return turn.reply()
		} else if err := turn.add(event); err != nil {
			return nil, err
		}
	}
	if within, ok := errors.AsType[*anthropic.Error](stream.Err()); ok {
		return nil, saidIn(within.RawJSON())
	}
	return nil, cmp.Or(stream.Err(), errCut)
}

// messagesTurn gathers a reply's blocks. The SDK's own accumulator gives up on a call whose arguments are malformed.
type messagesTurn struct {
	order  []int64
	blocks map[int64]object
	stop   string
	usage  struct {
		Fresh   int `json:"input_tokens"`
		Written int `json:"cache_creation_input_tokens"`
		Read    int `json:"cache_read_input_tokens"`
		Output  int `json:"output_tokens"`
	}
}

func (t *messagesTurn) add(event anthropic.MessageStreamEventUnion) error {
	switch delta := event.Delta; event.Type {
	case "message_start":
		_ = json.Unmarshal([]byte(event.Message.Usage.RawJSON()), &t.usage)
	case "message_delta":
		t.stop, _ = string(delta.StopReason), json.Unmarshal([]byte(event.Usage.RawJSON()), &t.usage)
	case "content_block_start":
		block := object{}
		t.order, t.blocks[event.Index] = append(t.order, event.Index), block
		return json.Unmarshal([]byte(event.ContentBlock.RawJSON()), &block)
	case "content_block_delta":
		for key, more := range map[string]string{"text": delta.Text, "thinking": delta.Thinking, "signature": delta.Signature, "partial": delta.PartialJSON} {
			if block := t.blocks[event.Index]; more != "" && block != nil {
				block[key] = textAt(block, key) + more
			}
		}
	}
	return nil
}

func textAt(block object, key string) string {
	text, _ := block[key].(string)
	return text
}

func (t *messagesTurn) reply() (*Reply, error) {
	reply := &Reply{
		Usage: Usage{t.usage.Fresh + t.usage.Written + t.usage.Read, t.usage.Read, t.usage.Output},
		Cut:   t.stop == "max_tokens", Refused: t.stop == "refusal",
	}
	if t.stop == "model_context_window_exceeded" {
		return nil, trouble{body: t.stop}
	}
	var content []object
	for _, index := range t.order {
		block := t.blocks[index]
		if block["type"] == "tool_use" {
			whole, _ := json.Marshal(block["input"])
			call := Call{textAt(block, "id"), textAt(block, "name"), cmp.Or(textAt(block, "partial"), string(whole))}
			reply.Calls, block["input"] = append(reply.Calls, call), json.RawMessage(objectOrEmpty(call.Args))
			delete(block, "partial")
		}
		// An empty text, or an empty message, is refused in a history.
		if reply.Text += textAt(block, "text"); block["type"] != "text" || strings.TrimSpace(textAt(block, "text")) != "" {
			content = append(content, block)
		}
	}
	if strings.TrimSpace(reply.Text) != "" || reply.Calls != nil {
		reply.echo = []any{object{"role": "assistant", "content": content}}
	}
	return reply, nil
}
