// Package session keeps each client's tabs, folders and journal apart from the others'.
package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"qz/internal/browser"
	"qz/internal/config"
	"qz/internal/fault"
	"qz/internal/store"
	"qz/internal/words"
	"qz/policy"
)

const callsAtOnce = 10

// Concealed stands in the place of a typed password.
const Concealed = "(hidden)"

// Session is one agent's use of a browser.
type Session struct {
	ID string

	manager *Manager
	options config.Options
	// key finds a lasting session again; a connection's own has none.
	key string
	// title is set for a named session.
	title string
	// parent is set for a Skill's own session and a subtask's. lender is set for a subtask's, and owns its profile.
	parent, lender *Session
	closing        chan struct{}
	// shell is true for a command's, which the person can simply run again.
	shell bool
	// past is true for one that has ended, and stands only for its journal.
	past    bool
	control control
	watched atomic.Pointer[time.Time]
	about   store.Session
	slots   chan struct{}

	limits    config.Limits
	network   *policy.Network
	liftRules func()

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
	running   map[int]store.Entry
	latestTab *browser.Tab
	replays   map[string]*Replay
	seen      map[string]bool
	refusals  int
	calls     int
	lastUsed  time.Time
	ended     bool
	driver    Driver
}

func (s *Session) outlivesClients() bool { return s.key != "" || s.title != "" }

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

// Occupy keeps the session from expiring during a call that takes none of its ten places.
func (s *Session) Occupy() (end func()) {
	s.count(1)
	return func() { s.count(-1) }
}

func (s *Session) count(change int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls += change
	s.lastUsed = time.Now()
}

// RememberPassword notes what was typed into a password field, so that it can be masked from now on.
func (s *Session) RememberPassword(value string) {
	s = cmp.Or(s.lender, s)
	s.mu.Lock()
	defer s.mu.Unlock()
	if value != "" && !slices.Contains(s.passwords, value) {
		s.passwords = append(s.passwords, value)
	}
}

// Passwords returns what RememberPassword was given.
func (s *Session) Passwords() []string {
	s = cmp.Or(s.lender, s)
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.passwords)
}

// Mask hides every secret and typed password, for what is stored.
func (s *Session) Mask(text string) string { return Conceal(s.Secrets().Mask(text), s.Passwords()) }

// Conceal hides values wherever they stand, but for those so short that they would be found in much that is no password.
func Conceal(text string, values []string) string {
	for _, value := range slices.SortedFunc(slices.Values(values), func(a, b string) int { return len(b) - len(a) }) {
		if words.Len(value) >= 4 {
			text = strings.ReplaceAll(text, value, Concealed)
		}
	}
	return text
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
	if s.lender != nil {
		return s.lender.currentProfile(ctx)
	}
	network := s.manager.lasting
	if s.options.HasOwnProfile() {
		network = s.network
	}
	profile, err := s.manager.pool.Profile(ctx, s.options, s.ID, network)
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
	close(s.closing)
	s.mu.Lock()
	s.ended = true
	tabs := slices.Clone(s.tabs)
	s.mu.Unlock()
	var leaving sync.WaitGroup
	for _, tab := range tabs {
		leaving.Go(func() { tab.Leave(ctx) })
	}
	if leaving.Wait(); s.lender != nil {
		return
	}
	// The rules are lifted last, and never from a profile of the session's own, whose browser may be slow to go.
	if s.manager.pool.Release(ctx, s.options, s.ID); !s.options.HasOwnProfile() {
		s.liftRules()
	}
	s.manager.Approvals.Forget(s.ID, s.shell)
}

// Summary is a session in a list of them.
type Summary struct {
	ID      string `json:"sessionId"`
	Title   string `json:"title,omitempty"`
	Profile string `json:"profile"`
	// Reach is where a confined session may go, and Refused counts the requests that were not let through.
	Reach   string   `json:"reach,omitempty"`
	Refused int      `json:"refused,omitempty"`
	Secrets []string `json:"secrets,omitempty"`
	// Lasting is true for a session that outlives its connection, and Own for the asker's.
	Lasting bool           `json:"lasting"`
	Own     bool           `json:"own,omitempty"`
	Tabs    []browser.Info `json:"tabs"`
}

// Summary never waits for a page.
func (s *Session) Summary() Summary {
	summary := Summary{ID: s.ID, Title: s.title, Profile: s.about.Profile, Lasting: s.outlivesClients(), Tabs: []browser.Info{}}
	_, summary.Secrets = s.Secrets().Pattern()
	s.mu.Lock()
	summary.Reach, summary.Refused = s.limits.String(), s.refusals
	s.mu.Unlock()
	for _, tab := range s.Tabs() {
		summary.Tabs = append(summary.Tabs, tab.Info())
	}
	return summary
}

// String is a line for the session, and one for each tab.
func (s Summary) String() string {
	name := s.ID
	if s.Title != "" {
		name += " " + words.Quote(s.Title)
	}
	if s.Own {
		name += " (yours)"
	}
	lines := []string{fmt.Sprintf("Session %s: %s profile, %s", name, s.Profile, words.Count(len(s.Tabs), "tab"))}
	if s.Reach != "" {
		lines[0] += "; it may go to " + s.Reach
	}
	if len(s.Secrets) > 0 {
		lines[0] += "; it may type " + strings.Join(s.Secrets, ", ")
	}
	for _, tab := range s.Tabs {
		lines = append(lines, "  "+Listed{Info: tab}.String())
	}
	return strings.Join(lines, "\n")
}
