package skills

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"qz/internal/fault"
	"qz/internal/flow"
)

func guideOf(name string) string {
	return "---\nname: " + name + "\ndescription: Does things.\n---\nGo.\n"
}

func write(t *testing.T, folder string, files map[string]string) string {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(folder, name)
		err := os.MkdirAll(filepath.Dir(path), 0o700)
		if target, isLink := strings.CutPrefix(content, "-> "); isLink && err == nil {
			err = os.Symlink(target, path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(content), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func newLibrary(t *testing.T) Library {
	work, _ := filepath.EvalSymlinks(t.TempDir())
	return Library{Home: t.TempDir(), Workspace: []string{work}}
}

func TestAManifestErrorNamesItsLine(t *testing.T) {
	const browser = "capabilities:\n  secrets: [KEY]\n  browser:\n"
	for manifest, want := range map[string]string{
		browser + "    hosts:\n      - a.example.com\n      - '*.co.uk'":  "qz.yaml:6: host \"*.co.uk\" is refused",
		browser + "    sites: [a.com]\n    secrets: [OTHER]":              "qz.yaml:5: key \"OTHER\" is not declared",
		browser + "    sites: public\n    secrets: [KEY]":                 "qz.yaml:5: keys cannot go with any public site",
		browser + "    secrets: [KEY]":                                    "qz.yaml:4: keys need sites",
		browser + "    sites: [a.com, b.com, c.com, d.com,\n      e.com]": "qz.yaml:5: a Skill has up to four sites",
		browser + "    sites: [site]":                                     "qz.yaml:4: site \"site\" is neither",
		browser + "    sites: ['http://169.254.169.254']":                 "qz.yaml:4: site",
		browser + "    site: [a.com]":                                     "qz.yaml:4: unknown setting \"site\"",
		browser + "    profile: mine":                                     "qz.yaml:4: profile is",
		"intake:\n  - {id: a}\n  - {id: a}":                               "qz.yaml:3: an input needs an id",
		"intake:\n  - {id: a, type: colour}":                              "qz.yaml:2: type is one of",
		"intake:\n  - {id: a, type: number, default: many}":               "qz.yaml:2: the default must be a number",
		"intake:\n  - {id: a, type: list, default: &a [*a, *a]}":          "qz.yaml:2:",
		"domains: [a.com/path]":                                           "qz.yaml:1: domain",
		"domains: []\n\tintake: []":                                       "qz.yaml:2:",
		"version: 2\nnovelty: 1":                                          "upgrade qz",
	} {
		library := newLibrary(t)
		write(t, library.skillsFolder(), map[string]string{
			"bad/SKILL.md": guideOf("bad"), "bad/qz.yaml": manifest, "good/SKILL.md": guideOf("good"),
		})
		all, broken := library.List()
		if all[0].Name != "good" || len(broken) != 1 || !strings.Contains(broken[0].Fault, want) {
			t.Errorf("%q gives %v, want %q", manifest, broken, want)
		}
	}
}

func TestFrontMatterIsReadAsEditorsSaveIt(t *testing.T) {
	for guide, want := range map[string]string{
		"\uFEFF" + strings.ReplaceAll(guideOf("one"), "\n", "\r\n"):                            "Does things. Go.",
		"\n---  \nname: one\nlicense: MIT\ndescription: >\n  Does\n  things.\n---\nGo.\n---\n": "Does things. Go.\n---",
		"---\nname: one\ndescription: \"a\\e[2Kb\"\n---":                                       "a [2Kb ",
		"# One":                 "SKILL.md:1: it must start",
		"---\nname: one\n---\n": "needs a name and a description",
		"---\nname: one\ndescription: Use: now\n---\n": "SKILL.md:3:",
		guideOf("One"): "SKILL.md:2: a Skill's name",
		guideOf("two"): "its name is two",
	} {
		library := newLibrary(t)
		write(t, library.skillsFolder(), map[string]string{"one/SKILL.md": guide})
		skill, err := library.Find("one")
		wrongSkill := err == nil && skill.Description+" "+skill.Instructions != want
		wrongError := err != nil && !strings.Contains(err.Error(), want)
		if wrongSkill || wrongError {
			t.Errorf("%q gives %+v, %v", guide, skill, err)
		}
	}
}

func TestNothingLeadsOutOfASkill(t *testing.T) {
	library := newLibrary(t)
	outside := write(t, t.TempDir(), map[string]string{"private.txt": "private", "SKILL.md": guideOf("linked")})
	source := write(t, filepath.Join(library.Workspace[0], ".qz/skills"), map[string]string{
		"one/SKILL.md": guideOf("one"),
		"one/in.txt":   "-> SKILL.md",
		"one/out.txt":  "-> " + outside + "/private.txt",
		"one/up":       "-> ..",
		"linked":       "-> " + outside,
		"two/SKILL.md": guideOf("two"),
		"two/flow.js":  "-> " + outside + "/private.txt",
	})
	all, broken := library.List()
	if all[0].Name != "one" || all[0].Allowed || len(broken) != 2 {
		t.Fatalf("%+v, %v", all[0], broken)
	}
	for _, name := range []string{"out.txt", "up/two/SKILL.md", "../two/SKILL.md", outside + "/private.txt"} {
		if text, err := all[0].Resource(name); !fault.Is(err, fault.Blocked) {
			t.Errorf("%s gives %q, %v", name, text, err)
		}
	}
	if text, err := all[0].Resource("./in.txt"); text != guideOf("one") {
		t.Errorf("%q, %v", text, err)
	}
	if offers, broken, err := library.Fetch(t.Context(), Source{Address: source}); len(offers) > 0 || len(broken) != 2 {
		t.Errorf("%v, %v, %v", offers, broken, err)
	}
}

func TestConsentIsForTheCapabilitiesShown(t *testing.T) {
	library := newLibrary(t)
	declare := func(browser string) *Skill {
		write(t, filepath.Join(library.Workspace[0], ".qz/skills/one"), map[string]string{
			"SKILL.md": guideOf("one"),
			"qz.yaml":  "capabilities: {browser: {" + browser + "}}",
		})
		skill, err := library.Find("one")
		if err != nil {
			t.Fatal(err)
		}
		return skill
	}
	first := declare("sites: [a.com, b.com]")
	if first.Allowed {
		t.Error("it is allowed before any consent")
	}
	if err := library.Allow(first); err != nil {
		t.Fatal(err)
	}
	for browser, want := range map[string]bool{
		"sites: ['https://A.com/x']":       true,
		"sites: [c.com]":                   false,
		"sites: [a.com], hosts: [d.com]":   false,
		"sites: public":                    false,
		"sites: [a.com], profile: lasting": false,
	} {
		if got := declare(browser).Allowed; got != want {
			t.Errorf("with %s, Allowed is %v", browser, got)
		}
	}
}

func TestAFailedSaveLeavesTheOldOneWhole(t *testing.T) {
	library := newLibrary(t)
	draft := Draft{Name: "one", Description: "First.", Flow: &flow.Flow{Code: "return 1"}, LoggedIn: true, Overwrite: true}
	folder, err := library.Save(draft)
	if err != nil {
		t.Fatal(err)
	}
	write(t, folder, map[string]string{"own.txt": "mine"})
	tooLarge, confined := draft, draft
	tooLarge.Notes, confined.LoggedIn = strings.Repeat("x", maxTextBytes), false
	for _, refused := range []Draft{tooLarge, confined} {
		refused.Description = "Refused."
		if _, err := library.Save(refused); err == nil {
			t.Error("it was saved")
		}
	}
	// A crash between the two renames leaves only the backup.
	if err := os.Rename(folder, filepath.Join(library.skillsFolder(), backupPrefix+"one")); err != nil {
		t.Fatal(err)
	}
	if skill, err := library.Find("one"); err != nil || skill.Description != "First." {
		t.Fatalf("%+v, %v", skill, err)
	}
	if _, err := library.Save(draft); err != nil {
		t.Fatal(err)
	}
	left, _ := filepath.Glob(filepath.Join(library.skillsFolder(), "*", "own.txt"))
	if !slices.Equal(left, []string{filepath.Join(folder, "own.txt")}) {
		t.Errorf("the person's own file is at %v", left)
	}
}
