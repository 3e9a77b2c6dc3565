package cli

import (
	"context"
	"os"
	"os/exec"
	"runtime"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"qz/internal/daemon"
)

func panelCommand(out *output) *cobra.Command {
	var onlyPrint bool
	command := &cobra.Command{Use: "panel", Short: "Open the page on which you watch, steer and approve what agents do", Args: cobra.NoArgs}
	command.Flags().BoolVar(&onlyPrint, "no-open", false, "only print its address")
	return withClient(command, func(command *cobra.Command, _ []string, client *daemon.Client) error {
		address, err := client.PanelAddress(command.Context())
		if err != nil {
			return err
		}
		if !onlyPrint && term.IsTerminal(int(os.Stdout.Fd())) {
			openInBrowser(command.Context(), address)
		}
		return out.print(address, map[string]string{"url": address})
	})
}

// openInBrowser tries the person's default one. The address is printed whether or not that works.
func openInBrowser(ctx context.Context, address string) {
	words := map[string][]string{"darwin": {"open"}, "windows": {"rundll32", "url.dll,FileProtocolHandler"}}[runtime.GOOS]
	if words == nil && os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") == "" {
		return
	} else if words == nil {
		words = []string{"xdg-open"}
	}
	_ = exec.CommandContext(context.WithoutCancel(ctx), words[0], append(words[1:], address)...).Start()
}
