package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"qz/internal/config"
	"qz/internal/daemon"
	"qz/policy"
	"qz/skills"
)

func runCommand(out *output) *cobra.Command {
	var intake []string
	var intakeKeys []string
	var yes, dryRun bool
	var timeout float64
	command := &cobra.Command{
		Use:     "run SKILL",
		Short:   "Replay a Skill, or have a model follow one that has no flow, and keep the evidence",
		Args:    cobra.ExactArgs(1),
		Example: "  qz run site-smoke-test --intake site=https://example.com --out smoke",
	}
	command.ValidArgsFunction = completeFirstArg(func() (names []string) {
		home, _ := config.Home()
		all, _ := libraryAt(home).List()
		for _, skill := range all {
			names = append(names, skill.Name)
		}
		return names
	})
	command.Flags().StringArrayVar(&intake, "intake", nil, "an answer, as `NAME=VALUE`; a list or object is JSON")
	command.Flags().BoolVarP(&yes, "yes", "y", false,
		"agree to what a workspace's Skill may do, and to the model's service if it needs one")
	command.Flags().Float64Var(&timeout, "timeout", 600, "its deadline in `seconds`")
	command.Flags().StringArrayVar(&intakeKeys, "intake-key", nil,
		"an answer from a variable or the Skill's keychain, as `NAME=KEY`; for passwords")
	command.Flags().BoolVar(&dryRun, "dry-run", false, "check the answers, rows and keys, and run nothing")
	each := addEachFlags(command)
	return withClient(command, func(command *cobra.Command, args []string, client *daemon.Client) error {
		ctx, library := command.Context(), libraryAt(client.Home)
		skill, err := library.Find(args[0])
		if err != nil {
			return err
		}
		if err := each.check(timeout); err != nil {
			return usageError{err}
		}
		if err := allowRun(ctx, client, library, skill, yes); err != nil {
			return err
		}
		stored, err := answersFromKeys(client.Home, skill, intakeKeys)
		if err != nil {
			return usageError{err}
		}
		if !skill.IsTrusted() {
			withholdSignIns(command.Flags(), skill, &client.As.Options)
		}
		run := skillRun{Library: library, Skill: skill, Options: client.As.Options, Timeout: timeout}
		if each.file != "" {
			return each.run(ctx, out, client, run, append(intake, stored...), dryRun)
		}
		if run.Inputs, err = askForIntake(ctx, skill, append(intake, stored...)); err != nil {
			return usageError{err}
		}
		if err := run.prepare(ctx); err != nil {
			return usageError{err}
		} else if dryRun {
			return out.print(skill.Name+" has all that it needs. Nothing was run.", map[string]string{"skill": skill.Name})
		}
		outcome, err := run.do(ctx)
		if err != nil {
			return err
		}
		return printRun(out, outcome)
	})
}

// withholdSignIns keeps from a Skill that others wrote what variables and config.yaml give to every session. Its
// consent did not name those, so only this command's own flags can give them.
func withholdSignIns(flags *pflag.FlagSet, skill *skills.Skill, options *config.Options) {
	wantsLogins := skill.Browser != nil && skill.Browser.Lasting
	if options.State != "" && !flags.Changed("state") && !wantsLogins {
		options.State = ""
		progress(skill.Name + " starts signed out; only the flag --state gives it a saved sign-in")
	}
	options.Access.Credentials = slices.DeleteFunc(options.Access.Credentials, func(each policy.Credential) bool {
		isGiven := flags.Changed(strings.TrimPrefix(each.Flag(), "--"))
		if !isGiven {
			progress(fmt.Sprintf("%s does not get %s; only the flag %s gives it that", skill.Name, each.Name, each.Flag()))
		}
		return !isGiven
	})
}

// allowRun gets the person's consent: to the model's service if the Skill needs a model, and to the Skill itself.
func allowRun(ctx context.Context, client *daemon.Client, library skills.Library, skill *skills.Skill, yes bool) error {
	if !skill.HasFlow {
		if err := agreeToModel(ctx, client, yes); err != nil {
			return fmt.Errorf("%s has instructions, and no flow.js to replay, so it needs a model: %w", skill.Name, err)
		}
	}
	callees, err := library.Callees(skill)
	if err != nil {
		return err
	}
	for _, each := range append([]*skills.Skill{skill}, callees...) {
		if each.Allowed {
			continue
		}
		// Its access was worked out without this command's flags. Consent is to what it declares.
		each.Access = nil
		if err := askConsent(ctx, each, nil, "Allow it?", yes); err != nil {
			return err
		}
		if err := library.Allow(each); err != nil {
			return err
		}
	}
	return nil
}
