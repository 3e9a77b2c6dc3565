package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"qz/catalog"
	"qz/internal/browser"
	"qz/internal/config"
	"qz/internal/config/keychain"
	"qz/internal/fault"
	"qz/internal/flow"
	"qz/internal/script"
	"qz/internal/session"
	"qz/internal/store"
	"qz/internal/table"
	"qz/internal/task"
	"qz/internal/words"
	"qz/policy"
	"qz/skills"
)

const (
	stoppedViewChars = 2500
	lastChangeLines  = 12
)

type runArgs struct {
	Name     string          `json:"name"`
	Args     json.RawMessage `json:"args,omitempty"`
	ResumeAt string          `json:"resumeAt,omitempty" doc:"A step's name."`
	catalog.SessionRef
}

func (a runArgs) Check() error {
	_, err := objectOf("args", a.Args)
	return err
}

func runSkillTool(tasks *task.Tasks) catalog.Entry {
	return catalog.Tool[runArgs, runOutcome]{
		Name:    "run_skill",
		Title:   "Replay a Skill",
		Doc:     "Replay a Skill. If it stops, it says how to go on.",
		Timeout: 2 * time.Minute,
		Queue:   apart[runArgs],
		Guard: func(_ context.Context, call *catalog.Call, args *runArgs) error {
			if call.Session.Options().Run {
				call.Session.SetJournalTitle(args.Name)
			}
			return refuseInSkill(call)
		},
		Run: func(ctx context.Context, call *catalog.Call, args runArgs) (runOutcome, error) {
			return runSkill(ctx, call, tasks, args)
		},
		Role: store.RoleRun,
		Summary: func(args runArgs, _ catalog.Step) string {
			return words.Join(" from ", "Run the Skill "+args.Name, args.ResumeAt)
		},
		Replay: replayAs[runArgs](flow.Script{}),
	}
}

// failureFields lets an outcome carry a failure's code and message as its own.
type failureFields fault.Error

// runOutcome is the tool's value and, for a run that failed, its error too.
type runOutcome struct {
	*failureFields
	Skill    string `json:"skill"`
	Revision string `json:"revision,omitempty"`
	scriptOutcome
	Steps int `json:"steps"`
	// Skipped lists the steps before resumeAt that no run had done.
	Skipped []string `json:"skipped,omitempty"`
	// Stopped is the step at which the run stopped. Session is the Skill's own session, if the caller can work in it.
	Stopped string   `json:"resumeAt,omitempty"`
	Session string   `json:"session,omitempty"`
	Files   []string `json:"files,omitempty"`
	Browser string   `json:"browser,omitempty"`
	Profile string   `json:"profile"`
	// Allowed is where the run could go, and Refused counts its requests for anywhere else.
	Allowed policy.Reach `json:"allowed"`
	Refused int          `json:"refused"`

	shows []string
}

func runSkill(ctx context.Context, call *catalog.Call, tasks *task.Tasks, args runArgs) (runOutcome, error) {
	skill, given, err := skillToRun(ctx, call, args)
	if err != nil {
		return runOutcome{}, err
	}
	replay, end, err := call.Session.Replay(ctx, skill.Name)
	if err != nil {
		return runOutcome{}, err
	}
	defer end()
	if args.ResumeAt == "" {
		replay.Clear(ctx)
	} else if replay.Ended {
		return runOutcome{}, invalid(
			"the last run of %s came to its end, so there is nothing to resume. Nothing was run.", skill.Name).
			Advise("Leave resumeAt out to run it again from the start.")
	}
	replay.In, err = sessionFor(call, skill, given, replay)
	if err != nil {
		return runOutcome{}, err
	}
	call.Resumable = true
	inner := call
	if replay.In != call.Session {
		inner = call.In(replay.In)
	}
	if skill.Origin == skills.BuiltIn {
		inner = inner.In(inner.Session)
		inner.Caller = inner.Caller.WritingTo(inner.Folders.Output())
	}
	encoded, _ := json.Marshal(given)
	host, before := &scriptHost{call: inner, strict: true, values: maps.Clone(replay.Values)}, replay.In.Tabs()
	outcome := runOutcome{Skill: skill.Name, Refused: -replay.In.Summary().Refused}
	if skill.HasFlow {
		resumption := &script.Resumption{At: args.ResumeAt, Values: replay.Values}
		outcome.scriptOutcome, err = host.run(replaying(ctx, skill), skill.Flow, encoded, resumption)
	} else {
		outcome.scriptOutcome, err = host.follow(ctx, tasks, skill, encoded)
	}
	if err != nil {
		return outcome, err
	}
	if byHand := strings.TrimPrefix(args.ResumeAt, "after "); slices.Contains(host.skipped, byHand) {
		host.values[byHand] = json.RawMessage(`{}`)
		host.skipped = slices.DeleteFunc(host.skipped, func(step string) bool { return step == byHand })
	}
	replay.Values, replay.Ended = host.values, outcome.OK
	wasOpenBefore := func(tab *browser.Tab) bool { return slices.Contains(before, tab) }
	replay.Tabs = append(replay.Tabs, slices.DeleteFunc(replay.In.Tabs(), wasOpenBefore)...)
	outcome.describe(ctx, skill, host)
	// A run that can be resumed still needs its mocks.
	if replay.Mocks = append(replay.Mocks, outcome.leftMocks...); outcome.Stopped == "" {
		replay.ClearMocks(context.WithoutCancel(ctx))
	}
	outcome.leftMocks = replay.Mocks
	if replay.In != call.Session && (outcome.Stopped == "" || call.Session.Options().Run) {
		replay.Clear(context.WithoutCancel(ctx))
		outcome.leftOpen, outcome.leftMocks = nil, nil
	} else if replay.In != call.Session && call.Caller.Reaches(replay.In) {
		outcome.Session = replay.In.ID
	}
	if !outcome.OK {
		return outcome, outcome
	}
	return outcome, nil
}

