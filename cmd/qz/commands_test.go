package main

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"qz/internal/dev/rig"
)

func TestDemo(t *testing.T) {
	t.Parallel()
	sharedComputer(t).want(0, []string{"demo"}, "8 fields read back", "received the whole claim: 3 calls")
}

func TestCallKeepsItsTabsAndExitCodes(t *testing.T) {
	t.Parallel()
	c := newComputer(t)
	c.want(0, []string{"status"}, "not running")
	c.want(0, []string{"stop"}, "was not running")
	c.want(0, []string{"call", "tabs", `{"url": "` + c.site.URL + `"}`}, `button "Press" [t1.1]`)
	c.want(0, []string{"call", "locate", `{"target": "t1.1", "action": "click"}`}, "Done")
	c.site.Saw(t, `"pressed"`)
	c.want(0, []string{"call", "find", `{"role": "button"}`, "--json"},
		`{"ok":true,"result":{"matches":[{"target":"uid:t1.1"`)
	c.want(0, []string{"status"}, "t1 Press")
	c.want(1, []string{"call", "find", `{"rol": "button"}`, "--json"}, `{"ok":false,"result":{"code":"INVALID_ARGUMENTS"`)
	c.want(1, []string{"call", "nothing"}, "The tools are: tabs")
	c.want(2, []string{"call", "find", "{role"}, "JSON object")
	c.want(2, []string{"call"})
	c.want(2, []string{"nothing"}, "unknown command")
	c.want(2, []string{"mcp", "--isolated", "--attach"}, "cannot be --isolated")
	c.want(1, []string{"call", "tabs", `{"url": "about:blank"}`, "--isolated", "--browser", "/no/such/browser"},
		"BROWSER_UNAVAILABLE", "/no/such/browser")

	elsewhere := *c
	elsewhere.work = t.TempDir()
	elsewhere.want(1, []string{"call", "read"}, "TAB_REF_REQUIRED")
	elsewhere.want(0, []string{"call", "read", "--session", "s1"}, "Done")
}

func TestReadPrintsTheWholePage(t *testing.T) {
	t.Parallel()
	c := sharedComputer(t)
	var page, want strings.Builder
	for line := range 3000 {
		fmt.Fprintf(&page, "<p>Line %d has a 😀 in the middle of it.", line)
		fmt.Fprintf(&want, "Line %d has a 😀 in the middle of it.\n\n", line)
	}
	site := rig.NewSite(t, map[string]string{"index.html": page.String()})
	if got := c.want(0, []string{"read", site.URL}).stdout; got+"\n" != want.String() {
		t.Errorf("it printed %d bytes, want %d: %.200s", len(got), want.Len()-1, got)
	}
	c.want(1, []string{"read", site.URL + "/missing"}, "the server answered 404", "# No such page")
	c.want(1, []string{"read", "file:///etc/hostname"}, "SECURITY_GUARDRAIL_BLOCKED")
}

func TestInterruptExitsWith130(t *testing.T) {
	t.Parallel()
	c := sharedComputer(t)
	c.want(0, []string{"call", "tabs", `{"url": "` + c.site.URL + `"}`})
	waiting := c.command("call", "locate", pressAndWait)
	if err := waiting.Start(); err != nil {
		t.Fatal(err)
	}
	c.site.Saw(t, `"pressed"`)
	if err := waiting.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if err := waiting.Wait(); waiting.ProcessState.ExitCode() != exitInterrupted {
		t.Fatal(err)
	}
	c.want(0, []string{"call", "read"}, "Done")
}

func TestFirstUseInstallsTheDriver(t *testing.T) {
	t.Parallel()
	driver := filepath.Join(t.TempDir(), "driver")
	// An interrupted install leaves such a folder behind.
	if err := os.MkdirAll(filepath.Join(driver, "package"), 0o700); err != nil {
		t.Fatal(err)
	}
	entry := filepath.Join(driver, "package", "cli.js")
	if err := os.WriteFile(entry, []byte("require('./missing')"), 0o600); err != nil {
		t.Fatal(err)
	}
	c := newComputer(t, "PLAYWRIGHT_DRIVER_PATH="+driver, "PLAYWRIGHT_GO_NPM_REGISTRY="+serveDriver(t))
	got := c.want(0, []string{"read", c.site.URL}, "Installing the browser driver")
	if got.stdout != "Press\n" {
		t.Errorf("stdout is %q", got.stdout)
	}
}

// serveDriver starts an npm registry whose only package is the driver in the user's cache.
func serveDriver(t *testing.T) string {
	// Any call installs the driver there, if it is missing.
	other := sharedComputer(t)
	other.want(0, []string{"read", other.site.URL})
	cache, _ := os.UserCacheDir()
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		version := strings.TrimSuffix(strings.TrimPrefix(path.Base(r.URL.Path), "playwright-core-"), ".tgz")
		zipped, _ := gzip.NewWriterLevel(w, gzip.NoCompression)
		archive := tar.NewWriter(zipped)
		driver := os.DirFS(filepath.Join(cache, "ms-playwright-go", version))
		if err := errors.Join(archive.AddFS(driver), archive.Close(), zipped.Close()); err != nil {
			t.Error(err)
		}
	}))
	t.Cleanup(registry.Close)
	return registry.URL
}
