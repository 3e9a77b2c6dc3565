package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"qz/internal/cli/setup"
	"qz/internal/config"
)

func setupCommand(out *output) *cobra.Command {
	var onlyPrint bool
	command := &cobra.Command{
		Use: "setup " + strings.Join(setup.Names, "|") + " [-- SESSION FLAGS]", Short: "Add qz to a client's configuration, and install its Skill",
		Args: cobra.MinimumNArgs(1), ValidArgs: setup.Names, Example: "  qz setup claude\n  qz setup codex --print -- --isolated",
	}
	command.Flags().BoolVar(&onlyPrint, "print", false, "only show what would be added")
	command.RunE = func(_ *cobra.Command, given []string) error {
		flags := new(config.Options).Flags()
		if err := flags.Parse(given[1:]); err != nil {
			return usageError{err}
		} else if flags.NArg() > 0 {
			return usageError{fmt.Errorf("%q is no session flag; set up one client at a time", flags.Arg(0))}
		}
		client, err := setup.For(strings.ToLower(given[0]), ownPath(), append([]string{"mcp"}, given[1:]...))
		if err != nil {
			return usageError{err}
		}
		snippet, err := client.Snippet()
		result := map[string]any{"file": client.File, "skill": client.Guide, "configuration": snippet, "added": false}
		if err != nil {
			return err
		} else if onlyPrint {
			progress(fmt.Sprintf("this would be added to %s, and the Skill written to %s", client.File, client.Guide))
			return out.print(snippet, result)
		}
		added, err := client.AddServer()
		if result["added"] = added; err == nil {
			err = client.AddGuide()
		}
		if err != nil {
			return err
		}
		text := "Added qz to %s.\nInstalled its Skill as %s.\nRestart the client to use it."
		if !added {
			text = "%s has a qz already, which was left as it is; --print shows what a new one would be.\nInstalled its Skill as %s."
		}
		return out.print(fmt.Sprintf(text, client.File, client.Guide), result)
	}
	return command
}

// ownPath is absolute, as clients may start with a short PATH. A link on PATH is preferred: it outlasts an upgrade.
func ownPath() string {
	own, _ := os.Executable()
	onPath, _ := exec.LookPath("qz")
	a, _ := os.Stat(own)
	if b, err := os.Stat(onPath); err == nil && filepath.IsAbs(onPath) && os.SameFile(a, b) {
		return onPath
	}
	return own
}