// replaying returns the context for the calls of a Skill's flow.
func replaying(ctx context.Context, skill *skills.Skill) context.Context {
	if skill.Origin != skills.BuiltIn && !flow.HasPresentNames(skill.Flow) {
		ctx = browser.WithFormerNames(ctx)
	}
	return browser.Replaying(ctx)
}

// skillToRun finds the Skill, checks its arguments, and asks for the person's consent if that is still needed.
func skillToRun(ctx context.Context, call *catalog.Call, args runArgs) (*skills.Skill, table.Row, error) {
	if call.Nested() {
		return nil, nil, invalid("a script cannot run a Skill.").Advise("Call run_skill itself.")
	}
	library := libraryOf(call)
	skill, err := library.Find(args.Name)
	if err != nil {
		return nil, nil, err
	}
	if !skill.HasFlow && (!call.Session.Options().Run || session.TurnOf(ctx).Task != nil) {
		return nil, nil, invalid("%s has instructions, and no flow.js to replay.", skill.Name).
			Advise("Read them with load_skill, and follow them.")
	}
	call.Session.Once("Skill " + skill.Name)
	given, _ := objectOf("args", args.Args)
	for _, input := range skill.Intake {
		at := slices.IndexFunc(given, func(cell table.Cell) bool { return cell.Column == input.ID })
		if at >= 0 && input.Type == "password" {
			call.Session.RememberPassword(given[at].Value.String())
		}
	}
	given, err = skill.Arguments(given)
	if err != nil || skill.Allowed {
		return skill, given, err
	}
	may := cmp.Or(strings.Join(skill.Capabilities, "; "), "open no site")
	request := policy.Action{What: fmt.Sprintf("run the Skill %s, which may %s", skill.Name, may), Page: skill.Folder}
	err = call.Consent(ctx, request)
	if err == nil {
		err = library.Allow(skill)
	}
	return skill, given, err
}

// sessionFor returns the session in which a Skill runs. The person's own Skills run in the caller's session.
// Any other gets a session with only what it declares.
func sessionFor(
	call *catalog.Call, skill *skills.Skill, given table.Row, replay *session.Replay,
) (*session.Session, error) {
	if skill.IsTrusted() {
		for _, name := range skill.Secrets() {
			if err := call.Session.Secrets().CheckName(name); err != nil {
				return replay.In, err
			}
		}
		return call.Session, nil
	}
	library := libraryOf(call)
	options, err := library.Limit(skill, call.Session.Options(), given)
	options.Skill = skill.Owner()
	// No Skill can declare these, so it gets only those that the person gave to `qz run`.
	if !options.Run {
		options.Access.Credentials = nil
	}
	if err == nil {
		err = addStoredKeys(library.Home, skill, &options)
	}
	switch {
	case err != nil:
		return replay.In, fault.New(fault.Blocked, "%s was not run: %v.", skill.Name, err).
			Advise("Only the person can change that.")
	case replay.In == nil || replay.In == call.Session:
		return call.Caller.StartFor(call.Session, options)
	case replay.In.Options().Fingerprint() != options.Fingerprint():
		return replay.In, invalid("the run that stopped had other sites.").
			Advise("Resume with the same args, or leave resumeAt out.")
	}
	return replay.In, nil
}

