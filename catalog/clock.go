package catalog

import (
	"context"
	"sync"
	"time"

	"qz/internal/browser/wait"
)

// clock is a context whose deadline can be moved, so that the time which the person takes to answer
// is not taken from the work that follows.
type clock struct {
	context.Context
	done   chan struct{}
	timer  *time.Timer
	ending sync.Once

	mu       sync.Mutex
	deadline time.Time
	err      error
	// followers end the contexts that derive from the clock.
	followers map[*func()]bool
}

// startClock returns a clock, and the context for the work that it times. wait.FreshErr of that context, or of one
// that derives from it, is an error as soon as the parent's is: the end does not wait for another goroutine to run.
func startClock(parent context.Context, timeout time.Duration) (c *clock, ctx context.Context, stop func()) {
	c = &clock{
		Context:   parent,
		done:      make(chan struct{}),
		deadline:  time.Now().Add(timeout),
		followers: map[*func()]bool{},
	}
	ctx, cancel := context.WithCancel(c)
	follow := func() {
		if err := parent.Err(); err != nil {
			c.end(err)
		}
	}
	follow()
	c.timer = time.AfterFunc(timeout, func() { c.end(context.DeadlineExceeded) })
	unhook := context.AfterFunc(parent, follow)
	return c, wait.WithRefresh(ctx, follow), func() {
		unhook()
		c.timer.Stop()
		c.end(context.Canceled)
		cancel()
	}
}

func (c *clock) end(err error) {
	c.ending.Do(func() {
		c.mu.Lock()
		followers := c.followers
		c.err, c.followers = err, nil
		close(c.done)
		c.mu.Unlock()
		for follower := range followers {
			(*follower)()
		}
	})
}

// AfterFunc is how package context attaches a derived context. Without it, a goroutine would pass the end on.
func (c *clock) AfterFunc(follower func()) (stop func() bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.err != nil {
		go follower()
	} else {
		c.followers[&follower] = true
	}
	return func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		isWaiting := c.followers[&follower]
		delete(c.followers, &follower)
		return isWaiting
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
