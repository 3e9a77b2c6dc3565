package schedule

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"qz/internal/files/atomicfile"
	"qz/internal/words"
)

const timerCommandTimeout = 30 * time.Second

// Job is what a timer is asked to start.
type Job struct {
	// Name has only ASCII letters, digits and hyphens.
	Name    string
	Command []string
	When    Cron
}

// Timer is the system's own way to start a command at set times.
type Timer interface {
	// Check returns why the job cannot be installed, and changes nothing.
	Check(ctx context.Context, job Job) error
	Install(ctx context.Context, job Job) error
	// Remove succeeds for a job that is already gone.
	Remove(ctx context.Context, name string) error
	// IsActive reports whether the system will start the job.
	IsActive(ctx context.Context, name string) bool
	// Caveat says when the system does not run its jobs.
	Caveat() string
}

// SystemTimer returns the timer of this operating system.
func SystemTimer() Timer {
	switch runtime.GOOS {
	case "darwin":
		return launchd{}
	case "windows":
		return taskScheduler{}
	}
	return systemd{}
}

// control runs one of the system's own programs. An error holds what it printed.
func control(ctx context.Context, program string, args ...string) error {
	ctx, cancel := context.WithTimeout(ctx, timerCommandTimeout)
	defer cancel()
	command := exec.CommandContext(ctx, program, args...)
	command.WaitDelay = time.Second
	output, err := command.CombinedOutput()
	if err != nil && len(output) > 0 {
		return fmt.Errorf("`%s %s` said: %s", program, strings.Join(args, " "), words.Line(string(output), 300))
	}
	return err
}

// checkText refuses a command that no timer's file can hold as it is.
func checkText(command []string) error {
	for _, word := range command {
		if !utf8.ValidString(word) || strings.ContainsFunc(word, unicode.IsControl) {
			return fmt.Errorf("the path %q has a character that a timer's file cannot hold", word)
		}
	}
	return nil
}

func writeFile(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := atomicfile.Write(path, []byte(content)); err != nil {
		return err
	}
	return os.Chmod(path, 0o644)
}

func removeFile(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
