package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"qz/catalog"
	"qz/internal/config"
	"qz/internal/daemon"
	"qz/internal/report"
	"qz/internal/runsummary"
	"qz/internal/session"
	"qz/internal/table"
	"qz/policy"
	"qz/skills"
)

const (
	receiptFile   = "receipts/receipt.json"
	htmlReport    = "reports/report.html"
	junitReport   = "reports/junit.xml"
	summaryReport = "reports/summary.md"
	receiptFormat = 1
)

// skillRun is one run of a Skill that the person has allowed. Call prepare, and then do.
type skillRun struct {
	Library skills.Library
	Skill   *skills.Skill
	// Inputs are the Skill's arguments, already checked.
	Inputs table.Row
	// Options are the session's flags. If Out is empty, the run gets a folder of its own.
	Options config.Options
	// Timeout is the deadline in seconds.
	Timeout float64
	// Updates, if set, gets the run's progress in place of the terminal.
	Updates func(catalog.Update)
	// AfterFailure, if set, is called as soon as the run has failed, while its session is still open.
	AfterFailure func(context.Context, *daemon.Client)

	sitesFromFlags bool
}

// runOutcome is how a run ended.
type runOutcome struct {
	// Result is the answer of run_skill.
	Result catalog.Result
	// Summary tells a person how the run went.
	Summary runsummary.Summary
	// Folder holds the run's evidence.
	Folder string
	Began  time.Time
	Took   time.Duration
	// Unsaved is why the receipt or a report could not be written, or nil.
	Unsaved error
}

// prepare narrows Options to what the Skill declares, and adds its secrets, for which it may ask the person.
// It starts nothing.
func (r *skillRun) prepare(ctx context.Context) error {
	options, err := r.Library.OptionsToRun(r.Skill, r.Options, r.Inputs)
	if err == nil && options.Video {
		err = refuseVideo(r.Skill)
	}
	if err == nil {
		err = addSecrets(ctx, r.Library.Home, r.Skill, &options)
	}
	if err != nil {
		return fmt.Errorf("%s was not run: %w", r.Skill.Name, err)
	}
	r.Options, r.sitesFromFlags = options, len(r.Options.Sites) > 0
	return nil
}

// do runs the Skill in a session of its own, and saves the receipt and the reports. An error means that nothing was
// run: a run that failed has an outcome.
func (r skillRun) do(ctx context.Context) (runOutcome, error) {
	began, options := time.Now(), r.Options
	folders := policy.Folders{Home: r.Library.Home, Roots: r.Library.Workspace, Out: options.Out}
	if folders.Out == "" {
		folders.Out = filepath.Join(folders.Output(), r.Skill.Name+began.Format("-20060102-150405"))
	}
	if err := prepareOutput(folders); err != nil {
		return runOutcome{}, fmt.Errorf("the output folder cannot be used: %w", err)
	}
	options.Out, options.Run = folders.Out, true
	client := newClient(r.Library.Home, options)
	defer client.Close()
	result := r.call(ctx, client)
	outcome := runOutcome{Result: result, Folder: folders.Out, Began: began, Took: time.Since(began)}

	// The receipt and the reports are written after Ctrl-C too.
	ctx = context.WithoutCancel(ctx)
	receiptErr := writeReceipt(folders, result, began)
	overview, reportErr := exportReports(ctx, client, folders.Out)
	if options.Video {
		exportVideo(ctx, client, folders.Out)
	}
	outcome.Summary = runsummary.Of(runsummary.Run{
		Skill: r.Skill, Result: result, Overview: overview, SitesFromFlags: r.sitesFromFlags,
		Took: outcome.Took, Timeout: time.Duration(r.Timeout * float64(time.Second)),
	})
	outcome.Unsaved = errors.Join(receiptErr, reportErr, folders.Append(summaryReport, outcome.Summary.Markdown()))
	return outcome, nil
}

func (r skillRun) call(ctx context.Context, client *daemon.Client) catalog.Result {
	encoded, err := json.Marshal(arguments{"name": r.Skill.Name, "args": r.Inputs, "timeout": r.Timeout})
	if err != nil {
		return catalog.Failure(err)
	}
	request := catalog.Request{Tool: "run_skill", Args: encoded, Updates: r.Updates}
	if r.Updates == nil {
		request.Progress = progress
	}
	result := client.Call(ctx, request)
	if result.Failed && r.AfterFailure != nil {
		r.AfterFailure(ctx, client)
	}
	return result
}

// prepareOutput moves the files of an earlier run aside, and starts an empty log of refused requests.
func prepareOutput(folders policy.Folders) error {
	var err error
	for _, file := range []string{receiptFile, session.RefusalLog, htmlReport, junitReport, summaryReport, videoFile} {
		err = errors.Join(err, folders.SetAside(file))
	}
	return errors.Join(err, folders.Append(session.RefusalLog, ""))
}

// exportReports returns the session's overview, or nil if no report could be made.
func exportReports(ctx context.Context, client *daemon.Client, folder string) (*report.Overview, error) {
	var err error
	var saved struct{ Overview *report.Overview }
	for _, file := range []string{htmlReport, junitReport} {
		exported := callDaemon(ctx, client, "session", arguments{"action": "export", "file": filepath.Join(folder, file)})
		err = errors.Join(err, exported.Decode(&saved))
	}
	return saved.Overview, err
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
