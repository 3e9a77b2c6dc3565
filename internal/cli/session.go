package cli

import (
	"github.com/spf13/cobra"

	"qz/internal/daemon"
)

func sessionCommand(out *output) *cobra.Command {
	var title, format, file string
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
	export := action("export ID|last", "Save a session's report, also of one that has ended; last is this folder's latest", 1, func(words []string) arguments {
		return arguments{"action": "export", "session": words[0], "format": format, "file": file}
	})
	export.Flags().StringVar(&format, "format", "", "html (the default), json or junit")
	export.Flags().StringVar(&file, "file", "", "the `path` to save it at, in the workspace or --out")
	return group("session", "Keep tabs across commands, apart from other sessions", create, export,
		action("list", "List the sessions and their tabs", 0, func([]string) arguments { return arguments{"action": "list"} }),
		action("show ID", "Show a session's tabs and latest calls", 1, func(words []string) arguments {
			return arguments{"action": "list", "session": words[0]}
		}),
		action("close ID", "End a session and close its tabs", 1, func(words []string) arguments {
			return arguments{"action": "close", "session": words[0]}
		}),
	)
}
