package rig

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/gofrs/flock"
)

// Node returns a command that runs a script of testdata/node, whose packages it first installs
// if they are missing or out of date.
func Node(t testing.TB, script string, args ...string) *exec.Cmd {
	t.Helper()
	_, source, _, _ := runtime.Caller(0)
	folder := filepath.Join(filepath.Dir(source), "..", "..", "..", "testdata", "node")
	// The tests of several packages run side by side.
	lock := flock.New(filepath.Join(folder, ".install.lock"))
	if err := lock.Lock(); err != nil {
		t.Fatal(err)
	}
	defer lock.Close()
	wanted, err := os.ReadFile(filepath.Join(folder, "package-lock.json"))
	if err != nil {
		t.Fatal(err)
	}
	stamp := filepath.Join(folder, "node_modules", ".installed")
	if installed, _ := os.ReadFile(stamp); !bytes.Equal(installed, wanted) {
		install := exec.CommandContext(t.Context(), "npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund")
		install.Dir = folder
		if output, err := install.CombinedOutput(); err != nil {
			t.Fatalf("npm ci: %v\n%s", err, output)
		}
		if err := os.WriteFile(stamp, wanted, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return exec.CommandContext(t.Context(), "node", append([]string{filepath.Join(folder, script)}, args...)...)
}

// Apps builds testdata/node/apps, and returns the built files by name.
func Apps(t testing.TB) map[string]string {
	t.Helper()
	built := t.TempDir()
	if output, err := Node(t, "build.js", built).CombinedOutput(); err != nil {
		t.Fatalf("building the apps: %v\n%s", err, output)
	}
	paths, _ := filepath.Glob(filepath.Join(built, "*"))
	files := map[string]string{}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files[filepath.Base(path)] = string(content)
	}
	return files
}
