// Package snapshot compares generated text with a committed file. With `go test -update` it rewrites the file.
package snapshot

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the snapshots of the tests that run")

// Check fails the test, and shows the difference, unless the file holds the text.
func Check(t *testing.T, path, text string) {
	t.Helper()
	if *update {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	committed, err := os.ReadFile(path)
	if err != nil {
		t.Error(err)
	}
	if difference := cmp.Diff(strings.Split(string(committed), "\n"), strings.Split(text, "\n")); difference != "" {
		t.Errorf("%s (-) differs from the code (+). If that is intended, run this test with -update.\n%s", path, difference)
	}
}
