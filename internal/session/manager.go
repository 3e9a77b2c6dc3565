package session

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"qz/internal/browser"
	"qz/internal/config"
	"qz/internal/fault"
	"qz/internal/store"
	"qz/internal/words"
	"qz/policy"
)

// lastingIdle is how long a session that outlives its connections keeps its tabs unused.
const lastingIdle = 30 * time.Minute

// Manager holds the sessions of one QZ_HOME.
type Manager struct {
	home    string
	pool    *browser.Pool
	store   *store.Store
	network *policy.Network

	mu       sync.Mutex
	sessions []*Session
}

// NewManager returns a manager with no sessions.
func NewManager(home string, pool *browser.Pool, records *store.Store, network *policy.Network) *Manager {
	return &Manager{home: home, pool: pool, store: records, network: network}
}

// Client is one connection: its flags, and the session that its calls use unless they name another.
type Client struct {
	Options config.Options `json:"options"`
	// Directory is its working directory, the workspace where a call brings no roots.
	Directory string `json:"directory"`
	// Key asks for a session that outlives the connection, and that a later one with the same key finds.
	Key string `json:"key,omitempty"`
	// Lost are the tabs that the client had in a daemon which has since ended.
	Lost []string `json:"lost,omitempty"`

	own *Session
}

// Session returns the named session or, without a name, the client's own.
func (m *Manager) Session(client *Client, name string, roots []string) (*Session, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var s *Session
	var err error
	if name != "" {
		s, err = m.named(client, name)
	} else {
		s, err = m.own(client)
	}
	if err != nil {
		return nil, err
	}
	if len(roots) == 0 {
		roots = []string{client.Directory}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.folders = policy.Folders{Home: m.home, Roots: roots, Out: client.Options.Out, Files: client.Options.Files}
	s.lastUsed = time.Now()
	return s, nil
}

func (m *Manager) named(client *Client, name string) (*Session, error) {
	for _, s := range m.sessions {
		// A client with an empty profile must not reach one that has the person's logins.
		withinLimits := s.options.Isolated || (!client.Options.Isolated && s.options.Attach == client.Options.Attach)
		if s.ID == name && (s == client.own || (s.key != "" && withinLimits)) {
			return s, nil
		}
	}
	return nil, fault.New(fault.SessionNotFound, "there is no session %s that this client may use.", words.Quote(name)).
		Advise("Leave session out to use your own.")
}

func (m *Manager) own(client *Client) (*Session, error) {
	key := client.Key
	if key != "" {
		key = fmt.Sprint(key, client.Options.Isolated, client.Options.Attach)
	}
	for _, s := range m.sessions {
		if s == client.own || (key != "" && s.key == key) {
			client.own = s
			return s, nil
		}
	}
	number, err := m.store.Next("session")
	if err != nil {
		return nil, err
	}
	s := &Session{
		ID: fmt.Sprintf("s%d", number), manager: m, options: client.Options, key: key, slots: make(chan struct{}, callsAtOnce),
		aliases: map[string]string{}, closed: map[string]string{}, foreign: map[string]browser.Foreign{},
	}
	s.about = store.Session{ID: s.ID, Started: time.Now(), Profile: profileKind(client.Options), Workspace: client.Directory}
	for _, id := range client.Lost {
		s.noteClosed(id, browser.Ending{Reason: "qz's daemon was stopped or killed, and its browser with it", Unasked: true})
	}
	client.own, client.Lost = s, nil
	m.sessions = append(m.sessions, s)
	return s, nil
}

// TabsOf lists the ids of the open tabs in a client's own session.
func (m *Manager) TabsOf(client *Client) []string {
	m.mu.Lock()
	own := client.own
	m.mu.Unlock()
	var ids []string
	if own != nil {
		for _, tab := range own.Tabs() {
			ids = append(ids, tab.ID)
		}
	}
	return ids
}

// Leave ends a client's own session, unless that is a lasting one.
func (m *Manager) Leave(ctx context.Context, client *Client) {
	m.end(ctx, func(s *Session) bool { return s == client.own && s.key == "" })
}

// Expire ends the lasting sessions that have been idle too long, or for `empty` with no tab.
func (m *Manager) Expire(ctx context.Context, empty time.Duration) {
	m.end(ctx, func(s *Session) bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.sweep()
		idle := time.Since(s.lastUsed)
		return s.key != "" && s.calls == 0 && (idle > lastingIdle || (len(s.tabs) == 0 && idle > empty))
	})
}

// Close ends every session.
func (m *Manager) Close(ctx context.Context) { m.end(ctx, func(*Session) bool { return true }) }

func (m *Manager) end(ctx context.Context, picks func(*Session) bool) {
	var closing sync.WaitGroup
	m.mu.Lock()
	m.sessions = slices.DeleteFunc(m.sessions, func(s *Session) bool {
		picked := picks(s)
		if picked {
			closing.Go(func() { s.close(ctx) })
		}
		return picked
	})
	m.mu.Unlock()
	closing.Wait()
}

// Summaries describes every session.
func (m *Manager) Summaries() []Summary {
	m.mu.Lock()
	defer m.mu.Unlock()
	summaries := []Summary{}
	for _, s := range m.sessions {
		summaries = append(summaries, s.summary())
	}
	return summaries
}

// HasTabs reports whether any session has a tab open.
func (m *Manager) HasTabs() bool {
	return slices.ContainsFunc(m.Summaries(), func(s Summary) bool { return len(s.Tabs) > 0 })
}

// ReleaseLasting closes the browser of the lasting profile, unless a session has tabs in it.
func (m *Manager) ReleaseLasting(ctx context.Context) error {
	for _, s := range m.Summaries() {
		if s.Profile == "lasting" && len(s.Tabs) > 0 {
			return fmt.Errorf("session %s has %s open in the lasting profile; close them, or run `qz stop`", s.ID, words.Count(len(s.Tabs), "tab"))
		}
	}
	m.pool.CloseLasting(ctx)
	return nil
}
