package browser

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"qz/internal/browser/engine"
	"qz/internal/browser/wait"
	"qz/internal/files/atomicfile"
	"qz/internal/signin"
)

const (
	saveTimeout = time.Minute
	// noProxy never resolves, so a browser behind it reaches nothing.
	noProxy = "http://proxy.invalid:1"
)

// Save lets the person sign in on an empty profile, and then writes that profile's state to a file. The lasting profile
// stays out of it, because the file would get every login that it has.
func (l Login) Save(ctx context.Context, address, file string) (*signin.State, error) {
	program, err := l.programWithWindow()
	if err != nil {
		return nil, err
	}
	if err := checkReplaceable(file); err != nil {
		return nil, err
	}
	// A snap cannot see the system's folder for temporary files.
	folder, err := os.MkdirTemp(l.Home, "login-")
	if err != nil {
		return nil, engine.Unwritable(l.Home, err)
	}
	defer os.RemoveAll(folder)
	if err := engine.CheckWritable(ctx, program, folder); err != nil {
		return nil, err
	}
	reader := profileReader{launch: engine.Launch{Program: program, Headless: true}, folder: folder}
	// This shows, before the person signs in, that the state can be read. It also makes the profile keep session cookies.
	if _, err := reader.read(ctx); err != nil {
		return nil, err
	}
	if err := engine.OpenUndriven(ctx, program, folder, address, l.Opening); err != nil && !errors.Is(err, ctx.Err()) {
		return nil, fmt.Errorf("%s was not written: %w", file, err)
	}
	// Ctrl-C is one way to quit the browser.
	state, err := reader.read(context.WithoutCancel(ctx))
	if err != nil {
		return nil, fmt.Errorf("%s was not written: %w", file, err)
	}
	if len(state.Cookies)+len(state.Origins) == 0 {
		return nil, fmt.Errorf("%s was not written: the browser kept no cookie and no storage, so nobody signed in", file)
	}
	return state, atomicfile.WriteJSON(file, state)
}

// checkReplaceable finds out before the person signs in whether the file can be written, and is no other kind of file.
func checkReplaceable(file string) error {
	if info, err := os.Stat(file); err == nil && (info.Size() > 0 || !info.Mode().IsRegular()) {
		if _, err := signin.Load(file); err != nil {
			return fmt.Errorf("%s exists and is no saved sign-in, so it is not replaced; choose another name", file)
		}
	}
	err := os.MkdirAll(filepath.Dir(file), 0o700)
	var probe *os.File
	if err == nil {
		probe, err = os.CreateTemp(filepath.Dir(file), ".writing-")
	}
	if err != nil {
		return fmt.Errorf("%s cannot be written: %w", file, err)
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// profileReader opens a profile in a headless browser with no network.
type profileReader struct {
	launch engine.Launch
	folder string
}

// read has a driver of its own each time, because Ctrl-C in the terminal also ends a driver that is running.
func (r profileReader) read(ctx context.Context) (*signin.State, error) {
	driver := engine.StartDriver(func(news string) { fmt.Fprintln(os.Stderr, news) })
	defer wait.Detached(ctx, 2*closeTimeout, driver.Stop) //nolint:errcheck // The process ends soon in any case.
	if err := driver.Wait(ctx); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, saveTimeout)
	defer cancel()
	if err := engine.CheckUnlocked(ctx, r.folder); err != nil {
		return nil, err
	}
	opened, err := driver.LaunchPersistent(ctx, r.launch, r.folder, noProxy)
	if err != nil {
		return nil, err
	}
	defer wait.Detached(ctx, closeTimeout, opened.Close) //nolint:errcheck // Stopping the driver ends it too.
	data, err := opened.StateOf(ctx, r.folder)
	if err != nil {
		return nil, fmt.Errorf("the browser did not give its cookies and storage: %s", engine.FirstLine(err))
	}
	return signin.Parse(data)
}
