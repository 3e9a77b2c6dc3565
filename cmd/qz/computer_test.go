package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"qz/internal/daemon"
	"qz/internal/dev/race"
	"qz/internal/dev/rig"
)

const pressPage = `<title>Press</title><button onclick="hit('pressed'); this.textContent = 'Done'">Press</button>`

// pressAndWait are arguments of locate that press the button, and then wait until the call is cancelled.
const pressAndWait = `{"timeout": 600, "steps": [{"name": "Press", "action": "click"}, {"name": "Never"}]}`

// computer is where a test runs qz: a QZ_HOME, a working directory, environment variables and a site to visit.
type computer struct {
	t                   testing.TB
	program, home, work string
	env                 []string
	site                *rig.Site
	// token is for MCP over HTTP. Clients with the same token share a session, so each computer has its own.
	token string
}

// newComputer returns a computer with a daemon of its own, which is stopped when the test ends.
func newComputer(t testing.TB, variables ...string) *computer {
	c := sharedComputer(t, variables...)
	c.home = t.TempDir()
	t.Cleanup(func() { c.run("stop") })
	return c
}

// sharedComputer returns a computer whose daemon and browser also serve other tests, which saves seconds of starting
// them. It suits a test that stores nothing in QZ_HOME and looks only at its own sessions.
func sharedComputer(t testing.TB, variables ...string) *computer {
	work, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	token := rand.Text()
	return &computer{
		t:       t,
		program: program,
		home:    sharedHome,
		token:   token,
		work:    work,
		env:     append([]string{"QZ_HEADLESS=true", "QZ_TOKEN=" + token}, variables...),
		site:    rig.NewSite(t, map[string]string{"index.html": pressPage}),
	}
}

func (c *computer) environment() []string {
	return slices.Concat(os.Environ(), c.env, []string{"QZ_HOME=" + c.home, race.Options(c.program)})
}

func (c *computer) command(args ...string) *exec.Cmd {
	command := exec.CommandContext(context.Background(), c.program, args...)
	command.Dir, command.Env = c.work, c.environment()
	return command
}

// ending is how a command ended.
type ending struct {
	stdout, stderr string
	code           int
}

func (c *computer) run(args ...string) ending {
	c.t.Helper()
	var stdout, stderr bytes.Buffer
	command := c.command(args...)
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); command.ProcessState == nil {
		c.t.Fatal(err)
	}
	return ending{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

// want fails the test unless the command exits with the code and prints each part, on either stream.
func (c *computer) want(code int, args []string, parts ...string) ending {
	c.t.Helper()
	got := c.run(args...)
	isMissing := func(part string) bool { return !strings.Contains(got.stdout+got.stderr, part) }
	if got.code != code || slices.ContainsFunc(parts, isMissing) {
		c.t.Fatalf("qz %q gave %+v, want exit %d and %q", args, got, code, parts)
	}
	return got
}

func (c *computer) status() daemon.Status {
	c.t.Helper()
	var printed struct{ Result daemon.Status }
	if err := json.Unmarshal([]byte(c.want(0, []string{"status", "--json"}).stdout), &printed); err != nil {
		c.t.Fatal(err)
	}
	return printed.Result
}

// read returns a file's content. A relative path starts at the working directory.
func (c *computer) read(path string) string {
	c.t.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.work, path)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		c.t.Fatal(err)
	}
	return string(content)
}

// write makes a file in the working directory, and returns its name.
func (c *computer) write(name, content string) string {
	c.t.Helper()
	if err := os.WriteFile(filepath.Join(c.work, name), []byte(content), 0o600); err != nil {
		c.t.Fatal(err)
	}
	return name
}
