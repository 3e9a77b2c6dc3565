package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"qz/catalog"
	"qz/internal/fault"
	"qz/internal/flow"
	"qz/internal/localpage"
	"qz/internal/script"
	"qz/internal/session"
	"qz/internal/store"
	"qz/internal/table"
	"qz/internal/words"
	"qz/skills"
)

const shownOutline = 40

type saveArgs struct {
	Name        string          `json:"name" doc:"like-this"`
	Description string          `json:"description"`
	Notes       string          `json:"notes,omitempty" doc:"What you learnt that the steps do not show."`
	Params      json.RawMessage `json:"params,omitempty" doc:"{name: the literal, or list, that this run used}"`
	Since       int             `json:"since,omitempty" doc:"Leave out the steps before this one."`
	Code        string          `json:"code,omitempty" doc:"A script, in place of the run."`
	Overwrite   bool            `json:"overwrite,omitempty"`
	catalog.SessionRef
}

func (a saveArgs) Check() error {
	if err := (skills.Draft{Name: a.Name, Description: a.Description}).Check(); err != nil {
		return invalid("%v.", err)
	} else if a.Code != "" && a.Since > 0 {
		return invalid("give code or since, not both.")
	}
	_, err := objectOf("params", a.Params)
	return err
}

func objectOf(argument string, given json.RawMessage) (members table.Row, err error) {
	if isUnset(given) {
		return table.Row{}, nil
	} else if err := members.UnmarshalJSON(given); err != nil {
		return nil, invalid("%s %v.", argument, err)
	}
	return members, nil
}

var saveSkillTool = catalog.Tool[saveArgs, saveResult]{
	Name:    "save_skill",
	Title:   "Save this run as a Skill",
	Doc:     "Save this session's actions and checks as a Skill that replays with no model.",
	Queue:   apart[saveArgs],
	Guard:   func(_ context.Context, call *catalog.Call, _ *saveArgs) error { return refuseInSkill(call) },
	Run:     runSave,
	Summary: func(_ saveArgs, step catalog.Step) string { return headlineOr(step, step.Tool) },
	Replay:  replayAs[saveArgs](flow.Omit{}),
}

// refuseInSkill keeps an installed Skill from creating anything that would outlive its limits.
func refuseInSkill(call *catalog.Call) error {
	if call.Session.Options().Skill != "" {
		return fault.New(fault.Blocked, "an installed Skill's session cannot do that.")
	}
	return nil
}

type saveResult struct {
	Name     string   `json:"name"`
	Folder   string   `json:"folder"`
	Params   []string `json:"params"`
	Outline  []string `json:"steps,omitempty"`
	Warnings []string `json:"notes,omitempty"`
}

func runSave(ctx context.Context, call *catalog.Call, args saveArgs) (result saveResult, err error) {
	secrets, options := call.Session.Secrets(), call.Session.Options()
	source := flow.Source{Name: args.Name, Tools: call.Catalog(), Passwords: call.Session.Passwords()}
	source.URLPasswords = session.URLPasswords(call.Session)
	source.Params, _ = objectOf("params", secrets.MaskJSON(args.Params))
	var compiled *flow.Flow
	if args.Code != "" {
		compiled, err = flow.FromCode(secrets.Mask(args.Code), source)
	} else if source.Journal, err = call.Session.Journal(0); err == nil {
		source.Journal = slices.DeleteFunc(source.Journal, func(entry store.Entry) bool { return entry.Step < args.Since })
		source.Journal = session.WithLocalPaths(call.Session, source.Journal)
		compiled, err = flow.Compile(source)
	}
	if err != nil {
		return result, err
	}
	compiled.Code = flow.WithNamesMark(compiled.Code, args.Code)
	if failure := script.CheckSyntax(ctx, compiled.Code); failure != nil {
		return result, failure.Advise("Nothing was saved. Give code that is a script's body.")
	}
	result = saveResult{Name: args.Name, Params: []string{}, Warnings: compiled.Doubts}
	for at, line := range compiled.Outline {
		result.Outline = append(result.Outline, fmt.Sprintf("step %d: %s", compiled.JournalSteps[at], line))
	}
	for _, param := range compiled.Params {
		result.Params = append(result.Params, param.Name)
	}
	if gap := store.GapIn(source.Journal, 0); gap != nil {
		args.Notes = words.Join("\n\n", "This Skill was saved from an incomplete run. "+gap.String(), args.Notes)
	}
	result.Folder, err = libraryOf(call).Save(skills.Draft{
		Name: args.Name, Description: call.Mask(args.Description), Notes: call.Mask(args.Notes), Flow: compiled,
		Reach: options.Reach, LoggedIn: !options.HasOwnProfile(), Overwrite: args.Overwrite,
		Mocks:      mockInCode.MatchString(compiled.Code),
		LocalPages: session.HasLocalPages(call.Session) && (args.Code != "" || slices.ContainsFunc(compiled.Visited, isPath)),
	})
	call.Session.Once("Skill " + args.Name)
	return result, err
}

func isPath(address string) bool {
	return localpage.IsPath(address, func(string) bool { return false })
}

func (r saveResult) Text() catalog.Text {
	text := catalog.Text{
		Lead: fmt.Sprintf("Saved %s(%s) in %s", r.Name, strings.Join(r.Params, ", "), r.Folder),
		Tail: strings.Join(r.Warnings, "\n"),
	}
	lines := r.Outline
	if len(lines) > shownOutline {
		lines = append(slices.Clone(lines[:shownOutline]), "… "+words.Count(len(lines)-shownOutline, "more step"))
	}
	text.Page = strings.Join(lines, "\n")
	return text
}
