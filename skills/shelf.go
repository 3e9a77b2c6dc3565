package skills

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"qz/internal/fault"
	"qz/internal/files/atomicfile"
)

const (
	// recordFile is inside an installed Skill's folder, so that the two come and go as one.
	recordFile   = ".qz-install.json"
	recordFormat = 1
	asidePrefix  = ".old-"
)

// record makes a Skill an installed one.
type record struct {
	Version int      `json:"version"`
	Source  Source   `json:"source"`
	Granted []string `json:"granted"`
}

func readRecord(folder string) (*record, error) {
	var kept record
	if found, err := atomicfile.ReadJSON(filepath.Join(folder, recordFile), recordFormat, &kept); !found || err != nil {
		return nil, err
	}
	return &kept, nil
}

// consents holds what was granted to the Skills of workspaces, by their folders.
type consents struct {
	Version int                 `json:"version"`
	Skills  map[string][]string `json:"skills"`
}

func (l Library) consentsFile() string { return filepath.Join(l.Home, "consents.json") }

func (l Library) consents() (consents, error) {
	granted := consents{Version: recordFormat, Skills: map[string][]string{}}
	_, err := atomicfile.ReadJSON(l.consentsFile(), recordFormat, &granted)
	return granted, err
}

// locked keeps the daemon and commands from changing the library at once.
func (l Library) locked(change func() error) error {
	if err := os.MkdirAll(l.shelf(), 0o700); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(l.Home, "skills.lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	return change()
}

// Allow records the person's consent to a Skill's capabilities.
func (l Library) Allow(skill *Skill) error {
	skill.Allowed = true
	return l.locked(func() error {
		if skill.Origin == Installed {
			return atomicfile.WriteJSON(filepath.Join(skill.Folder, recordFile), record{recordFormat, *skill.Source, skill.Capabilities})
		}
		granted, err := l.consents()
		if err != nil {
			return err
		}
		granted.Skills[skill.Folder] = skill.Capabilities
		return atomicfile.WriteJSON(l.consentsFile(), granted)
	})
}

// shelved returns the folder of a Skill in QZ_HOME, broken or not, or "".
func (l Library) shelved(name string) string {
	for _, folder := range []string{filepath.Join(l.shelf(), name), filepath.Join(l.shelf(), asidePrefix+name)} {
		if _, err := os.Lstat(folder); err == nil && CheckName(name) == nil {
			return folder
		}
	}
	return ""
}

// put writes a Skill beside its place and then swaps it in, so that a failure leaves the old one whole. The caller holds the lock.
func (l Library) put(name string, files map[string][]byte, kept *record) error {
	staged, err := os.MkdirTemp(l.shelf(), ".new-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staged)
	for file, content := range files {
		path := filepath.Join(staged, filepath.FromSlash(file))
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), atomicfile.Write(path, content)); err != nil {
			return err
		}
	}
	if kept != nil {
		if err := atomicfile.WriteJSON(filepath.Join(staged, recordFile), kept); err != nil {
			return err
		}
	}
	if err := withFolder(staged, func(folder fs.FS) error { _, err := read(folder, name); return err }); err != nil {
		return err
	}
	final, aside := filepath.Join(l.shelf(), name), filepath.Join(l.shelf(), asidePrefix+name)
	if l.shelved(name) == final {
		if err := errors.Join(os.RemoveAll(aside), os.Rename(final, aside)); err != nil {
			return err
		}
	}
	if err := os.Rename(staged, final); err != nil {
		return err
	}
	return os.RemoveAll(aside)
}

// Remove deletes a saved or installed Skill, broken or not.
func (l Library) Remove(name string) error {
	return l.locked(func() error {
		folder := l.shelved(name)
		if folder == "" {
			skill, err := l.Find(name)
			if err == nil {
				err = fault.New(fault.InvalidArguments, "%s is %s, so qz does not remove it.", name, skill.Origin)
			}
			return err
		}
		// Half removed, an installed Skill might have lost its record, and so pass for a saved one.
		gone, err := os.MkdirTemp(l.shelf(), ".gone-")
		if err == nil {
			err = os.Rename(folder, filepath.Join(gone, name))
		}
		if err != nil {
			return fmt.Errorf("%s could not be removed: %w", name, err)
		}
		return errors.Join(os.RemoveAll(gone), os.RemoveAll(filepath.Join(l.shelf(), asidePrefix+name)))
	})
}
