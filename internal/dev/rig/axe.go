package rig

import (
	"os"
	"path/filepath"
	"testing"

	"qz/internal/browser/axe"
	"qz/internal/files/atomicfile"
)

// CacheAxe puts the axe-core of testdata/node into the user's cache, so that an audit fetches nothing.
func CacheAxe(t testing.TB) {
	t.Helper()
	Node(t, "") // This installs the packages.
	file, err := axe.CacheFile()
	must(t, err)
	must(t, os.MkdirAll(filepath.Dir(file), 0o755))
	must(t, atomicfile.Write(file, readFile(t, nodePath("node_modules", "axe-core", "axe.min.js"))))
}
