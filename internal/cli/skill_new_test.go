package cli

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"qz/internal/skillform"
	"qz/skills"
)

func TestANewSkillAsksAgainAfterEachBadAnswer(t *testing.T) {
	work, _ := filepath.EvalSymlinks(t.TempDir())
	form := skillform.New(skills.Library{Home: t.TempDir(), Workspace: []string{work}})
	const description = `Gets: "a" payslip --- #1`
	answers := []string{
		"Pay Slip", "fill-form", "payslip",
		"", description,
		"1st", "portal", "link", "url", "Which portal", "", "n",
		"pages", "number", "", "many", "3", "",
		"typo", "https://ada:pw@hr.example.com", "https://hr.example.com", "portal", "",
		"*.com", "*.cdn.example.com", "",
		"maybe", "n",
		"not a name", "HR_PASSWORD", "",
		"y",
	}
	questions := skillQuestions{form: form, ask: func(string) (string, error) {
		if len(answers) == 0 {
			return "", io.EOF
		}
		answer := answers[0]
		answers = answers[1:]
		return answer, nil
	}}
	var given newSkillFlags
	if err := questions.fill(&given, true); err != nil || len(answers) > 0 {
		t.Fatalf("it ended with %v, and did not ask for %q", err, answers)
	}
	skill, err := form.Create(given.workspace)
	if err != nil {
		t.Fatal(err)
	}
	want := []string{
		"use an empty browser", "open hr.example.com", "open the site given as portal", "reach *.cdn.example.com",
		"type the key HR_PASSWORD",
	}
	if !slices.Equal(skill.Capabilities, want) || skill.Description != description || skill.Origin != skills.Workspace ||
		string(skill.Intake[1].Default) != "3" || !skill.Intake[0].Required {
		t.Errorf("it wrote %+v", skill)
	}
	if _, err := form.Create(false); err == nil {
		t.Error("a second Skill took the same name")
	}
}

func TestANewSkillFromFlagsNamesTheBadOne(t *testing.T) {
	for want, given := range map[string]newSkillFlags{
		"--key: keys need sites":               {keys: []string{"KEY"}},
		"--key: keys cannot go with any":       {sites: []string{"public"}, keys: []string{"KEY"}},
		"--key: keys need a confined browser":  {sites: []string{"a.example"}, logins: true, keys: []string{"KEY"}},
		"--input: a password cannot":           {inputs: []string{"pin:password=1234"}},
		"--input: an input needs an id of its": {inputs: []string{"a", "a?"}},
		"whose type must then be url":          {inputs: []string{"where"}, sites: []string{"where"}},
	} {
		home := t.TempDir()
		given.name, given.description = "new", "New."
		err := skillQuestions{form: skillform.New(skills.Library{Home: home})}.fill(&given, false)
		if written, _ := os.ReadDir(home); err == nil || !strings.Contains(err.Error(), want) || len(written) > 0 {
			t.Errorf("got %v and the files %v, want %q", err, written, want)
		}
	}
}

func TestANewSkillWithNoSiteGetsNoLogins(t *testing.T) {
	form := skillform.New(skills.Library{Home: t.TempDir()})
	if err := (skillQuestions{form: form}).fill(&newSkillFlags{name: "sums", description: "Adds."}, false); err != nil {
		t.Fatal(err)
	}
	if skill, err := form.Create(false); err != nil || skill.Access.Run.String() != "may use an empty browser" {
		t.Errorf("got %v and %+v", err, skill)
	}
}
