package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// withStandInTimer gives the computer a folder for units of its own, and a systemctl that runs the script.
func (c *computer) withStandInTimer(script string) (units string) {
	folder := c.t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "systemctl"), []byte("#!/bin/sh\n"+script), 0o700); err != nil {
		c.t.Fatal(err)
	}
	c.env = append(c.env, "XDG_CONFIG_HOME="+folder, "PATH="+folder+":"+os.Getenv("PATH"))
	return filepath.Join(folder, "systemd", "user")
}

func TestAScheduleRunsFromItsUnitAndKeepsEachOutcome(t *testing.T) {
	t.Parallel()
	c, site, qz := newComputer(t), newRegistry(t), strings.Fields
	units := c.withStandInTimer("exit 0")
	c.writeRegistrySkill()
	c.write("keys", "# for the registry\r\nKEY=a-key-for-the-timer\r\nexport PIN='pin$7391 #'\r\n")
	add := qz("schedule add register --cron @daily --allow-loopback --intake name=late --intake site=" + site.URL)
	c.want(2, add, "needs your consent")
	add = append(add, "--yes")
	c.want(2, add, "needs --intake pin=")
	c.want(2, slices.Concat(add, qz("--intake pin=7391")), "a schedule stores none")
	add = append(add, "--intake-key", "pin=PIN")
	c.env = append(c.env, "PIN=only-in-the-shell", "KEY=only-in-the-shell")
	c.want(2, add, "none of your shell's keys")
	c.want(2, slices.Concat(add, []string{"--cron", "0 25 * * *"}), "in its hour")
	if _, err := os.Stat(units); err == nil {
		t.Fatal("a refused schedule installed something")
	}
	add = append(add, "--keys-file", "keys")
	c.want(0, add, "It runs next on")
	c.want(2, add, "there is a schedule register already")
	c.want(0, qz("schedule list"), "it has not run yet")

	services, _ := filepath.Glob(filepath.Join(units, "*.service"))
	line := regexp.MustCompile(`ExecStart=(.*)`).FindStringSubmatch(c.read(services[0]))[1]
	fire := func(wantCode int) {
		t.Helper()
		// A timer has none of the shell's variables, and starts in another folder.
		command := exec.CommandContext(t.Context(), "/bin/sh", "-c", line)
		command.Dir, command.Env = "/", []string{"HOME=" + os.Getenv("HOME")}
		if printed, _ := command.CombinedOutput(); command.ProcessState.ExitCode() != wantCode {
			t.Fatalf("%s gave %s", line, printed)
		}
	}
	fire(1)
	c.want(0, qz("schedule list"), "last: failed", "1 of 1 check failed")
	site.mu.Lock()
	site.mended = true
	site.mu.Unlock()
	fire(0)
	c.want(0, qz("schedule list"), "last: passed")
	site.saw(t, "late", "late")
	lacksEverywhere(t, "7391 #", units, filepath.Join(c.home, "schedules"), filepath.Join(c.work, ".qz"))

	c.write(".qz/skills/register/qz.yaml", "capabilities: {browser: {profile: lasting}}")
	fire(1)
	c.want(0, qz("schedule list"), "last: could not start", "needs your consent")
	c.want(0, qz("schedule remove register"))
	c.want(1, qz("schedule remove register"), "there is no schedule")
	left, _ := os.ReadDir(units)
	reports, _ := filepath.Glob(filepath.Join(c.work, ".qz/out/schedules/register/*/reports/report.html"))
	if len(left) > 0 || len(reports) != 2 {
		t.Errorf("it left the units %v, and the reports %q", left, reports)
	}

	c.withStandInTimer("echo 'Failed to connect to bus'; exit 1")
	c.want(2, qz("schedule add site-smoke-test --cron @daily --intake site=a.example"),
		"this computer has no timer", "Failed to connect to bus")
}
