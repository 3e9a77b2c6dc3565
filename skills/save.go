package skills

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"qz/internal/fault"
	"qz/internal/flow"
	"qz/internal/passwords"
	"qz/internal/table"
	"qz/internal/words"
	"qz/policy"
)

// Draft is a Skill to be saved from the calls that a session made.
type Draft struct {
	Name, Description, Notes string
	Flow                     *flow.Flow
	// Reach is that of the recorded session, and LoggedIn says whether that session had the person's logins.
	Reach     policy.Reach
	LoggedIn  bool
	Overwrite bool
	// Mocks is true if the flow uses mocks.
	Mocks bool
	// LocalPages is true if the flow opens a page by its path.
	LocalPages bool
}

// Save writes a draft into QZ_HOME and returns its folder. If it replaces a Skill, that Skill's other files are kept.
func (l Library) Save(draft Draft) (string, error) {
	files := map[string][]byte{}
	err := l.locked(func() error {
		if old := l.storedFolder(draft.Name); old != "" {
			if err := l.mayReplace(old, draft); err != nil {
				return err
			}
			if err := withFolder(old, func(folder fs.FS) error {
				content, err := contentOf(folder)
				maps.Copy(files, content)
				return err
			}); err != nil {
				return err
			}
		}
		files[guideFile] = []byte(draft.guide())
		files[manifestFile] = []byte(draft.manifest())
		files[flowFile] = []byte(draft.Flow.Code)
		return l.put(draft.Name, files, nil)
	})
	if err != nil && !fault.Is(err, fault.InvalidArguments, fault.Blocked) {
		err = fault.New(fault.InvalidArguments, "the Skill was not saved: %v.", err)
	}
	return filepath.Join(l.skillsFolder(), draft.Name), err
}

func (l Library) mayReplace(old string, draft Draft) error {
	if kept, err := readRecord(old); kept != nil || err != nil {
		return fault.New(fault.InvalidArguments, "%s is an installed Skill, which saving never replaces.", draft.Name).
			Advise("Use another name.")
	}
	if !draft.Overwrite {
		return fault.New(fault.InvalidArguments, "there is a Skill %s already.", draft.Name).
			Advise("Pass overwrite=true to replace it, or use another name.")
	}
	skill, err := l.Find(draft.Name)
	mayUseLogins := err == nil && (skill.Browser == nil || skill.Browser.Lasting)
	if mayUseLogins && !draft.LoggedIn {
		return fault.New(fault.Blocked,
			"%s may run with the person's logins, so a session without them cannot replace it.", draft.Name).
			Advise("Use another name.")
	}
	return nil
}

// inYAML encodes a value as JSON, which is valid YAML. It escapes "---", at which some parsers end the front matter.
func inYAML(value any) string {
	encoded, _ := json.Marshal(value)
	if text, isText := value.(string); isText {
		encoded = table.Text(text)
	}
	return strings.ReplaceAll(string(encoded), "---", `--\u002d`)
}

func (d Draft) guide() string {
	description := sanitize(d.Description)
	parts := []string{
		fmt.Sprintf("---\nname: %s\ndescription: %s\n---", inYAML(d.Name), inYAML(description)),
		"# " + d.Name,
		description,
		"Replay it with qz's `run_skill` tool, or with `qz run " + d.Name + "`. " +
			"The steps are in `flow.js`, and the parameters in `qz.yaml`.",
	}
	section := func(title, mark string, lines []string) {
		if len(lines) > 0 {
			parts = append(parts, "## "+title+"\n\n"+mark+strings.Join(lines, "\n"+mark))
		}
	}
	if notes := strings.TrimSpace(d.Notes); notes != "" {
		section("Notes", "", []string{notes})
	}
	var params []string
	for _, param := range d.Flow.Params {
		params = append(params, fmt.Sprintf("`%s` (%s)", param.Name, param.Type))
	}
	section("Parameters", "- ", params)
	section("Keys", "- ", d.secrets())
	section("Steps", "1. ", d.Flow.Outline)
	return strings.Join(parts, "\n\n") + "\n"
}

func (d Draft) secrets() []string {
	return slices.Compact(slices.Sorted(slices.Values(d.Flow.Secrets)))
}

// origins lists the sites that the session acted on, in order.
func (d Draft) origins() (origins []*url.URL) {
	for _, address := range d.Flow.Visited {
		parsed, err := url.Parse(address)
		if err != nil || parsed.Host == "" {
			continue
		}
		if !slices.ContainsFunc(origins, func(known *url.URL) bool { return known.Host == parsed.Host }) {
			origins = append(origins, &url.URL{Scheme: parsed.Scheme, Host: parsed.Host})
		}
	}
	return origins
}

func (d Draft) manifest() string {
	lines := []string{fmt.Sprint("version: ", manifestFormat)}
	domains, sites := []string{}, []string{}
	for _, origin := range d.origins() {
		domains, sites = append(domains, origin.Host), append(sites, origin.String())
	}
	lines = append(lines, "domains: "+inYAML(domains))
	if len(d.Flow.Params) > 0 {
		lines = append(lines, "intake:")
	}
	if d.Reach.Confined() {
		sites = nil
		for _, site := range d.Reach.Sites {
			sites = append(sites, passwords.StripURL(site))
		}
	}
	for _, param := range d.Flow.Params {
		line := fmt.Sprintf("  - id: %s\n    type: %s\n    required: true", inYAML(param.Name), param.Type)
		if param.Example != nil {
			line += "\n    example: " + string(param.Example)
		}
		lines = append(lines, line)
		own, err := policy.SiteOf(table.Value(param.Example).String())
		for at, site := range sites {
			if known, _ := policy.SiteOf(site); param.Type == "url" && err == nil && known == own {
				sites[at] = param.Name
			}
		}
	}
	lines = append(lines, "capabilities:", "  browser:")
	if d.Mocks {
		lines = append(lines, "    mocks: true")
	}
	switch {
	case d.LoggedIn:
		lines = append(lines, "    profile: lasting")
	case d.LocalPages:
		lines = append(lines, "    localPages: true")
	case d.Reach.Public || len(sites) > 4:
		lines = append(lines, "    sites: "+anyPublicSite)
	default:
		lines = append(lines, "    sites: "+inYAML(sites), "    hosts: "+inYAML(append([]string{}, d.Reach.Hosts...)))
		if secrets := d.secrets(); len(secrets) > 0 && len(sites) > 0 {
			lines = append(lines, "    secrets: "+inYAML(secrets), "  secrets: "+inYAML(secrets))
		}
	}
	return strings.Join(lines, "\n") + "\n"
}

// Check returns an error if the draft's name or description is not valid for a Skill.
func (d Draft) Check() error {
	if length := words.Len(sanitize(d.Description)); length == 0 || length > maxDescriptionLength {
		return fmt.Errorf("a description has 1 to %d characters", maxDescriptionLength)
	}
	return CheckName(d.Name)
}
