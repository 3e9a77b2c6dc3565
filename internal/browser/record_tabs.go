package browser

import (
	"context"
	"log/slog"

	"qz/internal/browser/engine"
	"qz/internal/browser/wait"
)

// strangers finds the tabs that the person opens with the browser's own controls. Those belong to no session.
type strangers struct {
	// profile is nil for an attached browser, where qz sees only its own tabs.
	profile *Profile
	// older showed a page before the recording began.
	older map[*engine.Page]bool
	// suspects were seen the last time. A popup is also nobody's for a moment.
	suspects map[*engine.Page]bool
}

func newStrangers(own []*Tab) *strangers {
	if len(own) == 0 || own[0].profile.attached != nil {
		return &strangers{}
	}
	found := &strangers{profile: own[0].profile}
	found.older = found.list()
	return found
}

func (s *strangers) list() map[*engine.Page]bool {
	pages := s.profile.context.Pages()
	s.profile.mu.Lock()
	defer s.profile.mu.Unlock()
	found := map[*engine.Page]bool{}
	for _, each := range pages {
		if s.profile.tabs[each] == nil && !s.older[each] && isWebAddress(each.URL()) {
			found[each] = true
		}
	}
	return found
}

// adopt gives those tabs to a session.
func (s *strangers) adopt(ctx context.Context, owner Owner) {
	if s.profile == nil || s.profile.launch.Headless {
		return
	}
	now := s.list()
	for opened := range now {
		if !s.suspects[opened] {
			continue
		}
		id, err := owner.NextTabID()
		if err == nil {
			tab := s.profile.register(opened, id, owner, nil)
			tab.isPersonsOwn.Store(true)
			err = wait.Detached(ctx, popupSessionTimeout, tab.connect)
			owner.Adopt(tab)
		}
		if err != nil {
			s.older[opened] = true
			slog.Warn("a tab that the person opened is not ready to be recorded", "cause", err)
		}
	}
	s.suspects = now
}
