package rig

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/gofrs/flock"
)

// nodePath returns a path under testdata/node.
func nodePath(elements ...string) string {
	_, source, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(source), "..", "..", "..", "testdata", "node", filepath.Join(elements...))
}

// Node returns a command that runs a script of testdata/node. It first installs that folder's packages, if they are
// missing or out of date.
func Node(t testing.TB, script string, args ...string) *exec.Cmd {
	t.Helper()
	install := exec.CommandContext(t.Context(), "npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund")
	install.Dir = nodePath()
	runIfChanged(t, install, nodePath("node_modules", ".installed"), nodePath("package-lock.json"))
	return exec.CommandContext(t.Context(), "node", append([]string{nodePath(script)}, args...)...)
}

// Apps builds testdata/node/apps, unless an earlier test has, and returns the built files by name.
func Apps(t testing.TB) map[string]string {
	t.Helper()
	// A new install empties node_modules, so it also leads to a new build.
	built := nodePath("node_modules", ".apps")
	sources, _ := filepath.Glob(nodePath("apps", "*"))
	for _, source := range sources {
		stamp := built + "-" + filepath.Base(source)
		runIfChanged(t, Node(t, "build.js", source, built), stamp, source, nodePath("build.js"))
	}

	paths, _ := filepath.Glob(filepath.Join(built, "*"))
	files := map[string]string{}
	for _, path := range paths {
		files[filepath.Base(path)] = string(readFile(t, path))
	}
	return files
}

// runIfChanged runs a command unless it has already succeeded with the same input files.
// The stamp file keeps their hash.
func runIfChanged(t testing.TB, command *exec.Cmd, stamp string, inputs ...string) {
	t.Helper()
	// The tests of several packages may run side by side.
	lock := flock.New(nodePath(".install.lock"))
	if err := lock.Lock(); err != nil {
		t.Fatal(err)
	}
	defer lock.Close()
	hash := sha256.New()
	for _, input := range inputs {
		fmt.Fprintf(hash, "%s\x00%s\x00", filepath.Base(input), readFile(t, input))
	}
	wanted := fmt.Sprintf("%x", hash.Sum(nil))
	if stamped, _ := os.ReadFile(stamp); string(stamped) == wanted {
		return
	}
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
	if err := os.WriteFile(stamp, []byte(wanted), 0o600); err != nil {
		t.Fatal(err)
	}
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}
