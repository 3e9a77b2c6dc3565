package rig

import (
	"os"
	"path/filepath"
	"testing"

	"qz/internal/browser/axe"
	"qz/internal/files/atomicfile"
)

// AxeScript returns the axe-core of testdata/node.
func AxeScript(t testing.TB) []byte {
	t.Helper()
	Node(t, "") // This installs the packages.
	return readFile(t, nodePath("node_modules", "axe-core", "axe.min.js"))
}

// CacheAxe puts that script into the user's cache, so that an audit fetches nothing.
func CacheAxe(t testing.TB) {
	t.Helper()
	file, err := axe.CacheFile()
	must(t, err)
	must(t, os.MkdirAll(filepath.Dir(file), 0o755))
	must(t, atomicfile.Write(file, AxeScript(t)))
}
