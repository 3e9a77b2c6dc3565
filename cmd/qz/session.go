package main

import (
	"github.com/spf13/cobra"

	"qz/internal/daemon"
)

func sessionCommand(out *output) *cobra.Command {
	var title string
	action := func(use, short string, count int, args func(words []string) arguments) *cobra.Command {
		command := &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(count)}
		return withClient(command, func(command *cobra.Command, words []string, client *daemon.Client) error {
			return out.result(callTool(command, client, "session", args(words)))
		})
	}
	create := action("create", "Start a session with the given flags; it ends after 30 idle minutes", 0, func([]string) arguments {
		return arguments{"action": "create", "title": title}
	})
	create.Flags().StringVar(&title, "title", "", "what it is for")
	return group("session", "Keep tabs across commands, apart from other sessions", create,
		action("list", "List the sessions and their tabs", 0, func([]string) arguments { return arguments{"action": "list"} }),
		action("show ID", "Show a session's tabs and latest calls", 1, func(words []string) arguments {
			return arguments{"action": "list", "session": words[0]}
		}),
		action("close ID", "End a session and close its tabs", 1, func(words []string) arguments {
			return arguments{"action": "close", "session": words[0]}
		}),
	)
}
