package task

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"qz/catalog"
	"qz/internal/fault"
	"qz/internal/store"
	"qz/internal/task/model"
	"qz/internal/words"
)

const (
	longestSummary = 6000
	mostTroubles   = 10
	loggedChars    = 1000
	// A model that has had one answer to one call so often among its latest calls is warned, and then ended.
	repeatWindow, repeatsWarned, repeatsEnded = 12, 3, 5
)

type object = map[string]any

var finishTool = model.Tool{
	Name: "finish", Doc: "End the task. The summary is all that its caller gets: give the answer itself, the tables and files made, and whatever is left undone.",
	Schema: object{"type": "object", "required": []string{"outcome", "summary"}, "properties": object{
		"outcome": object{"type": "string", "enum": []State{Done, Partial, Failed}}, "summary": object{"type": "string"},
	}},
}

func (w *worker) tools() []model.Tool {
	var tools []model.Tool
	for _, spec := range w.task.tools.Specs() {
		if spec.Name != "task" {
			tools = append(tools, model.Tool{Name: spec.Name, Doc: spec.Doc, Schema: spec.Schema})
		}
	}
	if w.part == 0 {
		tools = append(tools, subtasksTool)
	}
	return append(tools, finishTool)
}

func refusal(format string, args ...any) model.Result {
	return model.Result{Text: fault.New(fault.InvalidArguments, format, args...).Error(), Failed: true}
}

// finish is refused beside other calls, whose results the model has not seen.
func finish(call model.Call, isAlone bool) (model.Result, *Ending) {
	var args struct{ Outcome, Summary string }
	err := json.Unmarshal([]byte(call.Args), &args)
	ending := &Ending{State: State(strings.ToLower(args.Outcome)), Summary: words.Clip(strings.TrimSpace(args.Summary), longestSummary)}
	switch {
	case !isAlone:
		return refusal("read the other results first, and then call finish alone."), nil
	case err != nil || ending.Summary == "" || !slices.Contains([]State{Done, Partial, Failed}, ending.State):
		return refusal("finish takes outcome (done, partial or failed) and summary, a text."), nil
	case ending.State != Done:
		ending.Failure = fault.New(fault.ExpectationFailed, "the model says so.")
	}
	return model.Result{Text: "Not finished: there is a new message."}, ending
}

// answer is a call's result. One that `halts` keeps the rest of its turn from running: a form that was not filled must not be sent.
type answer struct {
	model.Result
	images []catalog.Image
	halts  bool
}

// perform makes one call. Its error ends the work.
func (w *worker) perform(ctx context.Context, call model.Call) (answer, error) {
	task := w.task
	if ctx.Err() != nil {
		return answer{}, context.Cause(ctx)
	}
	var args object
	isJSON := strings.TrimSpace(call.Args) == "" || json.Unmarshal([]byte(call.Args), &args) == nil
	plain, _ := json.Marshal(args)
	// Opening a page is the only way to look at what an earlier call did.
	looks := call.Tool == "tabs" || slices.ContainsFunc(task.tools.Specs(), func(spec catalog.Spec) bool { return spec.Name == call.Tool && spec.ReadOnly })
	if !looks && w.hasSteering() {
		return answer{Result: model.Result{Text: "Not run: there is a new message. Read it first.", Failed: true}, halts: true}, nil
	}
	logged := &line{Part: w.part, Tool: words.Line(call.Tool, 40), Args: words.Clip(call.Args, loggedChars), Open: true}
	if !looks && call.Tool != subtasksTool.Name {
		logged.Once = digest(call.Tool, plain)
	}
	if err := w.begin(logged); err != nil {
		return answer{}, err
	}
	w.tell(logged.Tool + " " + words.Line(hintOf(args), 120))
	var result catalog.Result
	switch {
	case !isJSON:
		result = catalog.Failure(fault.New(fault.InvalidArguments, "the arguments are not one JSON object. Nothing was run.").Advise("They began: %s", words.Clip(call.Args, 200)))
	case task.barred[logged.Once]:
		result = catalog.Failure(errRepeat("this very call"))
	case call.Tool == subtasksTool.Name && w.part == 0:
		result = w.runSubtasks(ctx, call.Args)
	default:
		result = task.tools.Call(ctx, task.Caller.Within(w.in), catalog.Request{Tool: call.Tool, Args: json.RawMessage(strings.TrimSpace(call.Args)), Progress: w.tell, Ask: task.ask})
	}
	if ctx.Err() != nil && result.Failed {
		return answer{}, context.Cause(ctx)
	}
	err := task.update(func(kept *checkpoint) {
		logged.whole = strings.TrimSpace(fences.ReplaceAllString(result.Text, ""))
		logged.Open, logged.Failed, logged.Result = false, result.Failed, words.Clip(logged.whole, loggedChars)
		// The gate sees neither of these as a write.
		if mayWrite := args["action"] == "insert" || call.Tool == "evaluate"; !mayWrite || result.Failed {
			logged.Once = ""
		}
		kept.noteFacts(call.Tool, args, result)
	})
	return answer{model.Result{Text: result.Text, Failed: result.Failed}, result.Images, result.Failed && (!looks || call.Tool == "expect" || call.Tool == "tabs")}, err
}

