// Package session keeps each client's tabs, folders and journal apart from the others'.
package session

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"qz/internal/browser"
	"qz/internal/config"
	"qz/internal/fault"
	"qz/internal/store"
	"qz/policy"
)

const callsAtOnce = 10

// Session is one agent's use of a browser.
type Session struct {
	ID string

	manager *Manager
	options config.Options
	// key finds a lasting session again; a connection's own has none.
	key   string
	about store.Session
	slots chan struct{}

	mu      sync.Mutex
	folders policy.Folders
	tabs    []*browser.Tab
	aliases map[string]string
	// closed holds why each closed tab is, and untold the ids of those that the agent still believes open.
	closed    map[string]string
	untold    []string
	foreign   map[string]browser.Foreign
	notices   []string
	passwords []string
	profile   *browser.Profile
	steps     int
	calls     int
	lastUsed  time.Time
	ended     bool
}

// Network returns the rules for where the session's browser may go.
func (s *Session) Network() *policy.Network { return s.manager.network }

// Folders returns where the session may read and write.
func (s *Session) Folders() policy.Folders {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.folders
}

// Save keeps a file in the session's output folder, and returns its path.
func (s *Session) Save(name string, content io.Reader) (string, error) {
	return s.Folders().Save(name, content)
}

// Begin waits until fewer than ten of the session's calls are running. The caller must call end.
func (s *Session) Begin(ctx context.Context) (end func(), err error) {
	s.count(1)
	select {
	case s.slots <- struct{}{}:
		return func() { <-s.slots; s.count(-1) }, nil
	case <-ctx.Done():
		s.count(-1)
		if errors.Is(ctx.Err(), context.Canceled) {
			return nil, ctx.Err()
		}
		return nil, fault.New(fault.LimitExceeded, "%d other calls of this session ran until the deadline. Nothing was sent.", callsAtOnce)
	}
}

func (s *Session) count(change int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls += change
	s.lastUsed = time.Now()
}

// Record adds a call to the session's journal.
func (s *Session) Record(entry store.Entry) {
	s.mu.Lock()
	s.steps++
	entry.Step = s.steps
	s.mu.Unlock()
	s.manager.store.Record(s.about, entry)
}

// RememberPassword notes what was typed into a password field, so that it can be masked from now on.
func (s *Session) RememberPassword(value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if value != "" && !slices.Contains(s.passwords, value) {
		s.passwords = append(s.passwords, value)
	}
}

// Passwords returns what RememberPassword was given.
func (s *Session) Passwords() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.passwords)
}

// Notices returns what the agent should hear once, whatever it calls next.
func (s *Session) Notices() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sweep()
	notices := s.notices
	for len(s.untold) > 0 {
		notices = append(notices, s.tellClosed())
	}
	s.notices = nil
	return notices
}

func (s *Session) currentProfile(ctx context.Context) (*browser.Profile, error) {
	profile, err := s.manager.pool.Profile(ctx, s.options, s.ID)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if difference := profile.Differs(s.options); profile != s.profile && difference != "" {
		s.notices = append(s.notices, difference)
	}
	s.profile = profile
	return profile, nil
}

func (s *Session) close(ctx context.Context) {
	s.mu.Lock()
	s.ended = true
	tabs := slices.Clone(s.tabs)
	s.mu.Unlock()
	var leaving sync.WaitGroup
	for _, tab := range tabs {
		leaving.Go(func() { tab.Leave(ctx) })
	}
	leaving.Wait()
	s.manager.pool.Release(ctx, s.options, s.ID)
}

// Summary is a session as `qz status` shows it.
type Summary struct {
	ID      string         `json:"sessionId"`
	Profile string         `json:"profile"`
	Lasting bool           `json:"lasting"`
	Tabs    []browser.Info `json:"tabs"`
}

func (s *Session) summary() Summary {
	summary := Summary{ID: s.ID, Profile: s.about.Profile, Lasting: s.key != "", Tabs: []browser.Info{}}
	for _, tab := range s.Tabs() {
		summary.Tabs = append(summary.Tabs, tab.Info())
	}
	return summary
}

func profileKind(options config.Options) string {
	switch {
	case options.Attach != "":
		return "attached"
	case options.Isolated:
		return "isolated"
	}
	return "lasting"
}
