package main

import (
	"os"

	"github.com/spf13/cobra"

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
		if err := options.Resolve(flags, home); err != nil {
			return usageError{err}
		}
		directory, _ := os.Getwd() // Without one, the client has no workspace.
		client := &daemon.Client{Home: home, As: session.Client{Options: options, Directory: directory}, Progress: progress}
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
