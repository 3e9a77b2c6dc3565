package skills

import (
	"errors"
	"fmt"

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
			_, err := l.putInWorkspace(name, files, false)
			return err
		}
		return l.put(name, files, nil)
	})
	if err != nil {
		return nil, err
	}
	return l.Find(name)
}
