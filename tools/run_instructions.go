package tools

import (
	"context"
	"encoding/json"
	"fmt"

	"qz/catalog"
	"qz/internal/fault"
	"qz/internal/script"
	"qz/internal/table"
	"qz/internal/task"
	"qz/internal/words"
	"qz/skills"
)

// follow has the model carry out a Skill that has instructions and no flow. The outcome has the same shape as a flow's.
func (h *scriptHost) follow(
	ctx context.Context, tasks *task.Tasks, skill *skills.Skill, args json.RawMessage,
) (scriptOutcome, error) {
	place, err := placeOf(ctx, h.call)
	if err != nil {
		return scriptOutcome{}, err
	}
	goal := fmt.Sprintf("Follow the Skill %s, whose other files load_skill reads. Make each check with expect.\n"+
		"Its arguments: %s\n\n%s", skill.Name, args, skill.Instructions)
	report, err := awaitTask(ctx, h.call, tasks, place, goal)
	if err != nil {
		return scriptOutcome{}, err
	}
	h.steps = report.Used.Steps
	outcome := scriptOutcome{Trace: []string{}, Checks: checks{Passed: report.PassedChecks, Failed: report.FailedChecks}}
	outcome.ran = script.Outcome{Result: json.RawMessage(table.Text(report.Summary))}
	if report.Failure != nil {
		outcome.ran.Failure = fault.New(report.Failure.Code, "%s", report.Headline())
	} else if failed := len(report.FailedChecks); failed > 0 {
		outcome.ran.Failure = fault.New(fault.ExpectationFailed,
			"it came to its end, and %s failed.", words.Count(failed, "check"))
	}
	outcome.OK, outcome.Result = outcome.ran.Failure == nil, outcome.ran.Result
	if !outcome.OK {
		outcome.ran.Failure.Show(words.Join("\n", report.Summary, report.Facts()))
	}
	return outcome, nil
}

// awaitTask starts a task, and returns when it has ended. It stops the task when the call's time is up.
func awaitTask(
	ctx context.Context, call *catalog.Call, tasks *task.Tasks, place task.Place, goal string,
) (task.Report, error) {
	running, err := tasks.Start(place, goal, "")
	if err != nil {
		return task.Report{}, err
	}
	watcher := &task.Watcher{Updates: call.Update}
	for ctx.Err() == nil && !running.Report().HasEnded() {
		running.Wait(ctx, watcher)
	}
	if err := tasks.Stop(running); err != nil {
		return task.Report{}, err
	}
	running.Wait(context.WithoutCancel(ctx), watcher)
	return running.Report(), nil
}
