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

// Library is the Skills of a QZ_HOME, then those of a workspace, then the built-in ones. Of one name, the first counts.
type Library struct {
	Home      string
	Workspace []string
}

// Broken is a folder that could not be read as a Skill.
type Broken struct {
	Name  string `json:"name"`
	Fault string `json:"fault"`
}

func (l Library) shelf() string { return filepath.Join(l.Home, "skills") }

// place is where a Skill of some name may be.
type place struct {
	name, folder string
	origin       Origin
}

func (l Library) places() (all []place) {
	add := func(entries []fs.DirEntry, shelf string, origin Origin) {
		for _, entry := range entries {
			// What was set aside for a replacement that never came is still the Skill.
			name := strings.TrimPrefix(entry.Name(), asidePrefix)
			isTaken := slices.ContainsFunc(all, func(known place) bool { return known.name == name })
			isReplaced := name != entry.Name() && (origin != Saved || slices.ContainsFunc(entries, func(other fs.DirEntry) bool { return other.Name() == name }))
			if !isTaken && !isReplaced && !strings.HasPrefix(name, ".") && !entry.Type().IsRegular() {
				all = append(all, place{name, filepath.Join(shelf, entry.Name()), origin})
			}
		}
	}
	entries, _ := os.ReadDir(l.shelf())
	add(entries, l.shelf(), Saved)
	for _, root := range l.Workspace {
		shelf := filepath.Join(root, ".qz", "skills")
		entries, _ := os.ReadDir(shelf)
		add(entries, shelf, Workspace)
	}
	entries, _ = builtIn.ReadDir("builtin")
	add(entries, "", BuiltIn)
	return all
}

func (l Library) load(from place) (skill *Skill, err error) {
	bare := &Skill{Name: from.name, Origin: from.origin, Folder: from.folder}
	var kept *record
	// A repository's links are a stranger's, and could pass any folder off as a Skill's.
	if resolved, _ := filepath.EvalSymlinks(from.folder); from.origin == Workspace && resolved != from.folder {
		return nil, fmt.Errorf("%s: it is reached through a link", from.folder)
	}
	err = bare.withFiles(func(folder fs.FS) (err error) {
		if skill, err = read(folder, filepath.ToSlash(from.folder)); err == nil && from.origin == Saved {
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
		skill.Origin, skill.Source, skill.Allowed = Installed, &kept.Source, covers(kept.Granted, skill.Capabilities)
	case from.origin == Workspace:
		granted, err := l.consents()
		lines, known := granted.Skills[from.folder]
		skill.Allowed = known && covers(lines, skill.Capabilities)
		return skill, err
	}
	return skill, nil
}

func covers(granted, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(line string) bool { return !slices.Contains(granted, line) })
}

// List returns every Skill. One that is broken does not hide the others.
func (l Library) List() (skills []*Skill, broken []Broken) {
	skills, broken = []*Skill{}, []Broken{}
	for _, each := range l.places() {
		if skill, err := l.load(each); err != nil {
			broken = append(broken, Broken{plain(each.name), plain(err.Error())})
		} else {
			skills = append(skills, skill)
		}
	}
	return skills, broken
}

// Find returns the Skill with a name.
func (l Library) Find(name string) (*Skill, error) {
	var names []string
	for _, each := range l.places() {
		if names = append(names, plain(each.name)); each.name != name {
			continue
		}
		skill, err := l.load(each)
		if err != nil {
			return nil, fault.New(fault.InvalidArguments, "Skill %s is broken: %s.", words.Quote(name), plain(err.Error()))
		}
		return skill, nil
	}
	return nil, fault.New(fault.SkillNotFound, "there is no Skill %s.", words.Quote(name)).Advise("The Skills are: %s.", words.Clip(strings.Join(names, ", "), 1000))
}
