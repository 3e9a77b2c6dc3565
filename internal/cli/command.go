package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"qz/internal/config"
)

// withHome makes a command that takes no arguments and needs no session. run gets the path of QZ_HOME.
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

// group returns a command that only holds subcommands. Running it without a known one is a usage error.
func group(name, short string, subcommands ...*cobra.Command) *cobra.Command {
	parent := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs}
	parent.AddCommand(subcommands...)
	parent.RunE = func(*cobra.Command, []string) error {
		return usageError{fmt.Errorf("%s needs a command; see `qz %s --help`", name, name)}
	}
	return parent
}

// completeFirstArg offers choices for a command's first argument to the shell's completion.
func completeFirstArg(choices func() []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return choices(), cobra.ShellCompDirectiveNoFileComp
	}
}

// optionalArg returns the argument at an index, or fallback if there are too few.
func optionalArg(args []string, index int, fallback string) string {
	if index < len(args) {
		return args[index]
	}
	return fallback
}
