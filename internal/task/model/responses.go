package model

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/openai/openai-go/v3/responses"
)

func responsesInput(input Input) (items []any) {
	for _, result := range input.Results {
		items = append(items, object{"type": "function_call_output", "call_id": result.ID, "output": result.Text})
	}
	var parts []any
	if input.Text != "" {
		parts = append(parts, object{"type": "input_text", "text": input.Text})
	}
	for _, image := range input.Images {
		parts = append(parts, object{"type": "input_image", "image_url": dataURL(image), "detail": "auto"})
	}
	if parts != nil {
		items = append(items, object{"role": "user", "content": parts})
	}
	return items
}

// responses has the service store nothing, so its reasoning travels, encrypted, with the conversation.
func (a attempt) responses(ctx context.Context) (*Reply, error) {
	var tools []any
	for _, tool := range a.Tools {
		// A strict schema would make every argument required.
		tools = append(tools, object{"type": "function", "name": tool.Name, "description": tool.Doc, "parameters": tool.Schema, "strict": false})
	}
	request := object{"model": a.Name(), "instructions": a.System, "tools": tools, "input": a.history(responsesInput), "store": false}
	if !a.unreasoning.Load() {
		request["include"] = []string{"reasoning.encrypted_content"}
	}
	service := responses.NewResponseService()
	stream := service.NewStreaming(ctx, responses.ResponseNewParams{}, a.openAIOptions(request)...)
	if err := stream.Err(); err != nil && request["include"] != nil && strings.Contains(err.Error(), "ncrypted content is not supported") {
		a.unreasoning.Store(true)
		return a.responses(ctx)
	}
	defer stream.Close()
	for stream.Next() {
		a.alive()
		switch event := stream.Current(); event.Type {
		case "error":
			return nil, saidIn(event.RawJSON())
		case "response.failed":
			return nil, saidIn(event.Response.Error.RawJSON())
		case "response.completed", "response.incomplete":
			return replyIn(event.Response), nil
		}
	}
	return nil, cmp.Or(openAITrouble(stream.Err()), errCut)
}

func replyIn(response responses.Response) *Reply {
	usage, why := response.Usage, response.IncompleteDetails.Reason
	reply := &Reply{
		Usage: Usage{int(usage.InputTokens), int(usage.InputTokensDetails.CachedTokens), int(usage.OutputTokens)},
		Cut:   why != "" && why != "content_filter", Refused: why == "content_filter",
	}
	for _, output := range response.Output {
		var item struct {
			Type, Name, Arguments string
			CallID                string `json:"call_id"`
			Content               []struct{ Text, Refusal string }
		}
		raw := json.RawMessage(output.RawJSON())
		if _ = json.Unmarshal(raw, &item); item.Type == "function_call" {
			reply.Calls = append(reply.Calls, Call{item.CallID, item.Name, item.Arguments})
		} else if item.Type == "message" {
			for _, part := range item.Content {
				reply.Text, reply.Refused = reply.Text+part.Text+part.Refusal, reply.Refused || part.Refusal != ""
			}
		}
		reply.echo = append(reply.echo, raw)
	}
	// Reasoning that led to nothing is refused in a history.
	if reply.Text == "" && reply.Calls == nil {
		reply.echo = nil
	}
	return reply
}
