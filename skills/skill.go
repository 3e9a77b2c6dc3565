// Package skills is the library of Skills: folders in the Agent Skills format, which may have a flow and a manifest.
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

	longestName        = 64
	longestDescription = 1024
	largestText        = 1 << 20
	mostFiles          = 500
)

var (
	nameSyntax  = regexp.MustCompile(`^[\p{Ll}\p{Lo}\d]+(-[\p{Ll}\p{Lo}\d]+)*$`)
	frontMatter = regexp.MustCompile(`(?s)^(\s*)---[ \t]*(\n(?:.*?\n)??)---[ \t]*(?:\n|$)`)
)

// Origin says where a Skill came from, and so how far it is trusted.
type Origin string

// A Saved or BuiltIn Skill runs with its caller's limits. The others need consent, and get what they declare.
const (
	Saved     Origin = "saved"
	BuiltIn   Origin = "built in"
	Installed Origin = "installed"
	Workspace Origin = "from the workspace"
)

// Skill is one that has been read without a fault.
type Skill struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Origin      Origin `json:"origin"`
	// Folder is empty for one that is built in.
	Folder string `json:"folder,omitempty"`
	Manifest
	// Capabilities is what the manifest asks for, in words. Allowed is false until the person has agreed to them.
	Capabilities []string `json:"capabilities"`
	Allowed      bool     `json:"allowed"`
	// Source is set for an installed Skill.
	Source  *Source `json:"source,omitempty"`
	HasFlow bool    `json:"hasFlow"`

	// Instructions is SKILL.md without its front matter.
	Instructions string `json:"-"`
	Flow         string `json:"-"`
}

// CheckName refuses what the Agent Skills format does not take for a name.
func CheckName(name string) error {
	if !nameSyntax.MatchString(name) || words.Len(name) > longestName {
		return fmt.Errorf("a Skill's name is up to %d lower-case letters and digits with single hyphens between, not %s", longestName, words.Quote(name))
	}
	return nil
}

// IsTrusted reports whether the Skill runs with its caller's limits.
func (s *Skill) IsTrusted() bool { return s.Origin == Saved || s.Origin == BuiltIn }

// Owner is the name under which the Skill's tables and keys are kept. Two workspaces' Skills of one name are not one.
func (s *Skill) Owner() string {
	if s.Origin == Workspace {
		return s.Folder
	}
	return s.Name
}

// readText returns a file's text with plain line ends, or fs.ErrNotExist.
func readText(folder fs.FS, name string) (string, error) {
	// Opening a pipe would wait for ever.
	if info, err := fs.Stat(folder, name); err != nil {
		return "", err
	} else if !info.Mode().IsRegular() || info.Size() > largestText {
		return "", fmt.Errorf("it is not a plain file of up to %d MiB", largestText>>20)
	}
	file, err := folder.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, largestText))
	if err == nil {
		data, _, err = charset.Decode(data)
	}
	return string(bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))), err
}

// read parses a Skill's folder. `shown` is that folder as faults name it.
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

// readGuide takes front matter with any other keys, which clients add as they please.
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
		*into = plain(*into)
	}
	switch {
	case s.Name == "" || s.Description == "":
		return fmt.Errorf("%s:1: the front matter needs a name and a description", name)
	case words.Len(s.Description) > longestDescription:
		return head.Get("description").Fault("a description has up to %d characters", longestDescription)
	case CheckName(s.Name) != nil:
		return head.Get("name").Fault("%w", CheckName(s.Name))
	}
	return nil
}

// plain is a stranger's text on one line, with nothing that could redraw a terminal or disguise a request for consent.
func plain(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || (!unicode.IsGraphic(r) && !unicode.Is(unicode.Join_Control, r))
	}), " ")
}

// Summary is the Skill's line in a list, and its capabilities below that.
func (s *Skill) Summary() string {
	origin := string(s.Origin)
	if s.Source != nil {
		origin += " from " + s.Source.String()
	}
	if !s.Allowed {
		origin += "; it needs consent"
	}
	lines := []string{fmt.Sprintf("%s (%s): %s", s.Name, origin, s.Description)}
	for _, capability := range s.Capabilities {
		lines = append(lines, "  may "+capability)
	}
	return strings.Join(lines, "\n")
}

// Details is all that there is to know of the Skill but its resources' content.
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
