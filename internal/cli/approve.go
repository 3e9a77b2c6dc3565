package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"qz/internal/config"
	"qz/internal/daemon"
	"qz/internal/words"
	"qz/policy"
)

func approveCommand(out *output) *cobra.Command {
	var wholeSite bool
	command := &cobra.Command{Use: "approve [ID]", Short: "Let a held action through once; without an ID, list what is held", Args: cobra.MaximumNArgs(1)}
	command.Flags().BoolVar(&wholeSite, "whole-site", false, "also approve all that its session goes on to do on that site")
	command.RunE = func(command *cobra.Command, given []string) error {
		if len(given) == 0 {
			return listHeld(command, out)
		}
		return answerHeld(command, out, given[0], map[bool]policy.Verdict{false: policy.ApprovedOnce, true: policy.ApprovedSite}[wholeSite])
	}
	return command
}

func denyCommand(out *output) *cobra.Command {
	return &cobra.Command{
		Use: "deny ID", Short: "Refuse a held action", Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, given []string) error {
			return answerHeld(command, out, given[0], policy.Denied)
		},
	}
}

func answerHeld(command *cobra.Command, out *output, id string, verdict policy.Verdict) error {
	home, err := config.Home()
	if err != nil {
		return err
	}
	held, err := daemon.Answer(command.Context(), home, id, verdict)
	if err != nil {
		return err
	}
	return out.print(heldText(held), held)
}

func listHeld(command *cobra.Command, out *output) error {
	home, err := config.Home()
	if err != nil {
		return err
	}
	status, err := daemon.StatusOf(command.Context(), home)
	if err != nil {
		return err
	}
	lines := []string{words.Count(len(status.Held), "action") + " held."}
	for _, held := range status.Held {
		lines = append(lines, heldText(held))
	}
	return out.print(strings.Join(lines, "\n"), append([]policy.Approval{}, status.Held...))
}

func heldText(held policy.Approval) string {
	state := map[policy.Verdict]string{
		policy.Unanswered: "is waiting", policy.ApprovedOnce: "is approved", policy.ApprovedSite: "is approved, with all else on its site", policy.Denied: "is denied",
	}[held.Verdict]
	heading := fmt.Sprintf("%s %s: session %s %s %s", held.ID, state, held.Session, map[bool]string{true: "asks:", false: "would"}[held.Handover], held.Action)
	return words.Join("\n  ", append([]string{heading, words.Clip(held.Page, 300)}, held.Shown...)...)
}
