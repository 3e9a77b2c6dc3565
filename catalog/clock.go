package catalog

import (
	"context"
	"sync"
	"time"
)

// clock is a context whose deadline can be moved, so that the time which the person takes to answer
// is not taken from the work that follows.
type clock struct {
	context.Context
	done  chan struct{}
	timer *time.Timer

	mu       sync.Mutex
	deadline time.Time
	err      error
}

func startClock(parent context.Context, timeout time.Duration) (c *clock, stop func()) {
	c = &clock{Context: parent, done: make(chan struct{}), deadline: time.Now().Add(timeout)}
	if parent.Err() != nil {
		c.end(parent.Err())
	}
	c.timer = time.AfterFunc(timeout, func() { c.end(context.DeadlineExceeded) })
	unhook := context.AfterFunc(parent, func() { c.end(parent.Err()) })
	return c, func() {
		unhook()
		c.timer.Stop()
		c.end(context.Canceled)
	}
}

func (c *clock) end(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err == nil {
		c.err = err
		close(c.done)
	}
}

func (c *clock) move(by time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.deadline = c.deadline.Add(by)
	c.timer.Reset(time.Until(c.deadline))
}

func (c *clock) Done() <-chan struct{} { return c.done }

func (c *clock) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err
}

func (c *clock) Deadline() (time.Time, bool) {
	outer, limited := c.Context.Deadline()
	c.mu.Lock()
	defer c.mu.Unlock()
	if limited && outer.Before(c.deadline) {
		return outer, true
	}
	return c.deadline, true
}