// begin takes a step from the budget, and has the call on disk before it is sent.
func (w *worker) begin(call *line) error {
	task := w.task
	task.mu.Lock()
	defer task.mu.Unlock()
	if task.kept.Used.Steps >= task.kept.Budget.Steps {
		return errBudget("task-steps", task.Gateway.Budget.Steps, "step")
	}
	task.kept.Used.Steps++
	task.kept.Log = append(task.kept.Log, call)
	return task.save()
}

// hintOf says what a call is about. It leaves out values, as one may be a password.
func hintOf(args object) (hint string) {
	for _, name := range []string{"action", "url", "name", "text", "row", "table"} {
		if text, isText := args[name].(string); isText {
			hint = words.Join(" ", hint, text)
		}
	}
	if steps, isList := args["steps"].([]any); isList {
		hint = words.Join(" ", hint, words.Count(len(steps), "step"))
	}
	return hint
}

// noteFacts keeps what the outcome states whatever the model says.
func (c *checkpoint) noteFacts(tool string, args object, result catalog.Result) {
	table, _ := args["table"].(string)
	if action, _ := args["action"].(string); store.WritesTable(tool, action) && table != "" && !result.Failed && !slices.Contains(c.Tables, table) {
		c.Tables = append(c.Tables, table)
	}
	failure := result.Decode(new(any))
	if fault.Is(failure, fault.Blocked, fault.ApprovalRequired) {
		c.noteTrouble("Refused: " + fault.From(failure).Message)
	}
	if tool != "expect" {
		return
	}
	for _, incidental := range []string{"timeout", "tab"} {
		delete(args, incidental)
	}
	check, _ := json.Marshal(args)
	c.FailedChecks = slices.DeleteFunc(c.FailedChecks, func(known string) bool { return known == string(check) })
	if !result.Failed {
		c.PassedChecks++
	} else if fault.Is(failure, fault.ExpectationFailed) {
		c.FailedChecks = append(c.FailedChecks, string(check))
	}
}

func (c *checkpoint) noteTrouble(text string) {
	if text = words.Line(text, 200); len(c.Troubles) < mostTroubles && !slices.Contains(c.Troubles, text) {
		c.Troubles = append(c.Troubles, text)
	}
}

// noteRepeat returns a warning for a model that goes round in circles, or the error that ends it.
func (w *worker) noteRepeat(call model.Call, result string) (warning string, err error) {
	latest := digest(call.Tool, call.Args, fences.ReplaceAllString(result, ""))
	w.recent = append(w.recent[max(0, len(w.recent)+1-repeatWindow):], latest)
	switch times := len(slices.DeleteFunc(slices.Clone(w.recent), func(other string) bool { return other != latest })); {
	case times >= repeatsEnded:
		return "", fault.New(fault.LimitExceeded, "the model made one call to %s %d times, with the same result.", words.Quote(call.Tool), times)
	case times >= repeatsWarned:
		return fmt.Sprintf("You have made that call %d times, with the same result. Try another way, or finish.", times), nil
	}
	return "", nil
}