func addStoredKeys(home string, skill *skills.Skill, options *config.Options) error {
	for _, name := range skill.Secrets() {
		if slices.ContainsFunc(options.Keys, func(key policy.Key) bool { return key.Name == name }) {
			continue
		}
		// An agent that chooses the site could have a stored secret typed into a site that it controls.
		if skill.TakesASite() {
			return fmt.Errorf("it types %s into a site that its caller chooses, "+
				"so it needs `qz run`, or qz started with --site and --secret %[1]s", name)
		}
		value, found, err := keychain.Chain{Home: home}.Get(keychain.Entry{Name: name, Skill: skill.Owner()})
		if !found {
			return cmp.Or(err, fmt.Errorf("it needs a key: `qz secret set %s --skill %s`", name, skill.Name))
		}
		options.Keys = append(options.Keys, policy.Key{Name: name, Value: value})
	}
	return nil
}

func (o *runOutcome) describe(ctx context.Context, skill *skills.Skill, host *scriptHost) {
	ran := host.call.Session
	summary := ran.Summary()
	o.Steps, o.Files, o.shows = host.steps, host.files, host.lastChange
	if o.OK || host.stage != "" {
		o.Skipped = host.skipped
	}
	o.Browser, o.Profile, o.Allowed = ran.Browser(), summary.Profile, ran.Options().Reach
	o.Refused += summary.Refused
	if skill.Source != nil {
		o.Revision = skill.Source.Revision
	}
	if o.OK {
		return
	}
	o.failureFields, o.Stopped, o.shows = (*failureFields)(o.ran.Failure), host.stage, nil
	o.Result = o.ran.Result
	if host.lastTab == "" || o.Stopped == "" || fault.Is(o.ran.Failure, fault.Aborted) {
		return
	}
	if view := glanceAt(ctx, host.call, host.lastTab, stoppedViewChars); view != nil {
		o.shows = []string{"The page now:", view.Heading(), view.Tree}
	}
}

func (o runOutcome) JournalFacts() (facts store.Facts) {
	if !o.OK && o.Stopped != "" {
		facts.Headline = fmt.Sprintf("%s stopped at %s", o.Skill, o.ran.Failure.ForPerson())
	}
	return facts
}

func (o runOutcome) howToResume() string {
	where := ""
	if o.Session != "" {
		where = fmt.Sprintf(" with session=%q", o.Session)
	}
	return fmt.Sprintf("To try that step again, call run_skill with the same args and resumeAt=%s. "+
		"Or do it yourself%s, and go on with resumeAt=%s.",
		strconv.Quote(o.Stopped), where, strconv.Quote("after "+o.Stopped))
}

func (o runOutcome) Text() catalog.Text {
	text := o.scriptOutcome.Text()
	tail := []string{text.Tail}
	if o.OK {
		checks := "no check"
		if o.Checks.Passed > 0 {
			checks = words.Count(o.Checks.Passed, "check") + " passed"
		}
		text.Lead = fmt.Sprintf("%s ran to its end: %s, %s.", o.Skill, words.Count(o.Steps, "step"), checks)
		if cut, isCut := o.Result.(truncatedResult); isCut {
			text.Lead += " All that it returned is in " + cut.File
		}
	} else if o.Stopped != "" {
		text.Lead = fmt.Sprintf("%s: %s stopped at %s", o.Code, o.Skill, o.Message)
		tail = append(tail, o.howToResume())
	}
	if len(o.Skipped) > 0 {
		skipped := strings.Join(fitting(o.Skipped, 600), "; ")
		count := words.Count(len(o.Skipped), "step")
		tail = append(tail, fmt.Sprintf("It skipped %s that no run had done: %s.", count, skipped))
	}
	if o.Refused > 0 && o.Allowed.Confined() {
		tail = append(tail, words.Count(o.Refused, "request")+" refused.")
	}
	if len(o.Files) > 0 {
		files := strings.Join(fitting(o.Files, 600), ", ")
		tail = append(tail, fmt.Sprintf("It saved %s: %s", words.Count(len(o.Files), "file"), files))
	}
	text.Page = words.Join("\n", text.Page, strings.Join(o.shows, "\n"))
	text.Tail = words.Join("\n", tail...)
	return text
}
