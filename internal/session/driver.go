package session

import (
	"context"
	"slices"

	"qz/internal/config"
	"qz/policy"
)

// Driver is a task. While one has a session, no other flow acts in it.
type Driver interface {
	ID() string
	// Vet refuses a write that must not be sent. Sending notes one that is about to be, and reports whether it may.
	Vet(policy.Action) error
	Sending(policy.Action) bool
}

// Turn marks the calls of a driver, and names the part of its work that they belong to.
type Turn struct {
	Driver Driver
	Stage  string
}

type turnKey struct{}

// Within returns a context for the driver's calls.
func (t Turn) Within(ctx context.Context) context.Context {
	return context.WithValue(ctx, turnKey{}, t)
}

// TurnOf has no Driver for a client's own call.
func TurnOf(ctx context.Context) Turn {
	turn, _ := ctx.Value(turnKey{}).(Turn)
	return turn
}

// Drive hands the session to a driver or, with nil, back.
func (s *Session) Drive(driver Driver) {
	s = s.root()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.driver = driver
}

// Driver returns nil unless a task has the session.
func (s *Session) Driver() Driver {
	s = s.root()
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.driver
}

// Closed is closed when the session ends.
func (s *Session) Closed() <-chan struct{} { return s.closing }

// Owner is alike for the sessions that may take up each other's tasks, on any day. It tells nothing of a key's value.
func (s *Session) Owner() string {
	options := s.options
	options.Keys = slices.Clone(options.Keys)
	for at := range options.Keys {
		options.Keys[at].Value = ""
	}
	return s.about.Workspace + " " + options.Fingerprint()
}

// Waiting lists the session's actions that the person has yet to answer.
func (s *Session) Waiting() []policy.Approval {
	return slices.DeleteFunc(s.manager.Approvals.List(), func(held policy.Approval) bool {
		return held.Session != s.root().ID || held.Verdict != policy.Unanswered
	})
}

// Branch starts a session for a subtask: tabs of its own, in its parent's profile and under its limits. The caller closes it.
func (c Caller) Branch(parent *Session) *Session {
	s := c.newSession(parent.ID, parent.options)
	parent.mu.Lock()
	s.about, s.folders = parent.about, parent.folders
	parent.mu.Unlock()
	s.parent, s.lender, s.limits, s.network, s.shell = parent, parent, parent.limits, parent.network, parent.shell
	c.manager.mu.Lock()
	defer c.manager.mu.Unlock()
	c.manager.sessions = append(c.manager.sessions, s)
	return s
}

// isWithin reports whether the session, or one that it is part of, is picked.
func (s *Session) isWithin(picks func(*Session) bool) bool {
	return s != nil && (picks(s) || s.parent.isWithin(picks))
}

// CallerIn is for the person's own panel, which may act in any session, within that session's limits. `model` serves one that has none.
func (m *Manager) CallerIn(s *Session, model config.Model) Caller {
	caller := m.Caller(&Client{Options: s.options, Directory: s.about.Workspace}, s.Folders().Roots).Within(s)
	if s.options.Model.Choice == "" {
		caller.client.Options.Model = model
	}
	return caller
}
