// Package engine starts browsers, attaches to running ones, sends them input and DevTools commands, and reports their
// events as plain types. It is the only importer of playwright-go.
//
// Playwright's Node process is called the driver. None of its calls takes a deadline, so each goes through package
// wait. All its events arrive on one goroutine, so a handler must return at once and must not call the driver.
package engine

import (
	"context"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/mxschmitt/playwright-go"

	"qz/internal/browser/wait"
	"qz/internal/fault"
)

// Driver is one run of Playwright's Node process.
type Driver struct {
	progress func(string)
	ready    chan struct{}
	exited   chan struct{}
	api      *playwright.Playwright
	err      error
}

// StartDriver returns at once. Starting takes about a second. Installing takes longer, and is reported to progress.
func StartDriver(progress func(string)) *Driver {
	d := &Driver{progress: progress, ready: make(chan struct{}), exited: make(chan struct{})}
	go func() {
		defer close(d.ready)
		if err := d.start(); err != nil {
			d.err = fault.New(fault.BrowserUnavailable, "the browser driver could not be set up: %s.", FirstLine(err)).
				Advise("It needs Node %d or later on PATH and, once, access to registry.npmjs.org.", OldestNode)
		}
	}()
	return d
}

func (d *Driver) start() error {
	UseInstalledNode()
	// The end of the driver's output is the only sign that it has died.
	output, input, err := os.Pipe()
	if err != nil {
		close(d.exited)
		return err
	}
	defer input.Close()
	go func() {
		_, _ = io.Copy(os.Stderr, output)
		output.Close()
		close(d.exited)
	}()
	options, err := driverOptions(input)
	if err != nil {
		return err
	}
	if d.api, err = runDriver(options); err == nil {
		return nil
	}
	d.progress("Installing the browser driver (once) into " + options.DriverDirectory)
	if err := installDriver(options); err != nil {
		return err
	}
	d.progress("The browser driver is installed")
	d.api, err = runDriver(options)
	return err
}

// Wait returns once the driver has started. The methods that use the driver may be called only after that.
func (d *Driver) Wait(ctx context.Context) error {
	if wait.Until(ctx, d.ready) != nil {
		return StillStarting(ctx, "the browser driver")
	}
	return d.err
}

// Exited is closed when the driver's process has ended.
func (d *Driver) Exited() <-chan struct{} { return d.exited }

// HasEnded reports whether the driver has died, or could not start.
func (d *Driver) HasEnded() bool {
	return wait.IsClosed(d.ready) && (d.err != nil || wait.IsClosed(d.exited))
}

// Stop ends the driver, which first closes the browsers that it started.
func (d *Driver) Stop(ctx context.Context) error {
	if err := d.Wait(ctx); err != nil {
		return err
	}
	return wait.Do(ctx, d.api.Stop)
}

// Device is a phone or tablet that a page can emulate.
type Device struct {
	Width, Height int
	PixelRatio    float64
	Mobile, Touch bool
	UserAgent     string
}

// DeviceNames lists the devices that the driver knows, sorted.
func (d *Driver) DeviceNames() []string { return slices.Sorted(maps.Keys(d.api.Devices)) }

// Device returns nil for a name that is not one of DeviceNames.
func (d *Driver) Device(name string) *Device {
	known := d.api.Devices[name]
	if known == nil {
		return nil
	}
	return &Device{
		Width:      known.Viewport.Width,
		Height:     known.Viewport.Height,
		PixelRatio: known.DeviceScaleFactor,
		Mobile:     known.IsMobile,
		Touch:      known.HasTouch,
		UserAgent:  known.UserAgent,
	}
}

// StillStarting is the error of a call whose context ended while it waited for something to start.
func StillStarting(ctx context.Context, what string) error {
	if cause := context.Cause(ctx); !wait.IsDeadline(cause) {
		return cause
	}
	return fault.New(fault.BrowserUnavailable, "%s is still starting.", what).Advise("It carries on; call again.")
}

// FirstLine returns the part of a driver's error that says what happened, without the call log that follows.
func FirstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return strings.TrimPrefix(line, "playwright: ")
}
