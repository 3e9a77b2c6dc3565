package skills

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"qz/internal/fault"
)

// CheckManifest returns what is wrong with the text of a qz.yaml that is not a file yet, so it names no line.
func CheckManifest(text string) error {
	err := new(Manifest).parse(manifestFile, text)
	if cause := errors.Unwrap(err); cause != nil {
		return cause
	}
	return err
}

// CheckUnused returns an error if a Skill has the name already, even a broken one.
func (l Library) CheckUnused(name string) error {
	if _, err := l.Find(name); fault.Is(err, fault.SkillNotFound) {
		return nil
	}
	return fmt.Errorf("there is a Skill %s already, which is never replaced or hidden by a new one", name)
}

// Create writes a new Skill from the texts of its SKILL.md and qz.yaml, into QZ_HOME or the workspace.
func (l Library) Create(name, guide, manifest string, inWorkspace bool) (*Skill, error) {
	files := map[string][]byte{guideFile: []byte(guide), manifestFile: []byte(manifest)}
	err := l.locked(func() error {
		if err := errors.Join(CheckName(name), l.CheckUnused(name)); err != nil {
			return err
		}
		if inWorkspace {
			return l.createInWorkspace(name, files)
		}
		return l.put(name, files, nil)
	})
	if err != nil {
		return nil, err
	}
	return l.Find(name)
}

func (l Library) createInWorkspace(name string, files map[string][]byte) error {
	if len(l.Workspace) == 0 {
		return errors.New("this folder is too wide to be a workspace; go into a project's folder")
	}
	// A link in someone else's repository must not lead the files out of it.
	root, err := os.OpenRoot(l.Workspace[0])
	if err != nil {
		return err
	}
	defer root.Close()
	folder := filepath.Join(".qz", "skills", name)
	if err := errors.Join(root.MkdirAll(filepath.Dir(folder), 0o755), root.Mkdir(folder, 0o755)); err != nil {
		return err
	}
	for file, content := range files {
		err = errors.Join(err, root.WriteFile(filepath.Join(folder, file), content, 0o644))
	}
	if err == nil {
		_, err = l.Find(name)
	}
	if err != nil {
		return errors.Join(err, root.RemoveAll(folder))
	}
	return nil
}
