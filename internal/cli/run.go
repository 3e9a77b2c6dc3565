package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"qz/catalog"
	"qz/internal/config"
	"qz/internal/daemon"
	"qz/internal/session"
	"qz/internal/table"
	"qz/policy"
	"qz/skills"
)

const (
	receiptFile   = "receipts/receipt.json"
	htmlReport    = "reports/report.html"
	junitReport   = "reports/junit.xml"
	receiptFormat = 1
)

func runCommand(out *output) *cobra.Command {
	var intake []string
	var yes bool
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
	return withClient(command, func(command *cobra.Command, args []string, client *daemon.Client) error {
		ctx, library := command.Context(), libraryAt(client.Home)
		skill, err := library.Find(args[0])
		if err != nil {
			return err
		}
		if err := allowRun(ctx, client, library, skill, yes); err != nil {
			return err
		}
		inputs, err := askForIntake(ctx, skill, intake)
		if err != nil {
			return usageError{err}
		}
		if !skill.IsTrusted() {
			withholdSignIns(command.Flags(), skill, &client.As.Options)
		}
		options, err := library.OptionsToRun(skill, client.As.Options, inputs)
		if err == nil {
			err = addSecrets(ctx, client.Home, skill, &options)
		}
		if err != nil {
			return usageError{fmt.Errorf("%s was not run: %w", skill.Name, err)}
		}
		began := time.Now()
		folders := policy.Folders{Home: client.Home, Roots: library.Workspace, Out: options.Out}
		if folders.Out == "" {
			folders.Out = filepath.Join(folders.Output(), skill.Name+began.Format("-20060102-150405"))
		}
		if err := prepareOutput(folders); err != nil {
			return fmt.Errorf("the output folder cannot be used: %w", err)
		}
		options.Out, options.Run = folders.Out, true
		client.As.Options = options
		result := callTool(command, client, "run_skill", arguments{"name": skill.Name, "args": inputs, "timeout": timeout})

		// The receipt and the reports are written after Ctrl-C too.
		command.SetContext(context.WithoutCancel(ctx))
		if err := errors.Join(writeReceipt(folders, result, began), exportReports(command, client, folders.Out)); err != nil {
			return errors.Join(err, out.answer(result))
		}
		progress("the report is " + filepath.Join(folders.Out, htmlReport))
		return out.answer(result)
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
	if skill.Allowed {
		return nil
	}
	if err := askConsent(ctx, skill, nil, "Allow it?", yes); err != nil {
		return err
	}
	return library.Allow(skill)
}

// prepareOutput moves the files of an earlier run aside, and starts an empty log of refused requests.
func prepareOutput(folders policy.Folders) error {
	var err error
	for _, file := range []string{receiptFile, session.RefusalLog, htmlReport, junitReport} {
		err = errors.Join(err, folders.SetAside(file))
	}
	return errors.Join(err, folders.Append(session.RefusalLog, ""))
}

func exportReports(command *cobra.Command, client *daemon.Client, folder string) error {
	var err error
	for _, file := range []string{htmlReport, junitReport} {
		exported := callTool(command, client, "session", arguments{"action": "export", "file": filepath.Join(folder, file)})
		err = errors.Join(err, exported.Decode(new(any)))
	}
	return err
}

// writeReceipt saves the run's outcome, whether or not the run failed.
func writeReceipt(folders policy.Folders, result catalog.Result, began time.Time) error {
	var outcome table.Row
	if err := outcome.UnmarshalJSON(result.Value); err != nil {
		return err
	}
	outcome = slices.DeleteFunc(outcome, func(cell table.Cell) bool { return cell.Column == "ok" })
	header := table.Row{
		{Column: "version", Value: table.Value(fmt.Sprint(receiptFormat))},
		{Column: "ok", Value: table.Value(fmt.Sprint(!result.Failed))},
		{Column: "started", Value: table.Text(began.UTC().Format(time.RFC3339))},
		{Column: "seconds", Value: table.Value(fmt.Sprintf("%.1f", time.Since(began).Seconds()))},
	}
	encoded, err := json.MarshalIndent(append(header, outcome...), "", "  ")
	if err != nil {
		return err
	}
	return folders.Append(receiptFile, string(encoded)+"\n")
}
