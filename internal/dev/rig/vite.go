package rig

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Project is a copy of a project in testdata/node/vite, and the server that Vite runs for it.
type Project struct {
	URL string

	t      testing.TB
	folder string
}

// Vite starts Vite's dev server for a project. It stops when the test ends.
func Vite(t testing.TB, name string) *Project { return startVite(t, name, "dev") }

// ViteBuild is like Vite, but serves a minified build with source maps.
func ViteBuild(t testing.TB, name string) *Project { return startVite(t, name, "build") }

func startVite(t testing.TB, name, mode string) *Project {
	t.Helper()
	folder, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	project := &Project{t: t, folder: filepath.Join(folder, name)}
	server := Node(t, "vite.js", mode, project.folder)
	must(t, os.CopyFS(project.folder, os.DirFS(nodePath("vite", name))))
	// The packages are one folder up, so that Vite's cache in the project's own node_modules is not shared.
	must(t, os.Symlink(nodePath("node_modules"), filepath.Join(folder, "node_modules")))

	var complaints bytes.Buffer
	server.Dir, server.Stderr = project.folder, &complaints
	_, err = server.StdinPipe()
	must(t, err)
	output, err := server.StdoutPipe()
	must(t, err)
	must(t, server.Start())
	address, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		t.Fatalf("Vite did not start: %v\n%s", server.Wait(), &complaints)
	}
	t.Cleanup(func() { _ = server.Wait() }) // The end of the test's context kills it.
	project.URL = strings.TrimSpace(address)
	return project
}

// Place returns "file:line" for the first line of a file that holds a text.
func (p *Project) Place(file, text string) string {
	p.t.Helper()
	before, _ := p.cut(file, text)
	return fmt.Sprintf("%s:%d", file, strings.Count(before, "\n")+1)
}

// Edit replaces the first match of a text in a file, as a developer's editor would.
func (p *Project) Edit(file, text, replacement string) {
	p.t.Helper()
	before, after := p.cut(file, text)
	must(p.t, os.WriteFile(filepath.Join(p.folder, file), []byte(before+replacement+after), 0o600))
}

func (p *Project) cut(file, text string) (before, after string) {
	p.t.Helper()
	before, after, found := strings.Cut(string(readFile(p.t, filepath.Join(p.folder, file))), text)
	if !found {
		p.t.Fatalf("%s does not hold %q", file, text)
	}
	return before, after
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
