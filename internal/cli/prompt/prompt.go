// Package prompt asks the person at a terminal. Questions go to stderr.
package prompt

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

const maxInputBytes = 64 << 10

var (
	lines = bufio.NewReader(os.Stdin)
	// unfinished is a read of a line that nobody waits for any more.
	unfinished <-chan input
)

type input struct {
	text string
	err  error
}

func startReading(read func() (string, error)) <-chan input {
	done := make(chan input, 1)
	go func() {
		text, err := read()
		done <- input{text, err}
	}()
	return done
}

// IsPossible reports whether stdin is a terminal, so that the person can be asked.
func IsPossible() bool { return term.IsTerminal(int(os.Stdin.Fd())) }

// Line asks a question and reads one line.
func Line(ctx context.Context, question string) (string, error) {
	fmt.Fprintf(os.Stderr, "%s: ", question)
	return Read(ctx)
}

// Read reads one line. If ctx ends first, the next Read gets that line.
func Read(ctx context.Context) (string, error) {
	if unfinished == nil {
		unfinished = startReading(func() (string, error) { return lines.ReadString('\n') })
	}
	select {
	case got := <-unfinished:
		unfinished = nil
		return strings.TrimSpace(got.text), got.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// Yes asks a question whose default is no.
func Yes(ctx context.Context, question string) bool {
	answer, _ := Line(ctx, question+" [y/N]")
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")
}

// Secret reads a line from the terminal without showing it. From a pipe it reads everything but the final line breaks.
func Secret(ctx context.Context, question string) (string, error) {
	if !IsPossible() {
		return interruptibly(ctx, func() (string, error) {
			all, err := io.ReadAll(io.LimitReader(lines, maxInputBytes))
			return strings.TrimRight(strings.TrimPrefix(string(all), "\uFEFF"), "\r\n"), err
		})
	}
	terminal := int(os.Stdin.Fd())
	state, err := term.GetState(terminal)
	if err != nil {
		return "", err
	}
	// Ctrl-C would otherwise leave the terminal without its echo.
	defer term.Restore(terminal, state) //nolint:errcheck // Nothing more can be done for it.
	fmt.Fprintf(os.Stderr, "%s (not shown): ", question)
	defer fmt.Fprintln(os.Stderr)
	return interruptibly(ctx, func() (string, error) {
		typed, err := term.ReadPassword(terminal)
		return string(typed), err
	})
}

// interruptibly returns when read does or when ctx ends, as a read of stdin cannot be cancelled.
func interruptibly(ctx context.Context, read func() (string, error)) (string, error) {
	select {
	case got := <-startReading(read):
		return got.text, got.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
