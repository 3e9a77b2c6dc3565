// Package browser drives Chromium: it starts browsers, and observes and acts in their tabs.
// It is the only importer of playwright-go.
package browser

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/mxschmitt/playwright-go"

	"qz/internal/config"
	"qz/policy"
)

const closeTimeout = 5 * time.Second

// Pool owns the driver and every browser. Each starts on first use, and again after it has died.
type Pool struct {
	home     string
	progress func(string)

	mu        sync.Mutex
	driver    *driver
	processes map[string]*starting[*process]
	profiles  map[string]*starting[*Profile]
}

// NewPool returns a pool whose lasting profile is in home. Set-up steps are told to progress.
func NewPool(home string, progress func(string)) *Pool {
	return &Pool{
		home: home, progress: progress,
		processes: map[string]*starting[*process]{},
		profiles:  map[string]*starting[*Profile]{},
	}
}

// Warm starts the driver in the background. It opens no window.
func (p *Pool) Warm() { p.currentDriver() }

func (p *Pool) currentDriver() *driver {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.driver == nil || p.driver.hasEnded() {
		p.driver = startDriver(p.progress)
	}
	return p.driver
}

// starting is something slow to start. It outlives the call that first asked for it, so a
// call that times out leaves it ready for the next.
type starting[T interface{ alive() bool }] struct {
	done  chan struct{}
	value T
	err   error
}

func (s *starting[T]) usable() bool {
	return !isClosed(s.done) || (s.err == nil && s.value.alive())
}

func shared[T interface{ alive() bool }](ctx context.Context, p *Pool, known map[string]*starting[T], key string, start func(context.Context) (T, error)) (T, error) {
	p.mu.Lock()
	entry := known[key]
	if entry == nil || !entry.usable() {
		entry = &starting[T]{done: make(chan struct{})}
		known[key] = entry
		go func() {
			defer close(entry.done)
			entry.err = briefly(ctx, installTimeout, func(ctx context.Context) (err error) {
				entry.value, err = start(ctx)
				return err
			})
		}()
	}
	p.mu.Unlock()
	select {
	case <-entry.done:
		return entry.value, entry.err
	case <-ctx.Done():
		var none T
		return none, stillStarting(ctx, "the browser")
	}
}

// Profile returns the profile in which a session opens its tabs. All sessions of the lasting profile give one network.
func (p *Pool) Profile(ctx context.Context, options config.Options, session string, network *policy.Network) (*Profile, error) {
	return shared(ctx, p, p.profiles, profileKey(options, session), func(ctx context.Context) (*Profile, error) {
		switch {
		case options.HasOwnProfile():
			return p.newIsolated(ctx, options, network)
		case options.Attach != "":
			return p.attach(ctx, options)
		}
		return p.launchLasting(ctx, options, network)
	})
}

func profileKey(options config.Options, session string) string {
	switch {
	case options.HasOwnProfile():
		return "isolated " + session
	case options.Attach != "":
		return "attached " + options.Attach
	}
	return "lasting"
}

// Release discards a session's isolated profile. Shared profiles stay.
func (p *Pool) Release(ctx context.Context, options config.Options, session string) {
	if options.HasOwnProfile() {
		p.closeProfile(ctx, profileKey(options, session))
	}
}

func (p *Pool) closeProfile(ctx context.Context, key string) {
	p.mu.Lock()
	entry := p.profiles[key]
	delete(p.profiles, key)
	p.mu.Unlock()
	if entry == nil {
		return
	}
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		if <-entry.done; entry.err == nil {
			entry.value.close(ctx)
		}
	}()
	select {
	case <-closed:
	case <-time.After(2 * closeTimeout):
	}
}

// process is a browser that holds the isolated profiles which share its launch options.
type process struct {
	browser playwright.Browser
	driver  *driver
}

func (p *process) alive() bool { return p.browser.IsConnected() && !p.driver.hasEnded() }

// Close ends every browser that the pool started, letting each save its cookies, and the driver.
func (p *Pool) Close(ctx context.Context) {
	p.mu.Lock()
	var keys []string
	for key := range p.profiles {
		keys = append(keys, key)
	}
	current := p.driver
	p.mu.Unlock()
	var closing sync.WaitGroup
	for _, key := range keys {
		closing.Go(func() { p.closeProfile(ctx, key) })
	}
	closing.Wait()
	if current == nil {
		return
	}
	// The driver closes the remaining browsers as it exits.
	_ = briefly(ctx, 2*closeTimeout, func(ctx context.Context) error {
		api, err := current.wait(ctx)
		if err != nil {
			return fmt.Errorf("no driver to stop: %w", err)
		}
		return do(ctx, api.Stop)
	})
}

// CloseLasting lets go of the lasting profile, so that another browser can open it.
func (p *Pool) CloseLasting(ctx context.Context) {
	p.closeProfile(ctx, profileKey(config.Options{}, ""))
}
