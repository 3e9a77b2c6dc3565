// Package skillform builds a new Skill from answers, and checks each answer by the manifest's own rules.
// It asks nothing itself, so a terminal, flags and a web form can all fill it in.
package skillform

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"qz/internal/passwords"
	"qz/internal/table"
	"qz/internal/words"
	"qz/policy"
	"qz/skills"
)

// AnyPublicSite is the site that stands for every public one.
const AnyPublicSite = "public"

// Input is a parameter of the new Skill. An empty Type is text, and an empty Default is none.
type Input struct {
	ID, Type, Prompt, Default string
	Optional                  bool
}

// Form holds the answers so far. An answer that is refused changes nothing. Inputs come before the sites that name
// them, and sites before keys.
type Form struct {
	library                         skills.Library
	name, description, instructions string
	inputs                          []Input
	sites, hosts, keys              []string
	logins                          bool
}

// New returns an empty form for a Skill of the library.
func New(library skills.Library) *Form { return &Form{library: library} }

// change applies an answer if the manifest is valid with it.
func (f *Form) change(answer func(*Form)) error {
	next := *f
	answer(&next)
	if err := skills.CheckManifest(next.manifest(false)); err != nil {
		return err
	}
	*f = next
	return nil
}

// with returns the list with a value added, unless it is there already. The old list is not changed.
func with(list []string, value string) []string {
	if value = strings.TrimSpace(value); slices.Contains(list, value) {
		return list
	}
	return append(slices.Clip(list), value)
}

// SetName takes a name that no Skill has yet.
func (f *Form) SetName(name string) error {
	if err := cmp.Or(skills.CheckName(name), f.library.CheckUnused(name)); err != nil {
		return err
	}
	f.name = name
	return nil
}

// SetDescription takes what the Skill does and when to use it.
func (f *Form) SetDescription(description string) error {
	if err := (skills.Draft{Name: cmp.Or(f.name, "unnamed"), Description: description}).Check(); err != nil {
		return err
	}
	f.description = strings.Join(strings.Fields(description), " ")
	return nil
}

// SetInstructions takes the steps for an agent to follow.
func (f *Form) SetInstructions(instructions string) { f.instructions = strings.TrimSpace(instructions) }

// CheckInput returns the error that AddInput would, so that an input can be checked while it is being filled in.
func (f *Form) CheckInput(input Input) error {
	trial := *f
	return trial.AddInput(input)
}

// AddInput adds a parameter.
func (f *Form) AddInput(input Input) error {
	if password, _ := passwords.InURL(input.Default); input.Default != "" &&
		(input.Type == "password" || (input.Type == "url" && password != "")) {
		return errors.New("a password cannot be a default, which would be written into qz.yaml")
	}
	return f.change(func(next *Form) { next.inputs = append(slices.Clip(next.inputs), input) })
}

// AddSite adds a URL, the id of a url input, or AnyPublicSite.
func (f *Form) AddSite(site string) error {
	if password, _ := passwords.InURL(site); password != "" {
		return errors.New("a site cannot have a password, which would be written into qz.yaml")
	}
	return f.change(func(next *Form) { next.sites = with(next.sites, site) })
}

// AddHost adds a further name that the Skill's pages may reach.
func (f *Form) AddHost(host string) error {
	return f.change(func(next *Form) { next.hosts = with(next.hosts, host) })
}

// UseLogins asks for the person's logged-in profile.
func (f *Form) UseLogins() error { return f.change(func(next *Form) { next.logins = true }) }

// AddKey adds the name of a secret that the Skill may type.
func (f *Form) AddKey(name string) error {
	return f.change(func(next *Form) { next.keys = with(next.keys, name) })
}

// HasSites reports whether the Skill may open anything.
func (f *Form) HasSites() bool { return len(f.sites) > 0 }

// TakesKeys reports whether the answers so far allow a key.
func (f *Form) TakesKeys() bool {
	trial := *f
	return trial.AddKey("KEY") == nil
}

// Create writes the Skill, into the workspace or else QZ_HOME.
func (f *Form) Create(inWorkspace bool) (*skills.Skill, error) {
	if f.name == "" || f.description == "" {
		return nil, errors.New("a Skill needs a name and a description")
	}
	guide := fmt.Sprintf("---\nname: %s\ndescription: %s\n---\n\n# %s\n\n%s\n",
		quote(f.name), quote(f.description), f.name, cmp.Or(f.instructions, f.description))
	return f.library.Create(f.name, guide, f.manifest(inWorkspace), inWorkspace)
}

// quote writes a text as JSON, which YAML reads too. It escapes "---", at which some parsers end the front matter.
func quote(text string) string {
	return strings.ReplaceAll(string(table.Text(text)), "---", `--\u002d`)
}

func listLine(key string, values []string) string {
	if len(values) == 0 {
		return ""
	}
	encoded, _ := json.Marshal(values)
	return key + ": " + string(encoded)
}

func (f *Form) manifest(inWorkspace bool) string {
	lines := []string{"version: 1", listLine("domains", f.domains())}
	if len(f.inputs) > 0 {
		lines = append(lines, "intake:")
	}
	for _, input := range f.inputs {
		lines = append(lines, "  - id: "+quote(input.ID), "    type: "+quote(cmp.Or(input.Type, "text")))
		if input.Prompt != "" {
			lines = append(lines, "    prompt: "+quote(input.Prompt))
		}
		if input.Default != "" {
			lines = append(lines, "    default: "+quote(input.Default))
		} else if !input.Optional {
			lines = append(lines, "    required: true")
		}
	}
	browser := words.Join("\n",
		listLine("    sites", f.sites), listLine("    hosts", f.hosts), listLine("    secrets", f.keys))
	if f.logins {
		browser = words.Join("\n", browser, "    profile: lasting")
	}
	if browser != "" {
		lines = append(lines, "capabilities:", "  browser:", browser, listLine("  secrets", f.keys))
	} else if !inWorkspace {
		// `qz run` gives the person's logins to a Skill of their own that declares no browser.
		lines = append(lines, "capabilities:", "  browser: {sites: []}")
	}
	return words.Join("\n", lines...) + "\n"
}

// domains lists the hosts of the sites that are URLs. An agent is told of the Skill when it opens one.
func (f *Form) domains() (hosts []string) {
	for _, site := range f.sites {
		if host, err := policy.SiteOf(site); err == nil && strings.ContainsAny(site, ".:") {
			hosts = with(hosts, host)
		}
	}
	return hosts
}
