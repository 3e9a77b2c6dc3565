package skills

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"qz/internal/fault"
	"qz/internal/words"
)

// Library finds Skills: first in QZ_HOME, then in the workspace, then among the built-in ones. If several have the same
// name, the first is used.
type Library struct {
	Home      string
	Workspace []string
}

// Broken is a folder that could not be read as a Skill.
type Broken struct {
	Name  string `json:"name"`
	Fault string `json:"fault"`
}

// skillsFolder returns the folder in QZ_HOME that holds the saved and installed Skills.
func (l Library) skillsFolder() string { return filepath.Join(l.Home, "skills") }

// place is a folder that may hold a Skill.
type place struct {
	name, folder string
	origin       Origin
}

func (l Library) places() (all []place) {
	add := func(entries []fs.DirEntry, parent string, origin Origin) {
		for _, entry := range entries {
			// If a replacement was interrupted, the backup of the old folder still counts as the Skill.
			name, isBackup := strings.CutPrefix(entry.Name(), backupPrefix)
			hasName := func(other fs.DirEntry) bool { return other.Name() == name }
			isReplaced := isBackup && (origin != Saved || slices.ContainsFunc(entries, hasName))
			isTaken := slices.ContainsFunc(all, func(known place) bool { return known.name == name })
			if !isTaken && !isReplaced && !strings.HasPrefix(name, ".") && !entry.Type().IsRegular() {
				all = append(all, place{name, filepath.Join(parent, entry.Name()), origin})
			}
		}
	}
	entries, _ := os.ReadDir(l.skillsFolder())
	add(entries, l.skillsFolder(), Saved)
	for _, root := range l.Workspace {
		parent := filepath.Join(root, ".qz", "skills")
		entries, _ := os.ReadDir(parent)
		add(entries, parent, Workspace)
	}
	entries, _ = builtIn.ReadDir("builtin")
	add(entries, "", BuiltIn)
	return all
}

func (l Library) load(from place) (skill *Skill, err error) {
	bare := &Skill{Name: from.name, Origin: from.origin, Folder: from.folder}
	var kept *record
	// A workspace may be someone else's repository, whose links could make any folder look like a Skill.
	if resolved, _ := filepath.EvalSymlinks(from.folder); from.origin == Workspace && resolved != from.folder {
		return nil, fmt.Errorf("%s: it is reached through a link", from.folder)
	}
	err = bare.withFiles(func(folder fs.FS) (err error) {
		skill, err = read(folder, filepath.ToSlash(from.folder))
		if err == nil && from.origin == Saved {
			kept, err = readRecord(from.folder)
		}
		return err
	})
	if err != nil {
		return nil, err
	} else if skill.Name != from.name {
		return nil, fmt.Errorf("%s: its name is %s, so its folder must be too", path.Join(from.folder, guideFile), skill.Name)
	}
	skill.Origin, skill.Folder, skill.Allowed = from.origin, from.folder, true
	switch {
	case from.origin == BuiltIn:
		skill.Folder = ""
	case kept != nil:
		skill.Origin, skill.Source = Installed, &kept.Source
		skill.Allowed = covers(kept.Granted, skill.Capabilities)
	case from.origin == Workspace:
		granted, err := l.consents()
		lines, known := granted.Skills[from.folder]
		skill.Allowed = known && covers(lines, skill.Capabilities)
		if err != nil {
			return skill, err
		}
	}
	l.describe(skill)
	return skill, nil
}

func covers(granted, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(line string) bool { return !slices.Contains(granted, line) })
}

// List returns every Skill, and separately the folders that could not be read as one.
func (l Library) List() (skills []*Skill, broken []Broken) {
	skills, broken = []*Skill{}, []Broken{}
	for _, each := range l.places() {
		if skill, err := l.load(each); err != nil {
			broken = append(broken, Broken{sanitize(each.name), sanitize(err.Error())})
		} else {
			skills = append(skills, skill)
		}
	}
	return skills, broken
}

// Find returns the Skill of the given name.
func (l Library) Find(name string) (*Skill, error) {
	var names []string
	for _, each := range l.places() {
		names = append(names, sanitize(each.name))
		if each.name != name {
			continue
		}
		skill, err := l.load(each)
		if err != nil {
			return nil, fault.New(fault.InvalidArguments, "Skill %s is broken: %s.", words.Quote(name), sanitize(err.Error()))
		}
		return skill, nil
	}
	return nil, fault.New(fault.SkillNotFound, "there is no Skill %s.", words.Quote(name)).
		Advise("The Skills are: %s.", words.Clip(strings.Join(names, ", "), 1000))
}
