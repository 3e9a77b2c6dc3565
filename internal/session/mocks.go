package session

import (
	"context"
	"slices"

	"qz/internal/browser"
	"qz/internal/browser/mock"
	"qz/policy"
)

// Mocks implements browser.Owner. A subtask has those of its parent.
func (s *Session) Mocks() *mock.Set {
	if s.lender != nil {
		return s.lender.Mocks()
	}
	return &s.mocks
}

// Access implements browser.Owner.
func (s *Session) Access() policy.Access { return s.options.Access }

// ClearMocks removes the mocks that the run has added.
func (r *Replay) ClearMocks(ctx context.Context) {
	if r.In == nil || len(r.Mocks) == 0 {
		return
	}
	r.In.Mocks().Remove(func(each *mock.Mock) bool {
		return slices.ContainsFunc(r.Mocks, func(added mock.State) bool { return added.Mock == each })
	})
	r.Mocks = nil
	_, _ = browser.ApplyMocks(ctx, r.In.Tabs()) // A request that is paused for no mock just goes on.
}
