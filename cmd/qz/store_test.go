package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestADamagedStoreIsNamedAndLeftAlone(t *testing.T) {
	t.Parallel()
	c := newComputer(t)
	file, content := filepath.Join(c.home, "qz.db"), strings.Repeat("not a database", 1000)
	c.want(0, []string{"data", "check"}, "is whole")
	c.want(0, []string{"call", "tabs"})
	c.want(0, []string{"stop"})
	if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	c.want(0, []string{"status"}, "not running", "qz.db is damaged")
	c.want(0, []string{"call", "tabs", `{"url": "` + c.site.URL + `"}`}, "Press", "qz.db is damaged")
	c.want(1, []string{"call", "expect", `{"name": "Never", "timeout": 0.1}`}, "EXPECTATION_FAILED")
	c.want(1, []string{"data", "list"}, "qz.db is damaged", "qz data check")
	c.want(1, []string{"session", "export", "s1"}, "qz.db is damaged")
	c.want(1, []string{"doctor"}, "FAIL store", "qz.db is damaged")
	c.want(0, []string{"status"}, "Session s2", "qz.db is damaged")
	if c.read(file) != content {
		t.Fatal("the file was changed")
	}

	c.want(1, []string{"data", "check"}, "was damaged", "is kept as")
	if kept, _ := filepath.Glob(file + ".damaged-*"); len(kept) != 1 || c.read(kept[0]) != content {
		t.Errorf("the damaged file is not kept as it was, in %q", kept)
	}
	c.want(0, []string{"call", "locate", `{"name": "Press", "action": "click"}`}, "Done")
	c.want(0, []string{"data", "list"})
	c.want(0, []string{"stop"})
	c.want(0, []string{"session", "export", "s2", "--file", "junit.xml"})
	if junit := c.read("junit.xml"); !strings.Contains(junit, `tests="1" failures="1" errors="0"`) {
		t.Errorf("the check that failed before the salvage is not in\n%s", junit)
	}
}

func TestASkillThatLacksAStepSaysSoAndDoesNotRun(t *testing.T) {
	t.Parallel()
	c := newComputer(t)
	c.want(0, []string{"call", "tabs", `{"url": "` + c.site.URL + `"}`})
	// An export writes the first step to the file, which is then lost under the running daemon.
	c.want(0, []string{"session", "export", "s1"})
	if err := os.Truncate(filepath.Join(c.home, "qz.db"), 0); err != nil {
		t.Skip("this system keeps an open store from being cut off:", err)
	}
	c.want(0, []string{"call", "locate", `{"name": "Press", "action": "click"}`}, "Done")
	const lacks = "The journal lacks"
	c.want(0, []string{"call", "save_skill", `{"name": "press", "description": "Presses."}`}, lacks)
	if guide := c.read(filepath.Join(c.home, "skills", "press", "SKILL.md")); !strings.Contains(guide, lacks) {
		t.Errorf("the gap is not in\n%s", guide)
	}
	c.want(1, []string{"call", "run_skill", `{"name": "press"}`}, "This Skill is incomplete")
}
