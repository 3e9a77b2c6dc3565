package policy

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"qz/internal/fault"
)

// newFolders makes a workspace with a file, a link that leads out of it, and QZ_HOME inside it.
func newFolders(t *testing.T) (folders Folders, work, outside string) {
	work, outside = realPath(t.TempDir()), realPath(t.TempDir())
	home := filepath.Join(work, "state")
	if err := errors.Join(
		os.Mkdir(home, 0o700),
		os.Symlink(outside, filepath.Join(work, "link")),
		os.WriteFile(filepath.Join(work, "own.txt"), []byte("own"), 0o600),
		os.WriteFile(filepath.Join(home, "token"), nil, 0o600),
		os.WriteFile(filepath.Join(outside, "private.txt"), nil, 0o600),
	); err != nil {
		t.Fatal(err)
	}
	return Folders{Home: home, Roots: []string{work}}, work, outside
}

func TestWorkspaceIsNeverTooWide(t *testing.T) {
	folders, work, person := newFolders(t)
	t.Setenv("HOME", person)
	project := filepath.Join(person, "project")
	folders.Roots = []string{
		"/", person, filepath.Dir(person), folders.Home, filepath.Join(folders.Home, "profile"), "", work, project,
	}
	if got := strings.Join(folders.Workspace(), " "); got != work+" "+project {
		t.Errorf("the workspace is %s", got)
	}
}

func TestReadableStaysInside(t *testing.T) {
	folders, work, outside := newFolders(t)
	if got, err := folders.Readable("./own.txt"); got != filepath.Join(work, "own.txt") {
		t.Errorf("got %q, %v", got, err)
	}
	for _, path := range []string{filepath.Join(outside, "private.txt"), "link/private.txt", "../x", "state/token"} {
		if got, err := folders.Readable(path); !fault.Is(err, fault.Blocked) {
			t.Errorf("Readable(%q) = %q, %v", path, got, err)
		}
	}
	folders.Files = outside
	if _, err := folders.Readable("private.txt"); err != nil {
		t.Error(err)
	}
	if _, err := folders.Readable(filepath.Join(work, "own.txt")); !fault.Is(err, fault.Blocked) {
		t.Errorf("--files did not replace the workspace: %v", err)
	}
}

func TestSavingStaysInsideAndReplacesNothing(t *testing.T) {
	folders, work, outside := newFolders(t)
	for name, want := range map[string]string{
		"../../up.txt": "_.._up.txt", ".bashrc": "bashrc", "": "file", "a\nb:c.csv": "a_b_c.csv", "NUL.txt": "fileNUL.txt",
		"Übersicht 2026.pdf": "Übersicht 2026.pdf", strings.Repeat("é", 300) + ".zip": strings.Repeat("é", 90) + ".zip",
	} {
		if got, err := folders.Save(name, strings.NewReader("")); got != filepath.Join(work, ".qz", "out", want) {
			t.Errorf("Save(%q) = %q, %v", name, got, err)
		}
	}
	if got, err := folders.SaveAs("own.txt", strings.NewReader("new")); got != filepath.Join(work, "own-2.txt") {
		t.Errorf("got %q, %v", got, err)
	}
	for _, path := range []string{"../x.png", "link/new/x.png", filepath.Join(outside, "x.png"), "state/x.png", "."} {
		if got, err := folders.SaveAs(path, strings.NewReader("")); !fault.Is(err, fault.Blocked) {
			t.Errorf("SaveAs(%q) = %q, %v", path, got, err)
		}
	}
	dotQZ := filepath.Join(work, ".qz")
	if err := errors.Join(os.RemoveAll(dotQZ), os.Symlink(outside, dotQZ)); err != nil {
		t.Fatal(err)
	}
	if got, err := folders.Save("a.txt", strings.NewReader("")); got != filepath.Join(folders.Home, "out", "a.txt") {
		t.Errorf("with .qz as a link: %q, %v", got, err)
	}
}
