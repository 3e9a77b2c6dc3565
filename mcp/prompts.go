package mcp

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// Prompt is an MCP prompt: a message that the person can choose in their client.
type Prompt struct {
	Name, Description string
	Arguments         []Argument
	Text              func(arguments map[string]string) string
}

// Argument is a value that a prompt asks the person for.
type Argument struct{ Name, Description string }

// promptRegistry keeps the server's prompts in step with their source.
type promptRegistry struct {
	source func(roots []string) []Prompt
	// called is set by the first tool call, which is when the client's roots become known.
	called atomic.Bool

	mu      sync.Mutex
	roots   []string
	offered map[string]*sdk.Prompt
	texts   map[string]func(map[string]string) string
}

// OfferPrompts makes the server call source for its prompts whenever they may have changed. Call it before serving.
func (s *Server) OfferPrompts(source func(roots []string) []Prompt) {
	s.prompts.source = source
	s.sdk.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
			if method == "prompts/list" || method == "prompts/get" {
				s.prompts.refresh(s.sdk, nil)
			}
			return next(ctx, method, request)
		}
	})
}

// refresh adds and removes only the prompts that differ, because each change notifies the clients. roots is nil when a
// client is asking for prompts, and not nil after a tool call.
func (b *promptRegistry) refresh(server *sdk.Server, roots []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if roots != nil {
		b.roots = roots
	}
	// Until a client has asked for the prompts, it need not be told of changes.
	if b.source == nil || (b.offered == nil && roots != nil) {
		return
	}
	gone := b.offered
	b.offered, b.texts = map[string]*sdk.Prompt{}, map[string]func(map[string]string) string{}
	for _, prompt := range b.source(b.roots) {
		listed := &sdk.Prompt{Name: prompt.Name, Description: prompt.Description}
		for _, argument := range prompt.Arguments {
			listed.Arguments = append(listed.Arguments,
				&sdk.PromptArgument{Name: argument.Name, Description: argument.Description})
		}
		if !reflect.DeepEqual(gone[prompt.Name], listed) {
			server.AddPrompt(listed, b.get)
		}
		b.offered[prompt.Name], b.texts[prompt.Name] = listed, prompt.Text
		delete(gone, prompt.Name)
	}
	if len(gone) > 0 {
		server.RemovePrompts(slices.Collect(maps.Keys(gone))...)
	}
}

func (b *promptRegistry) get(_ context.Context, request *sdk.GetPromptRequest) (*sdk.GetPromptResult, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	result := &sdk.GetPromptResult{Messages: []*sdk.PromptMessage{}}
	if text := b.texts[request.Params.Name]; text != nil {
		content := &sdk.TextContent{Text: text(request.Params.Arguments)}
		result.Messages = append(result.Messages, &sdk.PromptMessage{Role: "user", Content: content})
	}
	return result, nil
}
