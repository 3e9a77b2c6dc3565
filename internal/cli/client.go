package cli

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"qz/catalog"
	"qz/internal/config"
	"qz/internal/daemon"
	"qz/internal/session"
)

// withClient gives a command the session flags, and runs it with a client of the daemon.
func withClient(command *cobra.Command, run func(*cobra.Command, []string, *daemon.Client) error) *cobra.Command {
	var options config.Options
	flags := options.Flags()
	command.Flags().AddFlagSet(flags)
	command.RunE = func(command *cobra.Command, args []string) error {
		home, err := config.Home()
		if err != nil {
			return err
		}
		if err := options.Resolve(command.Context(), flags, home); err != nil {
			return usageError{err}
		}
		directory, _ := os.Getwd() // Without one, the client has no workspace.
		client := &daemon.Client{Home: home, As: session.Client{Options: options, Directory: directory, Shell: true}, Progress: progress}
		defer client.Close()
		return run(command, args, client)
	}
	return command
}

// withHome runs a command that needs no session.
func withHome(command *cobra.Command, run func(*cobra.Command, string) error) *cobra.Command {
	command.Args = cobra.NoArgs
	command.RunE = func(command *cobra.Command, _ []string) error {
		home, err := config.Home()
		if err != nil {
			return err
		}
		return run(command, home)
	}
	return command
}

// arguments are a tool's. The pipeline drops those that are empty.
type arguments map[string]any

func callTool(command *cobra.Command, client *daemon.Client, tool string, args arguments) catalog.Result {
	encoded, err := json.Marshal(args)
	if err != nil {
		return catalog.Failure(err)
	}
	return client.Call(command.Context(), catalog.Request{Tool: tool, Args: encoded, Progress: progress})
}

// group holds commands. Alone, or with an unknown one, it is a mistake in usage.
func group(name, about string, commands ...*cobra.Command) *cobra.Command {
	parent := &cobra.Command{Use: name, Short: about, Args: cobra.NoArgs}
	parent.AddCommand(commands...)
	parent.RunE = func(*cobra.Command, []string) error {
		return usageError{fmt.Errorf("%s needs a command; see `qz %s --help`", name, name)}
	}
	return parent
}

// firstOf has a shell complete a command's first argument.
func firstOf(choices func() []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, given []string, _ string) ([]string, cobra.ShellCompDirective) {
		if len(given) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return choices(), cobra.ShellCompDirectiveNoFileComp
	}
}
