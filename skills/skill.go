// Package skills reads, saves and installs Skills. A Skill is a folder in the Agent Skills format, and may also have a
// flow (flow.js) and a manifest (qz.yaml).
package skills

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"unicode"

	"qz/internal/files/charset"
	"qz/internal/files/yamlfile"
	"qz/internal/words"
)

const (
	guideFile    = "SKILL.md"
	flowFile     = "flow.js"
	manifestFile = "qz.yaml"

	maxNameLength        = 64
	maxDescriptionLength = 1024
	maxTextBytes         = 1 << 20
	maxFiles             = 500
)

var (
	nameSyntax  = regexp.MustCompile(`^[\p{Ll}\p{Lo}\d]+(-[\p{Ll}\p{Lo}\d]+)*$`)
	frontMatter = regexp.MustCompile(`(?s)^(\s*)---[ \t]*(\n(?:.*?\n)??)---[ \t]*(?:\n|$)`)
)

// Origin says where a Skill came from, which decides how far it is trusted.
type Origin string

// A Saved or BuiltIn Skill runs with its caller's limits. The others need consent, and get only what they declare.
const (
	Saved     Origin = "saved"
	BuiltIn   Origin = "built in"
	Installed Origin = "installed"
	Workspace Origin = "from the workspace"
)

// Skill is a Skill that has been read and validated.
type Skill struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Origin      Origin `json:"origin"`
	// Folder is empty for a built-in Skill.
	Folder string `json:"folder,omitempty"`
	Manifest
	// Capabilities describes what the manifest asks for. Allowed is false until the person has consented to all of it.
	Capabilities []string `json:"capabilities"`
	Allowed      bool     `json:"allowed"`
	// Access is what it gets when it runs. It is nil for a Skill that is not in the library yet.
	Access *Access `json:"access,omitempty"`
	// Source is set for an installed Skill.
	Source  *Source `json:"source,omitempty"`
	HasFlow bool    `json:"hasFlow"`

	// Instructions is SKILL.md without its front matter.
	Instructions string `json:"-"`
	Flow         string `json:"-"`
}

// CheckName returns an error if a name is not valid in the Agent Skills format.
func CheckName(name string) error {
	if !nameSyntax.MatchString(name) || words.Len(name) > maxNameLength {
		return fmt.Errorf("a Skill's name is up to %d lower-case letters and digits with single hyphens between, not %s",
			maxNameLength, words.Quote(name))
	}
	return nil
}

// IsTrusted reports whether the Skill runs with its caller's limits.
func (s *Skill) IsTrusted() bool { return s.Origin == Saved || s.Origin == BuiltIn }

// Owner returns the name under which the Skill's tables and secrets are stored. For a workspace Skill that is its
// folder, so that Skills of the same name in two workspaces share nothing.
func (s *Skill) Owner() string {
	if s.Origin == Workspace {
		return s.Folder
	}
	return s.Name
}

// readText returns a file's text with \n line endings. For a missing file, the error is fs.ErrNotExist.
func readText(folder fs.FS, name string) (string, error) {
	// Check the type first, because opening a named pipe would block forever.
	if info, err := fs.Stat(folder, name); err != nil {
		return "", err
	} else if !info.Mode().IsRegular() || info.Size() > maxTextBytes {
		return "", fmt.Errorf("it is not a plain file of up to %d MiB", maxTextBytes>>20)
	}
	file, err := folder.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxTextBytes))
	if err == nil {
		data, _, err = charset.Decode(data)
	}
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	return string(bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))), err
}

// read parses a Skill's folder. Errors refer to the folder as shown.
func read(folder fs.FS, shown string) (*Skill, error) {
	texts := map[string]string{}
	for _, name := range []string{guideFile, manifestFile, flowFile} {
		text, err := readText(folder, name)
		if cause, isPath := errors.AsType[*fs.PathError](err); isPath {
			err = cause.Err
		}
		if err != nil && (name == guideFile || !errors.Is(err, fs.ErrNotExist)) {
			return nil, fmt.Errorf("%s: %w", path.Join(shown, name), err)
		}
		texts[name] = text
	}
	skill := &Skill{Flow: texts[flowFile], HasFlow: strings.TrimSpace(texts[flowFile]) != ""}
	if err := skill.readGuide(path.Join(shown, guideFile), texts[guideFile]); err != nil {
		return nil, err
	}
	if err := skill.parse(path.Join(shown, manifestFile), texts[manifestFile]); err != nil {
		return nil, err
	}
	skill.Capabilities = skill.capabilities()
	return skill, nil
}

// readGuide parses SKILL.md. It ignores unknown keys in the front matter, since clients add their own.
func (s *Skill) readGuide(name, text string) error {
	parts := frontMatter.FindStringSubmatch(text)
	if parts == nil {
		return fmt.Errorf("%s:1: it must start with a name and a description between two lines of ---", name)
	}
	s.Instructions = strings.TrimSpace(text[len(parts[0]):])
	head, err := yamlfile.Parse(name, []byte(parts[1]+parts[2]))
	if err != nil && strings.Contains(err.Error(), "mapping values") {
		return fmt.Errorf("%w (a description with a colon in it needs quotes)", err)
	} else if err != nil {
		return err
	}
	for key, into := range map[string]*string{"name": &s.Name, "description": &s.Description} {
		if *into, err = head.Get(key).Text(); err != nil {
			return err
		}
		*into = sanitize(*into)
	}
	switch {
	case s.Name == "" || s.Description == "":
		return fmt.Errorf("%s:1: the front matter needs a name and a description", name)
	case words.Len(s.Description) > maxDescriptionLength:
		return head.Get("description").Fault("a description has up to %d characters", maxDescriptionLength)
	case CheckName(s.Name) != nil:
		return head.Get("name").Fault("%w", CheckName(s.Name))
	}
	return nil
}

// sanitize puts untrusted text on one line. It removes characters that could redraw a terminal or disguise a request
// for consent.
func sanitize(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || (!unicode.IsGraphic(r) && !unicode.Is(unicode.Join_Control, r))
	}), " ")
}

// Summary returns the Skill's entry in a list: one line, followed by what it may do.
func (s *Skill) Summary() string {
	origin := string(s.Origin)
	if s.Source != nil {
		origin += " from " + s.Source.String()
	}
	if !s.Allowed {
		origin += "; it needs consent"
	}
	lines := []string{fmt.Sprintf("%s (%s): %s", s.Name, origin, s.Description)}
	for _, line := range s.AccessLines() {
		lines = append(lines, "  "+line)
	}
	return strings.Join(lines, "\n")
}

// Details returns the Skill's summary, parameters, file names and instructions.
func (s *Skill) Details() (string, error) {
	files, err := s.Files()
	lines := []string{s.Summary(), "Parameters:"}
	if len(s.Intake) == 0 {
		lines[1] += " none"
	}
	for _, input := range s.Intake {
		lines = append(lines, "  "+input.String())
	}
	return strings.Join(append(lines, "Files: "+strings.Join(files, ", "), "", s.Instructions), "\n"), err
}
