package skills

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
)

const maxSearchDepth = 5

// Offer is a Skill that has been fetched but not yet installed.
type Offer struct {
	*Skill
	// New holds the capabilities that the person has not yet approved.
	New []string
	// Replaces is true if an earlier revision is installed. Unchanged is true if that one has the same files and
	// source.
	Replaces, Unchanged bool

	files map[string][]byte
}

// Fetch reads the Skills of a source. Those that are broken or cannot be installed are returned separately.
func (l Library) Fetch(ctx context.Context, source Source) (offers []*Offer, broken []Broken, err error) {
	folder := source.Address
	if err := source.check(); err != nil {
		return nil, nil, err
	}
	source.Revision = ""
	if source.isGit() {
		if folder, err = os.MkdirTemp("", "qz-skill"); err != nil {
			return nil, nil, err
		}
		defer os.RemoveAll(folder)
		if err := source.checkOut(ctx, folder); err != nil {
			return nil, nil, err
		}
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, nil, err
	}
	defer root.Close()
	for _, subfolder := range skillFolders(root.FS(), cmp.Or(source.Path, ".")) {
		own := source
		own.Path = subfolder
		offer, err := l.offer(root, own)
		if err == nil && slices.ContainsFunc(offers, func(other *Offer) bool { return other.Name == offer.Name }) {
			err = fmt.Errorf("%s: another Skill of this source is called %s too", subfolder, offer.Name)
		}
		if err != nil {
			broken = append(broken, Broken{sanitize(path.Base(subfolder)), sanitize(err.Error())})
		} else {
			offers = append(offers, offer)
		}
	}
	if len(offers)+len(broken) == 0 {
		return nil, nil, fmt.Errorf("%s has no %s", source, guideFile)
	}
	return offers, broken, nil
}

// skillFolders finds the folders that hold a SKILL.md. It does not search inside a Skill, whose subfolders are its
// resources.
func skillFolders(files fs.FS, start string) (folders []string) {
	_ = fs.WalkDir(files, start, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil //nolint:nilerr // A folder that cannot be read offers no Skill.
		}
		if _, err := fs.Lstat(files, path.Join(name, guideFile)); err == nil {
			folders = append(folders, name)
		} else if !isIgnored(entry.Name()) && strings.Count(strings.TrimPrefix(name, start), "/") < maxSearchDepth {
			return nil
		}
		return fs.SkipDir
	})
	return folders
}

func (l Library) offer(root *os.Root, source Source) (*Offer, error) {
	own, err := root.OpenRoot(source.Path)
	if err != nil {
		return nil, err
	}
	defer own.Close()
	offer := &Offer{}
	if offer.Skill, err = read(own.FS(), source.Path); err != nil {
		return nil, err
	}
	if offer.files, err = contentOf(own.FS()); err != nil {
		return nil, fmt.Errorf("%s: %w", offer.Name, err)
	}
	offer.Origin, offer.Source, offer.Allowed = Installed, &source, true
	kept, err := l.installed(offer.Name, source)
	offer.New = offer.Capabilities
	if kept == nil {
		return offer, err
	}
	offer.Replaces = true
	isGranted := func(line string) bool { return slices.Contains(kept.Granted, line) }
	offer.New = slices.DeleteFunc(slices.Clone(offer.New), isGranted)
	_ = withFolder(l.storedFolder(offer.Name), func(folder fs.FS) error {
		files, err := contentOf(folder)
		offer.Unchanged = len(offer.New) == 0 && kept.Source == source && maps.EqualFunc(files, offer.files, slices.Equal)
		return err
	})
	return offer, nil
}

// installed returns the record of the Skill that an offer would replace, or nil. It refuses to replace a Skill from
// another source, since the new one would inherit its tables and secrets.
func (l Library) installed(name string, source Source) (*record, error) {
	folder := l.storedFolder(name)
	if folder == "" {
		return nil, nil
	}
	kept, err := readRecord(folder)
	if err == nil && (kept == nil || kept.Source.Address != source.Address) {
		return nil, fmt.Errorf("there is another Skill called %s; `qz skill remove %[1]s` makes way", name)
	}
	return kept, err
}

// Install copies an offer into QZ_HOME, and records the person's consent to its capabilities.
func (l Library) Install(offer *Offer) error {
	return l.locked(func() error {
		if _, err := l.installed(offer.Name, *offer.Source); err != nil {
			return err
		}
		return l.put(offer.Name, offer.files, &record{recordFormat, *offer.Source, offer.Capabilities})
	})
}

// Sources returns the source of each installed Skill by name, including broken ones.
func (l Library) Sources() map[string]Source {
	sources := map[string]Source{}
	for _, each := range l.places() {
		if kept, _ := readRecord(each.folder); kept != nil && each.origin == Saved {
			sources[each.name] = kept.Source
		}
	}
	return sources
}
