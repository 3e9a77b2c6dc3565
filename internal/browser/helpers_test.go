package browser_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"qz/internal/browser"
	"qz/internal/dev/rig"
	"qz/tools"
)

// newRig returns a rig that ends with the test.
func newRig(t *testing.T) *rig.Rig {
	t.Helper()
	shared, err := rig.New(tools.Catalog())
	must(t, err)
	t.Cleanup(func() { must(t, shared.Close()) })
	return shared
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// latestTab returns the tab that the agent's session opened last.
func latestTab(t *testing.T, agent *rig.Agent) *browser.Tab {
	t.Helper()
	session, err := agent.Session("")
	must(t, err)
	tabs := session.Tabs()
	return tabs[len(tabs)-1]
}

// startBrowser starts a browser that is not qz's own and that reaches only loopback. It returns its debugging address.
func startBrowser(t *testing.T) string {
	t.Helper()
	program, err := browser.FindInstalled(os.Getenv("QZ_BROWSER"))
	must(t, err)
	// Its child processes may still write here as it ends, which t.TempDir would count as a failure.
	profile, err := os.MkdirTemp("", "qz-attached")
	must(t, err)
	flags := []string{
		"--headless", "--user-data-dir=" + profile, "--remote-debugging-port=0", "--no-first-run",
		"--disable-background-networking", "--disable-popup-blocking", "--password-store=basic",
		"--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ^NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
	}
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox")
	}
	process := exec.CommandContext(context.Background(), program, flags...)
	must(t, process.Start())
	t.Cleanup(func() {
		_ = process.Process.Signal(syscall.SIGTERM)
		_ = process.Wait()
		os.RemoveAll(profile)
	})
	var port string
	if !rig.Eventually(func() (isWhole bool) {
		written, _ := os.ReadFile(filepath.Join(profile, "DevToolsActivePort"))
		port, _, isWhole = strings.Cut(string(written), "\n")
		return isWhole
	}) {
		t.Fatal("the browser did not start")
	}
	return "http://127.0.0.1:" + port
}
