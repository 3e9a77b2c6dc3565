package browser

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"qz/internal/browser/engine"
	"qz/internal/browser/wait"
	"qz/internal/fault"
)

// claim is a file that a part of qz keeps locked while it uses the lasting profile. The browser's own lock does not say
// who started the browser. A claim ends with its process, so it is never stale.
type claim string

const (
	loginClaim  claim = "login.lock"
	daemonClaim claim = "profile.lock"
)

func (c claim) path(home string) string { return filepath.Join(home, "run", string(c)) }

// take returns the function that gives the claim up.
func (c claim) take(ctx context.Context, home string) (release func(), err error) {
	if err := os.MkdirAll(filepath.Dir(c.path(home)), 0o700); err != nil {
		return nil, engine.Unwritable(home, err)
	}
	// The lock may be held for a moment by isTaken, or for a browser that has just ended.
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	lock := flock.New(c.path(home))
	switch _, err := lock.TryLockContext(ctx, 10*time.Millisecond); {
	case wait.IsDeadline(err):
		return nil, c.takenError()
	case err != nil:
		return nil, engine.Unwritable(home, err)
	}
	return func() { _ = lock.Close() }, nil
}

func (c claim) isTaken(home string) bool {
	lock := flock.New(c.path(home), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	isFree, err := lock.TryRLock()
	return err == nil && !isFree
}

func (c claim) takenError() error {
	if c == loginClaim {
		return fault.New(fault.BrowserUnavailable, "`qz login` has qz's profile open, for the person to sign in.").
			Advise("Try again once the browser of `qz login` has quit. --isolated works meanwhile.")
	}
	return fault.New(fault.BrowserUnavailable, "a daemon of qz still has qz's profile open.").
		Advise("Run `qz stop`, then try again.")
}

// checkLasting returns the reason why a program cannot open the lasting profile now, or nil. It starts no browser.
func checkLasting(ctx context.Context, home, program string) error {
	if loginClaim.isTaken(home) {
		return loginClaim.takenError()
	}
	return checkFolder(ctx, home, program)
}

func checkFolder(ctx context.Context, home, program string) error {
	if err := engine.CheckUnlocked(ctx, lastingFolder(home)); err != nil {
		return err
	}
	return engine.CheckWritable(ctx, program, lastingFolder(home))
}
