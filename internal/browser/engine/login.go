package engine

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"time"
)

// OpenUndriven shows an address in a browser that no driver controls, on the profile in a folder. It returns when the
// person has closed the browser.
func OpenUndriven(ctx context.Context, program, folder, address string) error {
	arguments := []string{
		"--user-data-dir=" + folder, "--no-first-run", "--no-default-browser-check", "--disable-background-networking",
		// The driver starts the browser with these two, and could not read cookies that were encrypted another way.
		"--password-store=basic", "--use-mock-keychain",
	}
	if !canUseSandbox() {
		arguments = append(arguments, "--no-sandbox")
	}
	window := exec.CommandContext(ctx, program, append(arguments, address)...)
	window.Cancel = func() error { return askToQuit(window.Process) }
	window.WaitDelay = 10 * time.Second
	if err := window.Run(); err != nil && ctx.Err() == nil {
		return fmt.Errorf("%s: %w", program, err)
	}
	return ctx.Err()
}

// askToQuit lets the browser save its cookies, if the platform has a way to ask. Otherwise it kills the browser.
func askToQuit(process *os.Process) error {
	if process.Signal(os.Interrupt) != nil {
		return process.Kill()
	}
	return nil
}
