package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/anthropics/anthropic-sdk-go/v2"
	anthropicoption "github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/openai/openai-go/v3"
	openaioption "github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"
)

const baseURL = "https://service.invalid"

// sendWithSDK decodes a body with the types of the SDK that serves the path, and has the SDK ask for a stream.
func sendWithSDK(path, apiKey string, body []byte, client *http.Client) error {
	ctx := context.Background()
	openAIOptions := []openaioption.RequestOption{
		openaioption.WithBaseURL(baseURL),
		openaioption.WithAPIKey(apiKey),
		openaioption.WithHTTPClient(client),
		openaioption.WithMaxRetries(0),
	}
	switch path {
	case "/chat/completions":
		var params openai.ChatCompletionNewParams
		if err := json.Unmarshal(body, &params); err != nil {
			return err
		}
		service := openai.NewChatCompletionService(openAIOptions...)
		return service.NewStreaming(ctx, params).Err()
	case "/responses":
		params, err := decodeResponsesRequest(body)
		if err != nil {
			return err
		}
		service := responses.NewResponseService(openAIOptions...)
		return service.NewStreaming(ctx, params).Err()
	case "/v1/messages":
		var params anthropic.MessageNewParams
		if err := json.Unmarshal(body, &params); err != nil {
			return err
		}
		service := anthropic.NewMessageService(
			anthropicoption.WithBaseURL(baseURL),
			anthropicoption.WithAPIKey(apiKey),
			anthropicoption.WithHTTPClient(client),
			anthropicoption.WithMaxRetries(0),
		)
		return service.NewStreaming(ctx, params).Err()
	}
	return fmt.Errorf("no SDK serves %s", path)
}

// decodeResponsesRequest decodes the input item by item. The SDK has three types of message, and its own decoder cannot
// choose among them.
func decodeResponsesRequest(body []byte) (params responses.ResponseNewParams, err error) {
	var raw struct{ Input []json.RawMessage }
	if err := errors.Join(json.Unmarshal(body, &params), json.Unmarshal(body, &raw)); err != nil {
		return params, err
	}
	params.Input = responses.ResponseNewParamsInputUnion{}
	for _, encoded := range raw.Input {
		var message struct{ Role string }
		if err := json.Unmarshal(encoded, &message); err != nil {
			return params, err
		}
		var item responses.ResponseInputItemUnionParam
		switch message.Role {
		case "":
			err = json.Unmarshal(encoded, &item)
		case "assistant":
			err = json.Unmarshal(encoded, &item.OfOutputMessage)
		default:
			err = json.Unmarshal(encoded, &item.OfMessage)
		}
		if err != nil {
			return params, err
		}
		params.Input.OfInputItemList = append(params.Input.OfInputItemList, item)
	}
	return params, nil
}

// normalize changes, in place, the two things in a request that are right although an SDK does not write them so.
func normalize(value any) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			normalize(element)
		}
	case map[string]any:
		// Other makers add this field to Chat Completions. qz sends it only to a service that sent it first, or needs it.
		if value["role"] == "assistant" {
			delete(value, "reasoning_content")
		}
		// Anthropic's SDK reads a plain string here, but writes it as a list of one block.
		if text, isText := value["content"].(string); isText && value["type"] == "tool_result" {
			value["content"] = []any{map[string]any{"type": "text", "text": text}}
		}
		for _, member := range value {
			normalize(member)
		}
	}
}
