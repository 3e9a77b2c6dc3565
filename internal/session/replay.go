package session

import (
	"context"
	"encoding/json"
	"slices"

	"qz/internal/browser"
	"qz/internal/browser/mock"
	"qz/internal/config"
	"qz/internal/fault"
	"qz/internal/flow"
)

// Replay is what a Skill's latest run in a session has left behind. The next run resumes from it, or clears it.
type Replay struct {
	// In is the session that the Skill ran in: the caller's, or one with only the Skill's own limits.
	In   *Session
	Tabs []*browser.Tab
	// Mocks are those that the run has added.
	Mocks []mock.State
	// Values holds what each step returned.
	Values map[string]json.RawMessage
	// Ended is true once a run has come to its end. Resuming it would repeat its writes.
	Ended bool
	// Stop is set while the run waits at a step that no longer fits. Flow is the code that it ran.
	Stop *flow.Stop
	Flow string
	// Edits are the repairs for the run's earlier stops.
	Edits []flow.Edit

	// owner is the session that the Skill was called in.
	owner *Session
	turn  chan struct{}
}

// Replay returns the state of a Skill's runs in the session. It waits for any other run of that Skill, because their
// tabs have the same aliases. The caller must call end.
func (s *Session) Replay(ctx context.Context, skill string) (replay *Replay, end func(), err error) {
	s.mu.Lock()
	if s.replays[skill] == nil {
		s.replays[skill] = &Replay{owner: s, turn: make(chan struct{}, 1), Values: map[string]json.RawMessage{}}
	}
	replay = s.replays[skill]
	s.mu.Unlock()
	select {
	case replay.turn <- struct{}{}:
		return replay, func() { <-replay.turn }, nil
	case <-ctx.Done():
		return nil, nil, fault.New(fault.ToolTimeout,
			"another run of this Skill went on until the deadline. Nothing was run.")
	}
}

// Clear closes the tabs and the session that the run has left behind.
func (r *Replay) Clear(ctx context.Context) {
	r.ClearMocks(ctx)
	for _, tab := range r.Tabs {
		if tab.Ending() == nil {
			tab.Leave(ctx)
		}
	}
	if r.In != nil && r.In != r.owner {
		r.In.manager.end(ctx, func(other *Session) bool { return other == r.In })
	}
	r.In, r.Tabs, r.Stop, r.Edits = nil, nil, nil, nil
	clear(r.Values)
}

// StartFor starts a Skill's own session, which ends no later than its parent.
func (c Caller) StartFor(parent *Session, options config.Options) (*Session, error) {
	c.manager.mu.Lock()
	defer c.manager.mu.Unlock()
	s, err := c.start(options, "", "")
	if err == nil {
		s.parent = parent
	}
	return s, err
}

// Reaches reports whether the caller may name a session.
func (c Caller) Reaches(s *Session) bool {
	c.manager.mu.Lock()
	defer c.manager.mu.Unlock()
	return slices.Contains(c.reachable(), s)
}

// Options returns the session's flags.
func (s *Session) Options() config.Options { return s.options }

// Once reports true only the first time that it is given a name.
func (s *Session) Once(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	first := !s.seen[name]
	s.seen[name] = true
	return first
}

// Browser returns the name and version of the browser that the session has used.
func (s *Session) Browser() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.profile == nil {
		return ""
	}
	return s.profile.Browser()
}

// LatestStep returns the number of the last call that has begun.
func LatestStep(s *Session) int {
	s = s.root()
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.steps
}

// StartWithin starts a session for a Skill that another Skill calls. It has its own tabs, tables and secrets, and its
// caller's profile, so that a sign-in in one serves the other. While it lasts, that profile is under its limits too.
func StartWithin(c Caller, parent *Session, options config.Options) (*Session, error) {
	s := c.newSession(parent.ID, options)
	if err := s.loadLimits(); err != nil {
		return nil, err
	}
	parent.mu.Lock()
	s.about, s.folders = parent.about, parent.folders
	parent.mu.Unlock()
	s.parent, s.lender, s.network, s.shell = parent, parent, parent.network, parent.shell
	s.liftRules = s.network.Impose(s.limits.Rules, s.logRefusal)
	c.manager.mu.Lock()
	defer c.manager.mu.Unlock()
	c.manager.sessions = append(c.manager.sessions, s)
	return s, nil
}

// IsBeingRepaired reports whether a model is now trying a step of a Skill that no longer fits. It may send no write.
func IsBeingRepaired(s *Session) bool { return s.options.Repair && s.Task() != nil }
