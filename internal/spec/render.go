package spec

import (
	"cmp"
	"embed"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// helperFiles holds the functions that a test may need, each in a file of its name. A test gets those that it uses.
//
//go:embed helpers/*.ts
var helperFiles embed.FS

// helperImport matches the line with which a helper's file names the types that it needs.
var helperImport = regexp.MustCompile(`^import \{ (.*) \} from "@playwright/test";\n\n`)

const (
	// usualSteps is how many steps fit into Playwright's own time limit for a test, at secondsPerStep.
	usualSteps     = 15
	secondsPerStep = 2
)

// option is a property for test.use.
type option struct{ name, code string }

// setOption adds an option, or replaces it. A later one wins over a device's.
func (t *translator) setOption(name, code string) {
	t.dropOption(name)
	t.options = append(t.options, option{name, code})
}

func (t *translator) dropOption(name string) {
	t.options = slices.DeleteFunc(t.options, func(each option) bool { return each.name == name })
}

// helper adds a helper to the test, and returns its name.
func (t *translator) helper(name string) string {
	if !slices.Contains(t.helpers, name) {
		t.helpers = append(t.helpers, name)
	}
	return name
}

func (t *translator) render() string {
	body := t.renderTest()
	imports, helpers := t.renderHelpers()
	sections := []string{
		fmt.Sprintf(`import { %s } from "@playwright/test";`, strings.Join(imports, ", ")),
		t.renderParameters(), t.renderOptions(), body,
	}
	sections = slices.DeleteFunc(append(sections, helpers...), func(section string) bool { return section == "" })
	return strings.Join(sections, "\n\n") + "\n"
}

func (t *translator) renderParameters() string {
	var lines []string
	for _, each := range t.constants {
		if each.kind != secretConstant {
			lines = append(lines, fmt.Sprintf("const %s = process.env.%s ?? %s;", each.name, each.variable, quote(each.value)))
		}
	}
	return strings.Join(lines, "\n")
}

func (t *translator) renderOptions() string {
	var lines []string
	for _, each := range t.options {
		if each.name == deviceOption {
			lines = append(lines, "..."+each.code+",")
		} else {
			lines = append(lines, each.name+": "+each.code+",")
		}
	}
	if len(lines) == 1 {
		return "test.use({ " + strings.TrimSuffix(lines[0], ",") + " });"
	}
	return "test.use({\n" + indent(lines) + "\n});"
}

func (t *translator) renderTest() string {
	var lines []string
	if count := t.test.Steps + t.test.Checks; count > usualSteps {
		lines = append(lines, fmt.Sprintf("test.setTimeout(%d_000);", count*secondsPerStep))
	}
	// A variable is read inside the test, so that a missing one does not stop the project's other tests.
	for _, each := range t.constants {
		if each.kind == secretConstant {
			t.test.Variables = append(t.test.Variables, each.variable)
			lines = append(lines, fmt.Sprintf("const %s = %s(%s);", each.name, t.helper("requiredEnv"), quote(each.variable)))
		}
	}
	if lines = append(lines, t.setup...); len(lines) > 0 {
		lines = append(lines, "")
	}
	for _, each := range t.statements {
		lines = slices.Concat(lines, each.before, each.lines, each.after)
	}
	fixtures := object("page", onlyIf(t.usesContext, "context"))
	return fmt.Sprintf("test(%s, async (%s) => {\n%s\n});", quote(t.prose(t.title())), fixtures, indent(lines))
}

func (t *translator) title() string {
	site := "a page"
	if origin := t.findConstant(func(each *constant) bool { return each.kind == originConstant }); origin != nil {
		if parsed, err := url.Parse(origin.value); err == nil {
			site = parsed.Hostname()
		}
	}
	return cmp.Or(t.Title, "recorded steps on "+site)
}

// renderHelpers returns the helpers that the test uses, and all that it must import.
func (t *translator) renderHelpers() (imports, helpers []string) {
	imports = []string{"test"}
	if t.test.Checks > 0 || slices.ContainsFunc(t.statements, (*statement).asserts) {
		imports = append(imports, "expect")
	}
	for _, name := range slices.Sorted(slices.Values(t.helpers)) {
		content, err := helperFiles.ReadFile("helpers/" + name + ".ts")
		if err != nil {
			panic(err)
		}
		code := string(content)
		if found := helperImport.FindStringSubmatch(code); found != nil {
			code, imports = code[len(found[0]):], append(imports, strings.Split(found[1], ", ")...)
		}
		helpers = append(helpers, strings.TrimSpace(code))
	}
	slices.Sort(imports)
	return slices.Compact(imports), helpers
}

func (s *statement) asserts() bool {
	return slices.ContainsFunc(slices.Concat(s.lines, s.after), func(line string) bool {
		return strings.Contains(line, "expect(")
	})
}

// indent indents lines of code. It keeps no empty line at the start, and never two together.
func indent(lines []string) string {
	var kept []string
	for line := range strings.SplitSeq(strings.Join(lines, "\n"), "\n") {
		if strings.TrimSpace(line) != "" {
			kept = append(kept, "  "+line)
		} else if len(kept) > 0 && kept[len(kept)-1] != "" {
			kept = append(kept, "")
		}
	}
	return strings.Join(kept, "\n")
}
