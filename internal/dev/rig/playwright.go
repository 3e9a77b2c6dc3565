package rig

import (
	"os"
	"path/filepath"
	"testing"

	"qz/internal/browser/engine"
)

// RunPlaywright runs the tests in a folder under @playwright/test, with some more environment variables.
func RunPlaywright(t testing.TB, folder string, variables ...string) (output string, err error) {
	t.Helper()
	browser, err := engine.FindInstalled("")
	if err != nil {
		t.Fatal(err)
	}
	cli := filepath.Join("node_modules", "@playwright", "test", "cli.js")
	run := Node(t, cli, "test", "--config", nodePath("playwright.config.js"))
	run.Dir = folder
	run.Env = append(os.Environ(), "SPECS="+folder, "BROWSER="+browser, "NODE_PATH="+nodePath("node_modules"))
	run.Env = append(append(run.Env, "NO_COLOR=1", "FORCE_COLOR=0"), variables...)
	printed, err := run.CombinedOutput()
	return string(printed), err
}
