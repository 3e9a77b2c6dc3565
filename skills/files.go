package skills

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"qz/internal/fault"
	"qz/internal/words"
)

const maxSkillBytes = 20 << 20

//go:embed builtin
var builtIn embed.FS

// withFolder calls use with a view of a folder that neither a symbolic link nor ".." can lead out of.
func withFolder(folder string, use func(fs.FS) error) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	return use(root.FS())
}

func (s *Skill) withFiles(use func(fs.FS) error) error {
	if s.Origin != BuiltIn {
		return withFolder(s.Folder, use)
	}
	own, err := fs.Sub(builtIn, path.Join("builtin", s.Name))
	if err != nil {
		return err
	}
	return use(own)
}

func isIgnored(name string) bool {
	return name == ".git" || name == "node_modules" || name == recordFile
}

func listFiles(folder fs.FS) (files []string, err error) {
	err = fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case isIgnored(entry.Name()) && entry.IsDir():
			return fs.SkipDir
		case len(files) == maxFiles:
			return fmt.Errorf("a Skill has up to %d files", maxFiles)
		case !isIgnored(entry.Name()) && !entry.IsDir():
			files = append(files, name)
		}
		return nil
	})
	return files, err
}

// Files lists the Skill's files.
func (s *Skill) Files() (files []string, err error) {
	err = s.withFiles(func(folder fs.FS) (err error) {
		files, err = listFiles(folder)
		return err
	})
	for at := range files {
		files[at] = sanitize(files[at])
	}
	return files, err
}

// Resource returns the text of one of the Skill's files.
func (s *Skill) Resource(name string) (text string, err error) {
	name = path.Clean(filepath.ToSlash(name))
	err = s.withFiles(func(folder fs.FS) (err error) {
		text, err = readText(folder, name)
		return err
	})
	cause, isPath := errors.AsType[*fs.PathError](err)
	switch {
	case err == nil:
		return text, nil
	case !fs.ValidPath(name) || (isPath && strings.Contains(cause.Err.Error(), "escapes")):
		return "", fault.New(fault.Blocked, "%s leads out of the Skill's folder.", words.Quote(name))
	case errors.Is(err, fs.ErrNotExist):
		files, _ := s.Files()
		return "", fault.New(fault.InvalidArguments, "%s has no file %s.", s.Name, words.Quote(name)).Show(files...)
	}
	return "", fault.New(fault.InvalidArguments, "%s cannot be read: %v.", words.Quote(name), err)
}

// contentOf reads all files of a Skill. A link within the folder is read as a copy; one that leads out is an error.
func contentOf(folder fs.FS) (map[string][]byte, error) {
	files, err := listFiles(folder)
	content, size := map[string][]byte{}, int64(0)
	for _, name := range files {
		info, err := fs.Stat(folder, name)
		if err != nil || !info.Mode().IsRegular() {
			return nil, fmt.Errorf("%s is a link that leads out of the Skill's folder, or is no plain file",
				words.Quote(name))
		}
		size += info.Size()
		if size > maxSkillBytes {
			return nil, fmt.Errorf("a Skill has up to %d MiB", maxSkillBytes>>20)
		}
		if content[name], err = fs.ReadFile(folder, name); err != nil {
			return nil, err
		}
	}
	return content, err
}
