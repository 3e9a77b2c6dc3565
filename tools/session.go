package tools

import (
	"context"
	"fmt"
	"strings"

	"qz/catalog"
	"qz/internal/session"
	"qz/internal/words"
)

const (
	longestTitle = 100
	shownSteps   = 30
)

type sessionArgs struct {
	Action   string `json:"action" enum:"create,list,close"`
	Title    string `json:"title,omitempty"`
	Isolated bool   `json:"isolated,omitempty" doc:"An empty profile, with no logins."`
	catalog.SessionRef
}

func (a sessionArgs) Check() error {
	switch {
	case a.Action == "close" && a.Session == "":
		return invalid("close needs session: the id of the one to close.")
	case a.Action != "create" && (a.Title != "" || a.Isolated):
		return invalid("title and isolated are for action=create.").Advise("Name a session with session.")
	case words.Len(a.Title) > longestTitle:
		return invalid("a title has up to %d characters.", longestTitle)
	}
	return nil
}

var sessionTool = catalog.Tool[sessionArgs, sessionResult]{
	Name:  "session",
	Title: "Manage sessions",
	Doc:   "You have a session already. create makes another, with tabs of its own, that outlives this connection; pass its id as session to any tool.",
	Queue: apart[sessionArgs],
	Guard: func(_ context.Context, call *catalog.Call, args *sessionArgs) error {
		if args.Action != "create" {
			return nil
		}
		return refuseInSkill(call)
	},
	Run: runSession,
}

type sessionResult struct {
	*session.Summary
	Sessions []session.Summary `json:"sessions,omitzero"`
	// Steps are the latest calls of the one session that was asked about.
	Steps []string `json:"steps,omitempty"`

	action string
}

func runSession(ctx context.Context, call *catalog.Call, args sessionArgs) (result sessionResult, err error) {
	result.action = args.Action
	summary := call.Session.Summary()
	switch {
	case args.Action == "create":
		title := words.Line(args.Title, longestTitle)
		if title == "" {
			title = "untitled"
		}
		summary, err = call.Caller.Within(call.Session).Create(title, args.Isolated)
	case args.Action == "close":
		call.Caller.Close(ctx, call.Session)
	case args.Session == "":
		result.Sessions = call.Caller.List()
		return result, nil
	default:
		result.Steps, err = latestSteps(call.Session)
	}
	result.Summary = &summary
	return result, err
}

func latestSteps(owner *session.Session) ([]string, error) {
	entries, err := owner.Journal(shownSteps)
	var lines []string
	for _, entry := range entries {
		line := words.Join(" ", fmt.Sprintf("%d.", entry.Step), entry.Tool, words.Line(string(entry.Args), 120), entry.Code)
		if entry.Parent > 0 {
			line = "  " + line
		}
		lines = append(lines, line)
	}
	return lines, err
}

func (r sessionResult) Text() catalog.Text {
	switch {
	case r.action == "create":
		return catalog.Text{Lead: fmt.Sprintf("Created session %s (%s profile). Pass session=%q to use it; it ends after 30 idle minutes.", r.ID, r.Profile, r.ID)}
	case r.action == "close":
		return catalog.Text{Lead: fmt.Sprintf("Closed session %s and its %s.", r.ID, words.Count(len(r.Tabs), "tab"))}
	case r.Summary != nil:
		return catalog.Text{Page: words.Join("\n", r.String(), strings.Join(r.Steps, "\n"))}
	}
	lines := make([]string, len(r.Sessions))
	for at, each := range r.Sessions {
		lines[at] = each.String()
	}
	return catalog.Text{Lead: words.Count(len(lines), "session") + ".", Page: strings.Join(lines, "\n")}
}
