package schedule

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"qz/internal/files/atomicfile"
	"qz/internal/runsummary"
)

const (
	lastRunFile = "last.json"
	lockFile    = "run.lock"
	logFile     = "log.txt"
	// stopGrace is how long a run that is told to stop may take to save its evidence.
	stopGrace = 20 * time.Second
)

// Outcome is how a scheduled run ended. Files store these strings.
type Outcome string

// The outcomes.
const (
	Running     Outcome = "running"
	Passed      Outcome = "passed"
	Failed      Outcome = "failed"
	NotStarted  Outcome = "could not start"
	Interrupted Outcome = "interrupted"
	// Unknown is for a run whose record cannot be read.
	Unknown Outcome = "unknown"
)

// Run is one run of a schedule.
type Run struct {
	Version int       `json:"version"`
	Started time.Time `json:"started"`
	Seconds float64   `json:"seconds"`
	Outcome Outcome   `json:"outcome"`
	Why     string    `json:"why,omitempty"`
	// Folder holds the run's reports and its log.
	Folder string `json:"folder,omitempty"`
}

// Took returns how long the run lasted.
func (r Run) Took() time.Duration { return time.Duration(r.Seconds * float64(time.Second)) }

// Run runs a schedule now, and keeps the outcome. An error means that the outcome could not be kept.
func (b Book) Run(ctx context.Context, name string) (Run, error) {
	if err := b.checkExists(name); err != nil {
		return Run{}, err
	}
	// A list holds the lock for a moment, to see whether a run does.
	lock := flock.New(filepath.Join(b.folder(name), lockFile))
	waiting, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if isLocked, _ := lock.TryLockContext(waiting, 50*time.Millisecond); !isLocked {
		return Run{}, fmt.Errorf("the last run of %s is still going, so this one is left out", name)
	}
	defer lock.Close()

	run := Run{Version: format, Started: time.Now(), Outcome: Running}
	keep := func() error { return atomicfile.WriteJSON(filepath.Join(b.folder(name), lastRunFile), run) }
	s, err := b.Find(name)
	if err == nil {
		run.Folder, err = s.makeRunFolder(run.Started)
	}
	if err == nil {
		err = keep()
	}
	if err == nil {
		run.Outcome, err = b.execute(ctx, s, run.Folder)
	} else {
		run.Outcome = NotStarted
	}
	if run.Seconds = time.Since(run.Started).Seconds(); err != nil {
		run.Why = runsummary.Line(err.Error(), 500)
	}
	return run, keep()
}

func (s Schedule) makeRunFolder(started time.Time) (string, error) {
	// The folder for reports is usually inside this one, and making it would bring a deleted workspace back.
	if _, err := os.Stat(s.Directory); err != nil {
		return "", fmt.Errorf("the folder that it runs in cannot be used: %w", err)
	}
	if err := os.MkdirAll(s.Out, 0o755); err != nil {
		return "", err
	}
	folder := filepath.Join(s.Out, started.Format("20060102-150405.000"))
	return folder, os.Mkdir(folder, 0o755)
}

func (b Book) execute(ctx context.Context, s Schedule, folder string) (Outcome, error) {
	log, err := os.Create(filepath.Join(folder, logFile))
	if err != nil {
		return NotStarted, err
	}
	defer log.Close()
	if err = b.qzRun(ctx, s, log, "--out="+folder); err == nil {
		return Passed, nil
	}
	fmt.Fprintln(log, err)
	if ctx.Err() != nil {
		return Interrupted, err
	}
	// A run that has begun has always written something beside the log.
	if entries, _ := os.ReadDir(folder); len(entries) == 1 {
		return NotStarted, err
	}
	return Failed, err
}

// Rehearse returns why a run would not start, with only the variables that it will have from the timer.
// yes gives the consent that `qz run --yes` does.
func (b Book) Rehearse(ctx context.Context, s Schedule, notes io.Writer, yes bool) error {
	return b.qzRun(ctx, s, notes, "--dry-run", fmt.Sprint("--yes=", yes))
}

// qzRun runs `qz run` as a process of its own, which has no terminal to ask on.
func (b Book) qzRun(ctx context.Context, s Schedule, log io.Writer, flags ...string) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	command := exec.CommandContext(ctx, program, slices.Concat([]string{"run", s.Skill, "--json"}, flags, s.Flags)...)
	if command.Env, err = s.environment(b.Home); err != nil {
		return err
	}
	var printed bytes.Buffer
	command.Dir, command.Stdout, command.Stderr, command.WaitDelay = s.Directory, &printed, log, stopGrace
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
	err = command.Run()
	var answer struct {
		OK     bool
		Result struct{ Message string }
	}
	if json.Unmarshal(printed.Bytes(), &answer) == nil && answer.OK && err == nil {
		return nil
	}
	return errors.New(cmp.Or(answer.Result.Message, fmt.Sprintf("qz run gave no outcome (%v)", err)))
}

// lastRun returns nil if the schedule has never run.
func (b Book) lastRun(name string) *Run {
	lock := flock.New(filepath.Join(b.folder(name), lockFile))
	defer lock.Close()
	isIdle, _ := lock.TryRLock()
	run := new(Run)
	found, err := atomicfile.ReadJSON(filepath.Join(b.folder(name), lastRunFile), format, run)
	switch {
	case err != nil:
		return &Run{Version: format, Started: time.Now(), Outcome: Unknown, Why: err.Error()}
	case !found:
		return nil
	case run.Outcome == Running && isIdle:
		run.Outcome, run.Why = Interrupted, "its process was killed, or the computer was turned off"
	}
	return run
}
