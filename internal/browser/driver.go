package browser

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/mxschmitt/playwright-go"

	"qz/internal/fault"
)

const (
	oldestNode     = 20
	nodeVariable   = "PLAYWRIGHT_NODEJS_PATH"
	installTimeout = 10 * time.Minute
)

// driver is one run of Playwright's Node process.
type driver struct {
	ready  chan struct{}
	exited chan struct{}
	api    *playwright.Playwright
	err    error
}

// startDriver returns at once. Starting takes about a second, and installing longer.
func startDriver(progress func(string)) *driver {
	d := &driver{ready: make(chan struct{}), exited: make(chan struct{})}
	go func() {
		defer close(d.ready)
		if d.err = d.start(progress); d.err != nil {
			d.err = fault.New(fault.BrowserUnavailable, "the browser driver could not be set up: %s.", firstLine(d.err)).
				Advise("It needs Node %d or later on PATH and, once, access to registry.npmjs.org.", oldestNode)
		}
	}()
	return d
}

func (d *driver) start(progress func(string)) error {
	useInstalledNode()
	// The driver's death is announced by nothing but the end of its output.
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
	if d.api, err = playwright.Run(options); err == nil {
		return nil
	}
	progress("Installing the browser driver (once) into " + options.DriverDirectory)
	if err := installDriver(options); err != nil {
		return err
	}
	progress("The browser driver is installed")
	d.api, err = playwright.Run(options)
	return err
}

func (d *driver) wait(ctx context.Context) (*playwright.Playwright, error) {
	select {
	case <-d.ready:
		return d.api, d.err
	case <-ctx.Done():
		return nil, stillStarting(ctx, "the browser driver")
	}
}

func (d *driver) hasEnded() bool {
	return isClosed(d.ready) && (d.err != nil || isClosed(d.exited))
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

func stillStarting(ctx context.Context, what string) error {
	if cause := context.Cause(ctx); !isDeadline(cause) {
		return cause
	}
	return fault.New(fault.BrowserUnavailable, "%s is still starting.", what).Advise("It carries on; call again.")
}

func driverOptions(output io.Writer) (*playwright.RunOptions, error) {
	options := &playwright.RunOptions{
		SkipInstallBrowsers: true,
		Stdout:              output,
		Stderr:              output,
		Logger:              slog.Default(),
	}
	_, err := playwright.NewDriver(options) // Fills in DriverDirectory.
	return options, err
}

// installedNode looks at the one that the variable names, or else the one on PATH.
func installedNode() (path, version string, fits bool) {
	if path = os.Getenv(nodeVariable); path == "" {
		path, _ = exec.LookPath("node")
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	printed, _ := exec.CommandContext(ctx, path, "--version").Output()
	major, _, _ := strings.Cut(strings.TrimPrefix(string(printed), "v"), ".")
	number, _ := strconv.Atoi(major)
	return path, strings.TrimSpace(string(printed)), number >= oldestNode
}

// useInstalledNode spares the download of a second Node.
func useInstalledNode() {
	if os.Getenv(nodeVariable) != "" {
		return
	}
	if path, _, fits := installedNode(); fits {
		os.Setenv(nodeVariable, path)
	}
}

func isInstalled(options *playwright.RunOptions) bool {
	current, err := playwright.NewDriver(options)
	if err != nil {
		return false
	}
	printed, err := current.Command("--version").Output()
	return err == nil && strings.Contains(string(printed), current.Version)
}

// installDriver unpacks beside the driver's folder and then renames, so that an interrupted
// install is never taken for a whole one.
func installDriver(options *playwright.RunOptions) error {
	ctx, cancel := context.WithTimeout(context.Background(), installTimeout)
	defer cancel()
	folder := options.DriverDirectory
	if err := os.MkdirAll(filepath.Dir(folder), 0o755); err != nil {
		return err
	}
	lock := flock.New(folder + ".lock")
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return fmt.Errorf("another install holds %s: %w", lock.Path(), err)
	}
	defer lock.Close()
	if isInstalled(options) {
		return nil
	}
	staged := *options
	staged.DriverDirectory = folder + ".partial"
	if err := os.RemoveAll(staged.DriverDirectory); err != nil {
		return err
	}
	if err := do(ctx, func() error { return playwright.Install(&staged) }); err != nil {
		return err
	}
	return moveContents(staged.DriverDirectory, folder)
}

// moveContents replaces only the driver's own files: PLAYWRIGHT_DRIVER_PATH may name any folder.
func moveContents(from, to string) error {
	entries, err := os.ReadDir(from)
	if err == nil {
		err = os.MkdirAll(to, 0o755)
	}
	for _, entry := range entries {
		target := filepath.Join(to, entry.Name())
		if err == nil {
			err = os.RemoveAll(target)
		}
		if err == nil {
			err = os.Rename(filepath.Join(from, entry.Name()), target)
		}
	}
	if err != nil {
		return err
	}
	return os.Remove(from)
}
