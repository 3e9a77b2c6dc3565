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

const largestSkill = 20 << 20

//go:embed builtin
var builtIn embed.FS

// withFolder opens a folder so that neither a link nor .. leads out of it.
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

func isLeftOut(name string) bool {
	return name == ".git" || name == "node_modules" || name == recordFile
}

func listFiles(folder fs.FS) (files []string, err error) {
	err = fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case isLeftOut(entry.Name()) && entry.IsDir():
			return fs.SkipDir
		case len(files) == mostFiles:
			return fmt.Errorf("a Skill has up to %d files", mostFiles)
		case !isLeftOut(entry.Name()) && !entry.IsDir():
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
		files[at] = plain(files[at])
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

// contentOf reads a whole Skill. A link within it becomes a copy, and one that leads out is a fault.
func contentOf(folder fs.FS) (map[string][]byte, error) {
	files, err := listFiles(folder)
	content, size := map[string][]byte{}, int64(0)
	for _, name := range files {
		info, err := fs.Stat(folder, name)
		if err != nil || !info.Mode().IsRegular() {
			return nil, fmt.Errorf("%s is a link that leads out of the Skill's folder, or is no plain file", words.Quote(name))
		} else if size += info.Size(); size > largestSkill {
			return nil, fmt.Errorf("a Skill has up to %d MiB", largestSkill>>20)
		}
		if content[name], err = fs.ReadFile(folder, name); err != nil {
			return nil, err
		}
	}
	return content, err
}
