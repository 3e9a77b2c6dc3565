package session

import (
	"qz/internal/browser"
	"qz/internal/signin"
)

// noteSetup tells the agent what a new profile was started with, and hides its tokens from now on. The caller holds the
// session's lock.
func (s *Session) noteSetup(profile *browser.Profile) {
	setup := browser.SetupOf(profile)
	s.notices = append(s.notices, setup.Notices...)
	if len(setup.Tokens) == 0 {
		return
	}
	known := &s.root().passwords
	known.mu.Lock()
	defer known.mu.Unlock()
	known.tokens = append(known.tokens, setup.Tokens...)
	known.hider = signin.NewHider(known.tokens)
}

func (s *Session) tokenHider() *signin.Hider {
	known := &s.root().passwords
	known.mu.Lock()
	defer known.mu.Unlock()
	return known.hider
}

// HidesTokens reports whether MaskURLs has tokens of --state to hide.
func HidesTokens(s *Session) bool { return s.tokenHider() != nil }
