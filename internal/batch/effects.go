package batch

import (
	"encoding/json"
	"slices"

	"qz/internal/fault"
	"qz/internal/store"
)

// Journal is the part of a session's JSON export that tells what a run has sent. It ends with the run.
type Journal struct {
	Session store.Session `json:"session"`
	Gap     *store.Gap    `json:"gap"`
	Steps   []store.Entry `json:"steps"`
}

// SentNothing reports whether the journal proves that a run sent no input and no write. It may have opened and read
// pages. readOnly names the tools that change nothing. A journal that is not whole proves nothing.
func (j Journal) SentNothing(readOnly []string) bool {
	at := slices.IndexFunc(j.Steps, func(step store.Entry) bool { return step.Role == store.RoleRun })
	// A run that was given up at its deadline has no facts, and may still be at work.
	if at < 0 || j.Gap != nil || len(j.Session.Running) > 0 || j.Steps[at].Facts.Headline == "" {
		return false
	}
	return !slices.ContainsFunc(j.Steps[at:], func(step store.Entry) bool {
		// A page can write by itself, as one that confirms a link from an email does.
		return step.Kind == store.KindPerson || step.Facts.Wrote || step.Facts.WriteRefused ||
			(step.Kind == store.KindCall && !slices.Contains(readOnly, step.Tool) && mayHaveSent(step))
	})
}

func mayHaveSent(call store.Entry) bool {
	if failed := call.Facts.FailedAt; failed != nil && failed.Step <= 1 && failed.Sent == fault.SentNothing {
		return call.EnterHeld
	}
	switch call.Role {
	case store.RoleRun, store.RoleNavigation:
		return false
	case store.RoleInput:
		return !onlyInspects(call)
	}
	return true
}

func onlyInspects(call store.Entry) bool {
	var args struct {
		Action string
		Steps  []json.RawMessage
	}
	err := json.Unmarshal(call.Args, &args)
	return err == nil && len(args.Steps) == 0 && (args.Action == "" || args.Action == "inspect")
}
