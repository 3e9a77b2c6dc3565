// Package cli implements the commands of qz.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"qz"
	"qz/internal/version"
)

const (
	exitFailure     = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// errReported is a failure that the command has already printed.
var errReported = errors.New("reported")

// usageError is a mistake in the command line or the configuration.
type usageError struct{ error }

// Run runs the command that the process's arguments name, and returns the exit code.
func Run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second Ctrl-C ends the process at once.
	context.AfterFunc(ctx, stop)

	out, parsed := &output{}, false
	root := &cobra.Command{
		Use: "qz", Short: "A browser for coding agents", Version: version.Release, SilenceUsage: true, SilenceErrors: true,
		PersistentPreRun: func(*cobra.Command, []string) { parsed = true },
	}
	root.PersistentFlags().BoolVar(&out.json, "json", false, "print {ok, result} as JSON")
	root.AddCommand(
		mcpCommand(), callCommand(out), readCommand(out), demoCommand(), loginCommand(),
		scriptCommand(out), sessionCommand(out), dataCommand(out),
		approveCommand(out), denyCommand(out), secretCommand(out), skillCommand(out), runCommand(out), panelCommand(out), taskCommand(out), setupCommand(out), doctorCommand(out),
		statusCommand(out), stopCommand(out), daemonCommand(),
		textCommand(out, "guide", "Print SKILL.md, the guide for agents", qz.Guide()),
		textCommand(out, "version", "Print the version", version.Release),
	)
	command, err := root.ExecuteContextC(ctx)
	_, isUsage := errors.AsType[usageError](err)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		return exitInterrupted
	case errors.Is(err, errReported) && isUsage:
		return exitUsage
	case errors.Is(err, errReported):
		return exitFailure
	}
	out.fail(err, isUsage || !parsed)
	if !parsed {
		fmt.Fprintf(os.Stderr, "See `%s --help`.\n", command.CommandPath())
	}
	if isUsage || !parsed {
		return exitUsage
	}
	return exitFailure
}

func textCommand(out *output, name, about, text string) *cobra.Command {
	return &cobra.Command{
		Use: name, Short: about, Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return out.print(text, text) },
	}
}
