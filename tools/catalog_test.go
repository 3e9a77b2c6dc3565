package tools

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"qz"
)

var update = flag.Bool("update", false, "rewrite docs/tools.md from the catalog")

func TestSchemasAreFlatAndPlain(t *testing.T) {
	traps := regexp.MustCompile(`"(oneOf|anyOf|allOf|\$ref|additionalProperties)"|"type":\[|:true|:\{\}`)
	for _, spec := range Catalog().Specs() {
		schema, err := json.Marshal(spec.Schema)
		if trap := traps.Find(schema); err != nil || trap != nil {
			t.Errorf("%s has %s (%v): %s", spec.Name, trap, err, schema)
		}
		if spec.Title == "" || spec.Doc == "" || !strings.Contains(qz.Guide(), "`"+spec.Name) {
			t.Errorf("%s lacks a title, a description or a place in SKILL.md", spec.Name)
		}
	}
}

func TestReferenceIsCurrent(t *testing.T) {
	var reference strings.Builder
	reference.WriteString("# Tools\n\nMade from the catalog by `go test ./tools -run Reference -update`. [behaviour.md](behaviour.md) has the rules that all tools share.\n")
	for _, spec := range Catalog().Specs() {
		fmt.Fprintf(&reference, "\n## %s\n\n%s\n\n| argument | type | |\n|---|---|---|\n", spec.Name, spec.Doc)
		for _, name := range spec.Schema.PropertyOrder {
			property := spec.Schema.Properties[name]
			kind := property.Type
			if property.Enum != nil {
				kind = strings.ReplaceAll(strings.Trim(fmt.Sprint(property.Enum), "[]"), " ", ", ")
			}
			if slices.Contains(spec.Schema.Required, name) {
				kind += " (required)"
			}
			fmt.Fprintf(&reference, "| `%s` | %s | %s |\n", name, kind, property.Description)
		}
	}
	const path = "../docs/tools.md"
	if *update {
		if err := os.WriteFile(path, []byte(reference.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if kept, err := os.ReadFile(path); string(kept) != reference.String() {
		t.Errorf("%s is out of date (%v); run: go test ./tools -run Reference -update", path, err)
	}
}
