package session

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"qz/internal/browser"
	"qz/internal/config"
	"qz/internal/fault"
	"qz/internal/store"
	"qz/policy"
)

func newTestManager(t *testing.T) *Manager {
	// A test without a browser must fail, and not download one.
	if _, err := browser.FindInstalled(os.Getenv("QZ_BROWSER")); err != nil {
		t.Fatal(err)
	}
	home := t.TempDir()
	records, err := store.Open(filepath.Join(home, "qz.db"))
	if err != nil {
		t.Fatal(err)
	}
	pool := browser.NewPool(home, func(string) {})
	t.Cleanup(func() {
		pool.Close(context.Background())
		records.Close()
	})
	return NewManager(home, pool, records, &policy.Network{})
}

// poolHasProfile asks for the session's profile with a browser that cannot start, which works only if it exists.
func poolHasProfile(t *testing.T, s *Session) bool {
	options := s.options
	options.Browser = filepath.Join(t.TempDir(), "no-such-browser")
	_, err := s.manager.pool.Profile(t.Context(), options, s.ID, s.network)
	return err == nil
}

func TestASessionThatClosesWhileATabOpensLeavesNoProfile(t *testing.T) {
	options := config.Options{Isolated: true, Headless: true, Browser: os.Getenv("QZ_BROWSER")}
	caller := newTestManager(t).Caller(&Client{Options: options, Directory: t.TempDir()}, nil)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for name, ctx := range map[string]context.Context{"waiting": t.Context(), "cancelled": cancelled} {
		s, err := caller.Session("")
		if err != nil {
			t.Fatal(err)
		}
		if _, err := s.Open(t.Context()); err != nil || !poolHasProfile(t, s) {
			t.Fatalf("an open session has no profile: %v", err)
		}
		caller.Close(t.Context(), s)
		// Open does this next if the session closes just after Open has checked it, or while the tab is being made.
		if _, err := s.currentProfile(ctx); !fault.Is(err, fault.SessionNotFound) {
			t.Errorf("a %s call in a closed session got %v", name, err)
		}
		if poolHasProfile(t, s) {
			t.Errorf("a %s call left a profile behind", name)
		}
	}
}
