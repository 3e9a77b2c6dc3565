package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"qz/catalog"
	"qz/internal/fault"
	"qz/internal/flow"
	"qz/internal/repair"
	"qz/internal/script"
	"qz/internal/session"
	"qz/internal/task"
	"qz/internal/words"
)

// mostStopsForModel is how many steps of one run the model may try.
const mostStopsForModel = 3

// learnFromStop makes a repair from what was done at the stop that this run has resumed from, and notes the next stop.
// `firstStep` is the journal's first step of this run.
func (r *skillRun) learnFromStop(outcome *runOutcome, host *scriptHost, resumeAt string, firstStep int) {
	replay, stop := r.replay, r.replay.Stop
	ranNothing := !outcome.OK && outcome.Stopped == "" && outcome.Steps == 0
	if r.call.Nested() || ranNothing || repair.CheckEditable(r.skill) != nil {
		return
	}
	if replay.Flow != r.skill.Flow {
		stop, replay.Edits = nil, nil
	}
	replay.Stop, replay.Flow = stopOf(outcome, host), r.skill.Flow
	if stop == nil || strings.TrimPrefix(resumeAt, "after ") != stop.Step {
		return
	}
	if outcome.Stopped == stop.Step {
		// It has failed again. What was done so far may still be a part of the repair.
		if replay.Stop != nil {
			replay.Stop.After = stop.After
		}
		return
	}
	stop.Before, stop.WasDoneByHand = firstStep, resumeAt != stop.Step
	edit, err := r.editFor(*stop)
	if err == nil {
		replay.Edits = append(replay.Edits, edit)
	} else if !errors.Is(err, flow.ErrNothingByHand) {
		outcome.NoRepair = err.Error()
	}
	// The next turn of a loop stops at the same line, and only the repair lets the run go on.
	isNextTurn := replay.Stop != nil && replay.Stop.Line == stop.Line && len(outcome.Checks.Failed) == 0
	if len(replay.Edits) == 0 || outcome.NoRepair != "" || (!outcome.OK && !isNextTurn) {
		return
	}
	if outcome.Repair, err = r.offer(flow.Apply(r.skill.Flow, replay.Edits), outcome.OK); err != nil {
		outcome.NoRepair = err.Error()
	}
}

// stopOf returns where a run has stopped, if that was for an element that it could not find or use. Nothing was sent
// then. After any other failure, nobody knows what the step did.
func stopOf(outcome *runOutcome, host *scriptHost) *flow.Stop {
	failed := host.failedCall
	if outcome.Stopped == "" || failed == nil {
		return nil
	}
	sentNothing := failed.facts.FailedAt == nil || failed.facts.FailedAt.Sent == fault.SentNothing
	tab := host.tabNamed(failed.tab)
	if tab == nil || !sentNothing || !fault.Is(outcome.ran.Failure,
		fault.ElementNotFound, fault.AmbiguousElement, fault.ElementNotReady, fault.ExpectationFailed) {
		return nil
	}
	after := session.LatestStep(host.call.Session)
	return &flow.Stop{Step: outcome.Stopped, Line: host.line, Tab: tab.ID, Args: failed.args, After: after}
}

func (r *skillRun) editFor(stop flow.Stop) (flow.Edit, error) {
	source, err := sourceOf(r.call, r.skill.Name)
	if err != nil {
		return flow.Edit{}, err
	}
	source.Params = r.given
	edit, err := flow.Repair(r.skill.Flow, stop, source)
	if err != nil {
		return edit, err
	}
	for _, secret := range edit.Secrets {
		if !slices.Contains(r.skill.Secrets(), secret) {
			return edit, fmt.Errorf("the Skill does not declare the key %s", secret)
		}
	}
	return edit, nil
}

func (r *skillRun) offer(code string, isProven bool) (diff string, err error) {
	if code == r.skill.Flow {
		return "", errors.New("what was done by hand gives the very step that failed")
	}
	if failure := script.CheckSyntax(context.Background(), code); failure != nil {
		return "", errors.New("the new steps do not fit into the flow's code")
	}
	offer, err := repair.Make(r.call.Folders.Home, r.skill, code, isProven)
	if err != nil {
		return "", err
	}
	return offer.Diff(r.skill), nil
}

// acceptRepair is save_skill with repair.
func acceptRepair(call *catalog.Call, name string) (saveResult, error) {
	skill, err := libraryOf(call).Find(name)
	if err == nil {
		err = errors.Join(repair.CheckEditable(skill), skill.CheckChangeBy(!call.Session.Options().HasOwnProfile()))
	}
	if err != nil {
		return saveResult{}, err
	}
	offer, err := repair.Find(call.Folders.Home, skill)
	if err != nil {
		return saveResult{}, err
	} else if offer == nil {
		return saveResult{}, invalid("no repair is on offer for %s.", name).
			Advise("Replay it, do the step at which it stops by hand, and resume.")
	}
	result := saveResult{Name: name, Folder: skill.Folder, Params: append([]string{}, parametersOf(skill)...)}
	result.OldFlow, err = offer.Accept(call.Folders.Home, skill)
	return result, err
}

const repairGoal = `A saved flow has stopped in tab %s, because the page has changed. Its step %s failed:
%s
The step called locate with: %s

Do only what that one step meant, in that tab, with locate and the same values. Do not go on to later steps. qz refuses
anything that would change data on the site. Finish with done if you did the step, and else with failed.`

// withModelsHelp has the model do the step at which a run has stopped, and resumes the run.
func (r *skillRun) withModelsHelp(ctx context.Context, outcome runOutcome) (runOutcome, error) {
	for range mostStopsForModel {
		stop := r.replay.Stop
		if stop == nil || outcome.Repair != "" || outcome.NoRepair != "" || outcome.SignIn != "" {
			break
		}
		if fault.Is(outcome.ran.Failure, fault.ExpectationFailed) {
			outcome.NoRepair = "the step is a check, which a repair never changes"
			break
		}
		place, err := placeOf(ctx, r.inner)
		if err != nil {
			return outcome, err
		}
		args := string(r.call.MaskPasswords(stop.Args))
		goal := fmt.Sprintf(repairGoal, stop.Tab, words.Quote(stop.Step), outcome.ran.Failure.Message, args)
		report, err := awaitTask(ctx, r.inner, r.tasks, place, goal)
		if err != nil {
			return outcome, err
		}
		// A model that only says that it did the step must not make the run skip it.
		tried := *stop
		tried.Before, tried.WasDoneByHand = session.LatestStep(r.replay.In)+1, true
		if _, err := r.editFor(tried); report.State != task.Done || err != nil {
			outcome.NoRepair = "the model could not do the step"
			outcome.ran.Failure.Show("The model said: " + words.Line(report.Summary, 300))
			break
		}
		if outcome, err = r.from(ctx, "after "+stop.Step); err != nil {
			return outcome, err
		}
	}
	return outcome, nil
}
