package toolinput

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestCheck(t *testing.T) {
	const tree = `{"$ref": "#/$defs/node", "$defs": {"node": {"properties":
		{"size": {"type": "integer"}, "children": {"items": {"$ref": "#/$defs/node"}}}}}}`
	// Each level refers to the next twice, which doubles the work.
	var levels []string
	for level := range 60 {
		levels = append(levels, fmt.Sprintf(`{"allOf": [{"$ref": "#/l/%[1]d"}, {"$ref": "#/l/%[1]d"}]}`, level+1))
	}
	doubling := `{"$ref": "#/l/0", "l": [` + strings.Join(levels, ",") + `, {}]}`

	for _, each := range []struct{ name, schema, input, want string }{
		{"no schema", ``, `{"a": 1}`, "fits []"},
		{"a wrong type", `{"properties": {"a": {"type": "string"}}}`, `{"a": 1}`, "mismatch: a: type"},
		{"an unknown name", `{"additionalProperties": false}`, `{"a": 1}`, `["a"]`},
		{"a property named like a keyword", `{"properties": {"title": {"enum": ["x"]}}}`, `{"title": "y"}`, "mismatch"},
		{"a recursive schema", tree, `{"children": [{"children": [{"size": 1}]}]}`, "fits []"},
		{"deep in a recursive schema", tree, `{"children": [{"children": [{"size": "1"}]}]}`, "mismatch"},
		{"an old draft's tuple", `{"$schema": "http://json-schema.org/draft-04/schema#",
			"properties": {"at": {"items": [{"type": "number"}]}}}`, `{"at": ["x"]}`, "mismatch"},
		{"a lookahead", `{"properties": {"a": {"pattern": "^(?!x)"}}}`, `{"a": "x"}`, "fits [pattern]"},
		{"cents", `{"properties": {"a": {"multipleOf": 0.01}}}`, `{"a": 0.07}`, "fits [multipleOf]"},
		{"a remote reference", `{"$ref": "https://schemas.invalid/a.json"}`, `{}`, "unusable: its $ref"},
		{"a reference to itself", `{"anyOf": [{"$ref": "#"}]}`, `{}`, "unusable: it refers to itself"},
		{"doubling references", doubling, `{}`, "unusable: it refers to itself without end, or is too complex"},
		{"no schema at all", `{"properties": 5}`, `{}`, "unusable"},
		{"a huge schema", strings.Repeat(" ", mostSchemaBytes) + "{}", `{}`, "unusable: it is larger"},
	} {
		var input map[string]any
		if err := json.Unmarshal([]byte(each.input), &input); err != nil {
			t.Fatal(err)
		}
		unchecked, err := Check(each.schema, input)
		got := fmt.Sprint("fits ", unchecked)
		if _, isMismatch := errors.AsType[Mismatch](err); isMismatch {
			got = "mismatch: " + err.Error()
		} else if err != nil {
			got = "unusable: " + err.Error()
		}
		if !strings.Contains(got, each.want) {
			t.Errorf("%s: got %s, want %s", each.name, got, each.want)
		}
	}
}
