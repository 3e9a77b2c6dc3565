package main

import (
	"context"
	"encoding/json"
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
		var params responses.ResponseNewParams
		if err := json.Unmarshal(body, &params); err != nil {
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
