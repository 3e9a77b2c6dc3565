package session

import (
	"path/filepath"

	"qz/policy"
)

// NoteSaved records that a session has saved a file, so that it may read that file again.
func NoteSaved(s *Session, path string) {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		s.root().Once("saved " + resolved)
	}
}

func (s *Session) hasSaved(resolved string) bool {
	root := s.root()
	root.mu.Lock()
	defer root.mu.Unlock()
	return root.seen["saved "+resolved]
}

// EarlierFile returns the real path of a file that the session has saved, or else may read. Unless it is confined, that
// includes the folder of --out, where another run may have saved the file.
func EarlierFile(s *Session, folders policy.Folders, path string) (string, error) {
	places := []string{path}
	if !filepath.IsAbs(path) {
		places = nil
		for _, folder := range append(folders.Workspace(), filepath.Join(folders.Output(), folders.Below)) {
			places = append(places, filepath.Join(folder, path))
		}
	}
	for _, place := range places {
		if resolved, err := filepath.EvalSymlinks(place); err == nil && s.hasSaved(resolved) {
			return resolved, nil
		}
	}
	found, err := folders.Readable(path)
	if err != nil && folders.Out != "" && !folders.Confined {
		folders.Files = folders.Out
		if saved, outErr := folders.Readable(path); outErr == nil {
			return saved, nil
		}
	}
	return found, err
}
