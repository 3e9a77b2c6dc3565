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

	"qz/catalog"
	"qz/internal/cli/prompt"
	"qz/internal/config"
	"qz/internal/config/keychain"
	"qz/internal/daemon"
	"qz/internal/session"
	"qz/internal/table"
	"qz/internal/words"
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
		Use: "run SKILL", Short: "Replay a Skill, or have a model follow one that has no flow, and keep the evidence", Args: cobra.ExactArgs(1),
		Example: "  qz run site-smoke-test --intake site=https://example.com --out smoke",
	}
	command.ValidArgsFunction = firstOf(func() (names []string) {
		home, _ := config.Home()
		all, _ := libraryAt(home).List()
		for _, skill := range all {
			names = append(names, skill.Name)
		}
		return names
	})
	command.Flags().StringArrayVar(&intake, "intake", nil, "an answer, as `NAME=VALUE`; a list or object is JSON")
	command.Flags().BoolVarP(&yes, "yes", "y", false, "agree to what a workspace's Skill may do, and to the model's service if it needs one")
	command.Flags().Float64Var(&timeout, "timeout", 600, "its deadline in `seconds`")
	return withClient(command, func(command *cobra.Command, given []string, client *daemon.Client) error {
		ctx, library := command.Context(), libraryAt(client.Home)
		skill, err := library.Find(given[0])
		if err != nil {
			return err
		} else if !skill.HasFlow {
			if err := agreeToModel(ctx, client, yes); err != nil {
				return fmt.Errorf("%s has instructions, and no flow.js to replay, so it needs a model: %w", skill.Name, err)
			}
		}
		if !skill.Allowed {
			if err := agree(ctx, skill, nil, "Allow it?", yes); err != nil {
				return err
			} else if err := library.Allow(skill); err != nil {
				return err
			}
		}
		args, err := askForIntake(ctx, skill, intake)
		if err != nil {
			return usageError{err}
		}
		options, err := library.OptionsToRun(skill, client.As.Options, args)
		if err == nil {
			err = askForKeys(ctx, client.Home, skill, &options)
		}
		if err != nil {
			return usageError{fmt.Errorf("%s was not run: %w", skill.Name, err)}
		}
		folders, began := policy.Folders{Home: client.Home, Roots: library.Workspace, Out: options.Out}, time.Now()
		if folders.Out == "" {
			folders.Out = filepath.Join(folders.Output(), skill.Name+began.Format("-20060102-150405"))
		}
		for _, file := range []string{receiptFile, session.RefusalLog, htmlReport, junitReport} {
			err = errors.Join(err, folders.SetAside(file))
		}
		if err = errors.Join(err, folders.Append(session.RefusalLog, "")); err != nil {
			return fmt.Errorf("the output folder cannot be used: %w", err)
		}
		options.Out, options.Run = folders.Out, true
		client.As.Options = options
		result := callTool(command, client, "run_skill", arguments{"name": skill.Name, "args": args, "timeout": timeout})
		// A run that was interrupted has its evidence too.
		command.SetContext(context.WithoutCancel(ctx))
		err = writeReceipt(folders, result, began)
		for _, file := range []string{htmlReport, junitReport} {
			exported := callTool(command, client, "session", arguments{"action": "export", "file": filepath.Join(folders.Out, file)})
			err = errors.Join(err, exported.Decode(new(any)))
		}
		if err != nil {
			return errors.Join(err, out.answer(result))
		}
		progress("the report is " + filepath.Join(folders.Out, htmlReport))
		return out.answer(result)
	})
}

