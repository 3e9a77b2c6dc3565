package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"qz/internal/browser"
	"qz/internal/config"
	"qz/internal/daemon"
	"qz/internal/session"
)

func doctorCommand(out *output) *cobra.Command {
	var options config.Options
	flags := options.Flags()
	command := &cobra.Command{Use: "doctor", Short: "Check Node, the driver, the browser, the display and the daemon, and name each fix"}
	command.Flags().AddFlagSet(flags)
	return withHome(command, func(command *cobra.Command, home string) error {
		settings := browser.Finding{Name: "settings", OK: true, Found: home}
		if err := options.Resolve(command.Context(), flags, home); err != nil {
			settings = browser.Failed("settings", err, "Mend that flag, variable or line.")
		}
		findings, ready := browser.Diagnose(options)
		if findings = slices.Insert(findings, 0, settings); settings.OK {
			findings = append(findings, tryDaemon(command, home, options, ready)...)
		}
		var lines []string
		healthy := true
		for _, each := range findings {
			lines = append(lines, fmt.Sprintf("%-5s%-9s %s", map[bool]string{true: "ok", false: "FAIL"}[each.OK], each.Name, strings.TrimSpace(each.Found)))
			if healthy = healthy && each.OK; each.Fix != "" {
				lines = append(lines, strings.Repeat(" ", 15)+each.Fix)
			}
		}
		if err := out.write(healthy, strings.Join(lines, "\n"), findings); err != nil || healthy {
			return err
		}
		return errReported
	})
}

// tryDaemon reaches it and, if all is there for that, has it open a blank page. That is in an empty profile, unless qz is set to attach.
func tryDaemon(command *cobra.Command, home string, options config.Options, ready bool) []browser.Finding {
	options.Isolated = options.Attach == ""
	directory, _ := os.Getwd()
	client := &daemon.Client{Home: home, As: session.Client{Options: options, Directory: directory, Shell: true}, Progress: progress}
	defer client.Close()
	if err := client.Connect(command.Context()); err != nil {
		return []browser.Finding{browser.Failed("daemon", err, "Run `qz stop`, and read daemon.log in "+home+".")}
	}
	findings := []browser.Finding{{Name: "daemon", OK: true, Found: "it answers"}}
	if !ready {
		return findings
	} else if err := callTool(command, client, "tabs", arguments{"url": "about:blank", "timeout": 60}).Decode(new(any)); err != nil {
		return append(findings, browser.Failed("page", err, "Read daemon.log in "+home+"."))
	}
	return append(findings, browser.Finding{Name: "page", OK: true, Found: "the browser opened one"})
}
