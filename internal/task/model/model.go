// Package model is the gateway to model services. A conversation with one is only ever added to,
// as services sign their reasoning over all that came before it.
package model

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"qz/catalog"
	"qz/internal/config"
	"qz/internal/fault"
)

const (
	attempts     = 6
	firstBackoff = 500 * time.Millisecond
	// silence is how long a stream may say nothing. A model that reasons can be quiet for minutes.
	silence = 5 * time.Minute
)

// Tool is one that the model may call.
type Tool struct {
	Name, Doc string
	Schema    any
}

// Call is the model's. Its Args may be no JSON at all.
type Call struct{ ID, Tool, Args string }

// Result answers a Call.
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

// Usage counts tokens. Cached ones are among the Input too.
type Usage struct {
	Input  int `json:"input"`
	Cached int `json:"cached"`
	Output int `json:"output"`
}

// Reply is one whole turn of the model's.
type Reply struct {
	Text  string
	Calls []Call
	Usage Usage
	// Cut is true for one that reached the limit on its length. Refused is true where the model or a filter would not go on.
	Cut, Refused bool

	// echo is the turn as the service wants it back, reasoning and all.
	echo []any
}

// Conversation has one more Input than Replies.
type Conversation struct {
	System  string
	Tools   []Tool
	Inputs  []Input
	Replies []*Reply
}

type object = map[string]any

// history is the conversation in a service's format.
func (c *Conversation) history(encode func(Input) []any) (items []any) {
	for at, input := range c.Inputs {
		if items = append(items, encode(input)...); at < len(c.Replies) {
			items = append(items, c.Replies[at].echo...)
		}
	}
	return items
}

func dataURL(image catalog.Image) string {
	return "data:" + image.MIME + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
}

// objectOrEmpty is for echoing arguments: services refuse a history in which they are malformed.
func objectOrEmpty(args string) string {
	if !strings.HasPrefix(strings.TrimSpace(args), "{") || !json.Valid([]byte(args)) {
		return "{}"
	}
	return args
}

// bodyOf encodes a request. It is written here, and not with the SDKs' types, so that what a service added to a reply goes back to it whole.
func bodyOf(request object) []byte {
	encoded, _ := json.Marshal(request)
	return encoded
}

// Gateway reaches one model. It may be used from many goroutines.
type Gateway struct {
	config.Model
	// unreasoning is set for a model that refuses to be asked for its reasoning.
	unreasoning atomic.Bool
	// sleep replaces the wait between attempts, in tests.
	sleep func(time.Duration)
}

// attempt is one request. Its stream calls alive at each event.
type attempt struct {
	*Gateway
	*Conversation
	alive func()
}

// client follows no redirect, which would take the key and the pages to a service that the person has not agreed to.
var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// Complete returns the next reply. It tries again where that may help, and says so to `news`.
// Its error is ErrTooLong, ErrNoImages, the context's cause, or a fault that says what the service said.
func (g *Gateway) Complete(ctx context.Context, conversation *Conversation, news func(string)) (*Reply, error) {
	for tried := 1; ; tried++ {
		reply, err := g.try(ctx, conversation)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		} else if err == nil {
			return reply, nil
		}
		trouble := troubleOf(err)
		if g.Key != "" {
			trouble.message = strings.ReplaceAll(trouble.message, g.Key, "(the key)")
		}
		if mendable := trouble.mendable(conversation); mendable != nil {
			return nil, mendable
		}
		wait := max(trouble.wait, firstBackoff<<(tried-1))
		deadline, limited := ctx.Deadline()
		if !trouble.passes || tried == attempts || (limited && wait > time.Until(deadline)) {
			return nil, g.failure(trouble, tried)
		}
		news(fmt.Sprintf("%s: %s; trying again in %s", g.Origin(), trouble, wait))
		if g.sleep != nil {
			g.sleep(wait)
			continue
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
}

func (g *Gateway) try(ctx context.Context, conversation *Conversation) (*Reply, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watch := time.AfterFunc(silence, func() { cancel(fmt.Errorf("it said nothing for %s", silence)) })
	defer watch.Stop()
	speak := map[string]func(attempt, context.Context) (*Reply, error){
		config.ChatAPI: attempt.chat, config.ResponsesAPI: attempt.responses, config.MessagesAPI: attempt.messages,
	}[g.Preset().API]
	reply, err := speak(attempt{g, conversation, func() { watch.Reset(silence) }}, ctx)
	if errors.Is(err, context.Canceled) {
		err = context.Cause(ctx)
	}
	return reply, err
}

func (g *Gateway) failure(trouble trouble, tried int) error {
	failure := fault.New(fault.ModelUnavailable, "%s: %s.", g.Origin(), strings.TrimSuffix(trouble.String(), "."))
	switch {
	case trouble.status == http.StatusUnauthorized:
		failure.Message += " Check the key in " + g.Preset().KeyName + "."
	case trouble.status == http.StatusNotFound:
		failure.Message += " Check --model and --model-url."
	case trouble.wait > 0:
		failure.Message += fmt.Sprintf(" It asks to wait %s.", trouble.wait)
	case tried > 1:
		failure.Message += fmt.Sprintf(" It was tried %d times.", tried)
	}
	return failure
}
