package cli

import (
	"os"

	"github.com/spf13/cobra"

	"qz/internal/cli/demo"
	"qz/internal/daemon"
	"qz/mcp"
	"qz/tools"
)

func demoCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "demo",
		Short: "Fill a built-in form through MCP, showing each call and result",
		Args:  cobra.NoArgs,
	}
	return withClient(command, func(command *cobra.Command, _ []string, client *daemon.Client) error {
		client.As.Options.Isolated = client.As.Options.Attach == ""
		return demo.Run(command.Context(), mcp.NewServer(tools.Catalog().Specs(), client.Call).ServeStdio, os.Stdout)
	})
}