func askForIntake(ctx context.Context, skill *skills.Skill, answers []string) (table.Row, error) {
	args := table.Row{}
	for _, answer := range answers {
		name, value, found := strings.Cut(answer, "=")
		if !found || slices.ContainsFunc(args, func(cell table.Cell) bool { return cell.Column == name }) {
			return nil, errors.New("--intake takes NAME=VALUE, once for each name")
		}
		args = append(args, table.Cell{Column: name, Value: table.Text(value)})
	}
	missing := skill.Missing(args)
	if len(missing) > 0 && !prompt.IsPossible() {
		lines := ""
		for _, input := range missing {
			lines += "\n  " + input.String()
		}
		return nil, fmt.Errorf("%s needs --intake %s=…, and there is no terminal to ask on. It lacks:%s", skill.Name, missing[0].ID, lines)
	}
	for _, input := range missing {
		value, err := askFor(ctx, input)
		if err != nil {
			return nil, err
		}
		args = append(slices.DeleteFunc(args, func(cell table.Cell) bool { return cell.Column == input.ID }), table.Cell{Column: input.ID, Value: table.Value(value)})
	}
	return skill.Arguments(args)
}

func askFor(ctx context.Context, input skills.Input) (json.RawMessage, error) {
	ask := prompt.Line
	if input.Type == "password" {
		ask = prompt.Secret
	}
	for {
		typed, err := ask(ctx, words.Join(" ", input.Prompt, "("+input.ID+")"))
		if err != nil {
			return nil, fmt.Errorf("%s was not given: %w", input.ID, err)
		}
		value, err := input.Read(json.RawMessage(table.Text(typed)))
		if err == nil && typed != "" {
			return value, nil
		} else if err != nil {
			progress(fmt.Sprintf("%s %v", input.ID, err))
		}
	}
}

func askForKeys(ctx context.Context, home string, skill *skills.Skill, options *config.Options) error {
	for _, name := range skill.Secrets() {
		if slices.ContainsFunc(options.Keys, func(key policy.Key) bool { return key.Name == name }) {
			continue
		}
		key, found, err := config.FindKey(home, name, skill.Owner(), nil)
		if !found && err == nil && skill.IsTrusted() {
			key, found, err = config.FindKey(home, name, "", options.Sites)
		}
		switch {
		case found:
		case !prompt.IsPossible():
			return errors.Join(fmt.Errorf("it needs the key %s: set that variable, or `qz secret set %[1]s --skill %s`", name, skill.Name), err)
		default:
			if key, err = askForKey(ctx, keychain.Chain{Home: home}, keychain.Entry{Name: name, Skill: skill.Owner()}); err != nil {
				return err
			}
		}
		options.Keys = append(options.Keys, key)
	}
	_, err := options.Limits(home)
	return err
}

func askForKey(ctx context.Context, chain keychain.Chain, entry keychain.Entry) (key policy.Key, err error) {
	key.Name = entry.Name
	if key.Value, err = prompt.Secret(ctx, "Value of "+entry.Name); err == nil {
		err = key.Check()
	}
	if err == nil && prompt.Yes(ctx, "Keep it in the keychain for this Skill?") {
		if err := chain.Set(entry, key.Value); err != nil {
			progress(err.Error())
		}
	}
	return key, err
}

// writeReceipt keeps the run's outcome, whether or not it failed.
func writeReceipt(folders policy.Folders, result catalog.Result, began time.Time) error {
	var outcome table.Row
	if err := outcome.UnmarshalJSON(result.Value); err != nil {
		return err
	}
	outcome = slices.DeleteFunc(outcome, func(cell table.Cell) bool { return cell.Column == "ok" })
	encoded, err := json.MarshalIndent(append(table.Row{
		{Column: "version", Value: table.Value(fmt.Sprint(receiptFormat))}, {Column: "ok", Value: table.Value(fmt.Sprint(!result.Failed))},
		{Column: "started", Value: table.Text(began.UTC().Format(time.RFC3339))}, {Column: "seconds", Value: table.Value(fmt.Sprintf("%.1f", time.Since(began).Seconds()))},
	}, outcome...), "", "  ")
	if err != nil {
		return err
	}
	return folders.Append(receiptFile, string(encoded)+"\n")
}
