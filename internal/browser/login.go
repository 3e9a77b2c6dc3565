package browser

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"time"

	"qz/internal/config"
	"qz/internal/fault"
)

// Login opens the lasting profile in a plain browser, and waits until the person closes it.
// Some sign-in pages refuse a browser that is being driven.
func Login(ctx context.Context, home string, options config.Options, address string) error {
	program, err := FindInstalled(options.Browser)
	if err != nil {
		return err
	}
	options.Headless = false
	if wantsHeadless(options) {
		return fault.New(fault.BrowserUnavailable, "there is no display to show a window on.").Advise("Run `qz login` from the desktop.")
	}
	arguments := []string{
		"--user-data-dir=" + lastingFolder(home), "--no-first-run", "--no-default-browser-check", "--disable-background-networking",
		// The driver starts the browser with these, and cookies that were encrypted otherwise would be unreadable.
		"--password-store=basic", "--use-mock-keychain",
	}
	if !*sandboxed() {
		arguments = append(arguments, "--no-sandbox")
	}
	window := exec.CommandContext(ctx, program, append(arguments, address)...)
	window.Cancel, window.WaitDelay = func() error { return askToQuit(window.Process) }, 10*time.Second
	if err := window.Run(); err != nil && ctx.Err() == nil {
		return fmt.Errorf("%s: %w", program, err)
	}
	return ctx.Err()
}

// askToQuit lets the browser save its cookies, where the platform has a way to ask.
func askToQuit(process *os.Process) error {
	if process.Signal(os.Interrupt) != nil {
		return process.Kill()
	}
	return nil
}
