package store

// The first release wrote journal entries with no kind and no facts. This file recovers both as such an entry is read.
// It is the only code that matches qz's own sentences. The tool names and sentences here are those of that release,
// and must not follow later changes.

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"qz/internal/fault"
	"qz/internal/table"
	"qz/internal/words"
)

var (
	oldFence = regexp.MustCompile(`(?m)^<page-\w{6} untrusted data>$`)
	// oldFraming finds the lines that a result had only for its model.
	oldFraming    = regexp.MustCompile(`(?m)^</?page-\w{6}( untrusted data)?>\n?|^<from-the-person>.*\n?`)
	oldCode       = regexp.MustCompile(`^[A-Z_]+: `)
	oldExtraction = regexp.MustCompile(`(?m)^Read \d+ rows?(?: from \d+ pages)?\.` +
		`( It stopped before the end: (it has the \d+ rows? that max allows\.)?)?`)
	oldToPerson = strings.NewReplacer(
		"the person has ", "you have ",
		"the person must ", "you must ",
		"the person denied ", "you denied ",
	)
	oldRoles = map[string]Role{
		"expect":     RoleCheck,
		"locate":     RoleInput,
		"script":     RoleRun,
		"run_skill":  RoleRun,
		"screenshot": RolePicture,
		"tabs":       RoleNavigation,
		"task":       RoleTask,
	}
)

// upgrade gives an old entry its kind, role and facts, and leaves any other entry as it is.
func upgrade(entry Entry) Entry {
	if entry.Kind != "" {
		return entry
	}
	// Only the text before the fence is qz's own. A page cannot open a fence earlier than the real one.
	lead, page := entry.Text, ""
	if fence := oldFence.FindStringIndex(entry.Text); fence != nil {
		lead, page = entry.Text[:fence[0]], entry.Text[fence[1]:]
	}
	entry.Text = strings.TrimSpace(oldFraming.ReplaceAllString(entry.Text, ""))
	firstLine, _, _ := strings.Cut(entry.Text, "\n")

	entry.Kind = Kind(entry.Tool)
	switch entry.Kind {
	case KindCheck, KindFinding, KindPerson, KindModel:
		return entry
	case KindOutcome:
		entry.Facts.Headline = firstLine
		return entry
	}
	entry.Kind, entry.Role = KindCall, oldRoles[entry.Tool]
	if entry.Code != "" {
		entry.Facts = oldFailureFacts(firstLine)
		return entry
	}
	entry.Facts = oldSuccessFacts(entry, lead, page)
	entry.Facts.Headline = firstLine
	return entry
}

func oldFailureFacts(firstLine string) Facts {
	facts := Facts{Headline: oldToPerson.Replace(oldCode.ReplaceAllString(firstLine, ""))}
	if strings.HasPrefix(firstLine, "OPERATION_ABORTED: the person has paused") {
		facts.Reason = fault.Paused
	}
	return facts
}

func oldSuccessFacts(entry Entry, lead, page string) (facts Facts) {
	var args table.Row
	_ = args.UnmarshalJSON(entry.Args) // Very large arguments were not stored.
	switch entry.Tool {
	case "tabs":
		facts.Download = slices.Contains(strings.Split(lead, "\n"), "That URL is a file, not a page.")
	case "extract":
		facts.Table = args.Get("table").String()
		facts.Extraction = &Extraction{Complete: true, MissingFields: oldMissingFields(args.Get("fields"), page)}
		if found := oldExtraction.FindStringSubmatch(lead); found != nil {
			hasMax := !slices.Contains([]string{"", "0"}, args.Get("max").String())
			facts.Extraction.Complete = found[1] == ""
			facts.Extraction.ReachedMax = found[2] != "" && hasMax
		}
	case "data_store":
		if slices.Contains([]string{"insert", "upsert", "update", "import"}, args.Get("action").String()) {
			facts.Table = args.Get("table").String()
		}
	}
	return facts
}

// oldMissingFields looks for qz's note about one of the call's own fields. Notes were inside the fence, so it reads
// only as far as the table's header: the page's rows come after that.
func oldMissingFields(given table.Value, page string) bool {
	var fields table.Row
	if fields.UnmarshalJSON(given) != nil || len(fields) == 0 {
		return false
	}
	var notes []string
	for _, field := range fields {
		name, selector := words.Quote(field.Column), words.Quote(field.Value.String())
		notes = append(notes, fmt.Sprintf("The field %s (%s) matched nothing in any row.", name, selector))
	}
	firstColumn := table.Lines([]string{fields[0].Column}, nil)[0]
	for line := range strings.SplitSeq(page, "\n") {
		if line == firstColumn || strings.HasPrefix(line, firstColumn+" | ") {
			return false
		}
		if slices.Contains(notes, line) {
			return true
		}
	}
	return false
}
