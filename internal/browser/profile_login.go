package browser

import (
	"context"

	"qz/internal/browser/engine"
	"qz/internal/config"
	"qz/internal/fault"
)

// Login is a visit to the lasting profile in a browser that qz does not drive. Some sign-in pages refuse a browser that
// is being driven.
type Login struct {
	Home    string
	Options config.Options
	// Release makes the daemon close its own browser.
	Release func(context.Context) error
	// Opening is called once nothing stands in the way of the window. keepsCookies is false if the profile would drop
	// the cookies that have no expiry.
	Opening func(keepsCookies bool)
}

// Open shows an address, and waits until the person quits the browser.
func (l Login) Open(ctx context.Context, address string) error {
	program, err := l.programWithWindow()
	if err != nil {
		return err
	}
	// The claim comes first, so that no call starts the daemon's browser again after it has closed.
	release, err := loginClaim.take(ctx, l.Home)
	if err != nil {
		return err
	}
	defer release()
	if err := l.Release(ctx); err != nil {
		return err
	}
	if err := checkFolder(ctx, l.Home, program); err != nil {
		return err
	}
	return engine.OpenUndriven(ctx, program, lastingFolder(l.Home), address, l.Opening)
}

func (l Login) programWithWindow() (string, error) {
	program, err := FindInstalled(l.Options.Browser)
	l.Options.Headless = false
	if err == nil && wantsHeadless(l.Options) {
		return "", fault.New(fault.BrowserUnavailable, "there is no display to show a window on.").
			Advise("Run `qz login` from the desktop, or sign in on an agent's tab through `qz panel`.")
	}
	return program, err
}
