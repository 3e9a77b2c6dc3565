package catalog

import (
	"slices"
	"strings"
	"sync"

	"qz/internal/words"
)

const (
	earlierChars = 2000
	mostRelayed  = 20
)

// relayedNews is what nested calls pass up to the call whose result a model reads.
type relayedNews struct {
	mu    sync.Mutex
	lines []string
}

// relay passes lines up to the outermost call, if this is a nested one.
func (c *Call) relay(lines []string) {
	if !c.Nested() {
		return
	}
	outermost := c
	for outermost.Nested() {
		outermost = outermost.request.parent
	}
	news := outermost.hotUpdates
	news.mu.Lock()
	defer news.mu.Unlock()
	for _, line := range lines[:min(len(lines), mostRelayed-len(news.lines))] {
		news.lines = append(news.lines, "in "+c.Tab.ID+": "+line)
	}
}

// earlierText tells of what happened in the call's tabs besides its own work.
func (c *Call) earlierText() string {
	var lines []string
	for _, line := range c.earlier {
		lines = append(lines, "before this call: "+line)
	}
	for _, line := range c.meanwhile {
		lines = append(lines, "during this call: "+line)
	}
	c.hotUpdates.mu.Lock()
	defer c.hotUpdates.mu.Unlock()
	return words.Clip(strings.Join(slices.Concat(lines, c.hotUpdates.lines), "\n"), earlierChars)
}
