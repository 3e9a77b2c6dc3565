package tools

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"qz/catalog"
	"qz/internal/session"
	"qz/internal/spec"
	"qz/internal/store"
	"qz/internal/words"
)

const shownRemarks = 10

type exportedTest struct {
	File string `json:"file"`
	*spec.Test
}

func exportTest(call *catalog.Call, file string) (result exportedTest, err error) {
	owner := call.Session
	options, summary := owner.Options(), owner.Summary()
	source := spec.Source{
		Secrets:     session.SecretNames(owner),
		Title:       summary.Title,
		Tools:       call.Catalog(),
		Passwords:   slices.Concat(owner.Passwords(), session.URLPasswords(owner)),
		Credentials: options.Access.Credentials,
		HasState:    options.State != "",
		Workspace:   call.Caller.Workspace(),
	}
	if name, _, _ := strings.Cut(filepath.Base(file), "."); name != "" {
		source.Title = strings.NewReplacer("-", " ", "_", " ").Replace(name)
	} else if source.Title == store.Untitled {
		source.Title = ""
	}
	if source.Journal, err = owner.Journal(0); err != nil {
		return result, err
	}
	if result.Test, err = spec.Translate(source); err != nil {
		return result, err
	}
	if !options.HasOwnProfile() {
		result.Notes = append(result.Notes, "The test starts with an empty profile. If the steps relied on a login in "+
			"this one, give the test a storageState: `qz login URL --save FILE` makes one.")
	}
	if session.HasLocalPages(owner) {
		result.Notes = append(result.Notes, "qz served local pages itself. Serve their folder, and set BASE_URL.")
	}
	result.File, err = saveExport(call, file, "session-"+owner.ID+".spec.ts", strings.NewReader(result.Code))
	return result, err
}

func (e exportedTest) Text() catalog.Text {
	steps, checks := words.Count(e.Steps, "step"), words.Count(e.Checks, "check")
	lead := []string{fmt.Sprintf("Saved a Playwright test of %s and %s in %s", steps, checks, e.File)}
	if count := len(e.Untranslated); count > 0 {
		lead = append(lead, fmt.Sprintf("It fails until you write %s by hand, at notTranslated.", words.Count(count, "step")))
	}
	if len(e.Variables) > 0 {
		lead = append(lead, "It needs these environment variables: "+strings.Join(e.Variables, ", ")+".")
	}
	remarks := slices.Concat(e.Untranslated, e.Notes)
	if more := len(remarks) - shownRemarks; more > 0 {
		remarks = append(remarks[:shownRemarks], "… "+words.Count(more, "more note"))
	}
	return catalog.Text{
		Lead: strings.Join(lead, "\n"), Page: strings.Join(remarks, "\n"), Tail: "qz has not run it: npx playwright test",
	}
}
