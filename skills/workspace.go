package skills

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"qz/internal/fault"
	"qz/internal/files/atomicfile"
)

// placeIn returns the place of a Skill in a workspace's folder of Skills, or nil if it has none of that name.
func placeIn(parent, name string) *place {
	folder := filepath.Join(parent, name)
	if _, err := os.Lstat(folder); err != nil || CheckName(name) != nil {
		return nil
	}
	return &place{name, folder, Workspace}
}

// FindInWorkspace returns the workspace's Skill of a name, even if one in QZ_HOME hides it.
func (l Library) FindInWorkspace(name string) (*Skill, error) {
	for _, root := range l.Workspace {
		if found := placeIn(filepath.Join(root, ".qz", "skills"), name); found != nil {
			return l.load(*found)
		}
	}
	return nil, fault.New(fault.SkillNotFound, "the workspace has no Skill %s.", name)
}

// putInWorkspace writes a Skill's files into the first workspace, and returns its folder. It checks them first. If it
// may replace a Skill, that Skill's other files are kept.
func (l Library) putInWorkspace(name string, files map[string][]byte, mayReplace bool) (string, error) {
	if len(l.Workspace) == 0 {
		return "", errors.New("this folder is too wide to be a workspace; go into a project's folder")
	}
	guideErr := new(Skill).readGuide(guideFile, string(files[guideFile]))
	if err := errors.Join(guideErr, new(Manifest).parse(manifestFile, string(files[manifestFile]))); err != nil {
		return "", err
	}
	// A link in someone else's repository must not lead the files out of it.
	root, err := os.OpenRoot(l.Workspace[0])
	if err != nil {
		return "", err
	}
	defer root.Close()
	inner := filepath.Join(".qz", "skills", name)
	if _, err := root.Lstat(inner); !mayReplace && !errors.Is(err, fs.ErrNotExist) {
		return "", fault.New(fault.InvalidArguments, "the workspace has a Skill %s already.", name).
			Advise("Pass overwrite=true to replace it, or use another name.")
	}
	if err := root.MkdirAll(inner, 0o755); err != nil {
		return "", err
	}
	folder := filepath.Join(l.Workspace[0], inner)
	if resolved, _ := filepath.EvalSymlinks(folder); resolved != folder {
		return "", errors.New(folder + " is reached through a link")
	}
	for file, content := range files {
		path := filepath.Join(folder, file)
		err = errors.Join(err, atomicfile.Write(path, content), os.Chmod(path, 0o644))
	}
	return folder, err
}
