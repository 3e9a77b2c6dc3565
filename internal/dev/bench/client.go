//go:build linux

package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"qz/internal/words"
)

// client is one connection to a contender. After its first failure it does nothing, so a scenario reads as a list of calls.
type client struct {
	session *sdk.ClientSession
	who     *contender
	// ready is how long the handshake and the tool list took, and listed that list's characters.
	ready  time.Duration
	listed int

	calls, chars, images int
	err                  error
}

func (b *bench) connect(ctx context.Context, who *contender, flags ...string) *client {
	b.connections++
	c, command := &client{who: who}, exec.CommandContext(ctx, who.command[0], slices.Concat(who.command[1:], flags)...)
	command.Dir, command.Env = b.folder, slices.Concat(os.Environ(), who.variables, []string{fmt.Sprint("AGENT_BROWSER_SESSION=bench", b.connections)})
	began := time.Now()
	c.session, c.err = sdk.NewClient(&sdk.Implementation{Name: "bench", Version: "1"}, nil).
		Connect(ctx, &sdk.CommandTransport{Command: command}, &sdk.ClientSessionOptions{ProtocolVersion: "2025-06-18"})
	if c.err != nil {
		return c
	}
	var tools []*sdk.Tool
	for tool, err := range c.session.Tools(ctx, nil) {
		tools, c.err = append(tools, tool), cmp.Or(c.err, err)
	}
	c.ready = time.Since(began)
	var listed strings.Builder
	encoder := json.NewEncoder(&listed)
	encoder.SetEscapeHTML(false)
	c.err, c.listed = cmp.Or(c.err, encoder.Encode(tools)), words.Len(listed.String())
	return c
}

// call returns the result's text. Its arguments are JSON, formatted like Sprintf's.
func (c *client) call(tool, args string, values ...any) (text string) {
	if c.err != nil {
		return ""
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	defer cancel()
	result, err := c.session.CallTool(ctx, &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(fmt.Sprintf(args, values...))})
	if c.err = err; err != nil {
		return ""
	}
	for _, content := range result.Content {
		if part, isText := content.(*sdk.TextContent); isText {
			text += part.Text
		} else {
			c.images++
		}
	}
	if c.calls, c.chars = c.calls+1, c.chars+words.Len(text); result.IsError {
		c.err = fmt.Errorf("%s: %s", tool, words.Line(text, 200))
	}
	return text
}

// require fails the client unless what it was shown, or what the server saw, has a text.
func (c *client) require(seen, wanted string) {
	if c.err == nil && !strings.Contains(seen, wanted) {
		c.err = fmt.Errorf("%q is not in %q", wanted, words.Line(seen, 200))
	}
}

func (c *client) close() {
	if c.session == nil {
		return
	}
	if c.err = nil; c.who.leave != "" {
		c.call(c.who.leave, "{}")
	}
	c.session.Close()
}
