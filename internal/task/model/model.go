// Package model talks to model services in three wire formats: OpenAI's Chat Completions and Responses, and
// Anthropic's Messages. A conversation is only ever appended to, because services sign the model's reasoning over
// everything that came before it.
package model

import (
	"encoding/base64"
	"encoding/json"
	"strings"

	"qz/catalog"
)

// Tool describes a tool that the model may call.
type Tool struct {
	Name, Doc string
	Schema    any
}

// Call is a tool call that the model made. Args may be invalid JSON.
type Call struct{ ID, Tool, Args string }

// Result is the answer to the Call with the same ID.
type Result struct {
	ID, Text string
	Failed   bool
}

// Input is what the model is told before a reply.
type Input struct {
	Results []Result
	Text    string
	Images  []catalog.Image
}

// Usage counts tokens. Input includes the Cached tokens.
type Usage struct {
	Input  int `json:"input"`
	Cached int `json:"cached"`
	Output int `json:"output"`
}

// Reply is one complete turn of the model.
type Reply struct {
	Text  string
	Calls []Call
	Usage Usage
	// Cut is true if the reply reached the limit on its length.
	Cut bool
	// Refused is true if the model or a content filter refused to continue.
	Refused bool

	// echo is the turn as later requests must repeat it, including the model's reasoning.
	echo []any
}

// Conversation is everything that was sent and received so far. It has one more Input than Replies.
type Conversation struct {
	System  string
	Tools   []Tool
	Inputs  []Input
	Replies []*Reply
}

// object is a JSON object. Requests are built from these, and not from structs, so that fields which a service added
// to a reply go back to it unchanged.
type object = map[string]any

// history returns the conversation in a service's format. encode converts one Input to that format.
func (c *Conversation) history(encode func(Input) []any) []any {
	var items []any
	for turn, input := range c.Inputs {
		items = append(items, encode(input)...)
		if turn < len(c.Replies) {
			items = append(items, c.Replies[turn].echo...)
		}
	}
	return items
}

func dataURL(image catalog.Image) string {
	return "data:" + image.MIME + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}

// objectOrEmpty returns args if it is a JSON object, and "{}" otherwise. Services refuse a history that holds
// malformed arguments, even if their own model wrote them.
func objectOrEmpty(args string) string {
	if !strings.HasPrefix(strings.TrimSpace(args), "{") || !json.Valid([]byte(args)) {
		return "{}"
	}
	return args
}
