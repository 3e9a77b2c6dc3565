// Package toolinput checks the input of a page's tool against the tool's JSON Schema.
//
// The page wrote the schema. The validator would follow a reference that leads back to itself until the process dies,
// so it only gets a copy of limited size in which every reference has been written out.
package toolinput

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

const (
	mostSchemaBytes = 256 << 10
	mostSubschemas  = 5000
	draft7          = "http://json-schema.org/draft-07/schema#"
)

// The keywords that hold subschemas: for the value itself or for its parts, and by name or not.
var (
	forSelf      = strings.Fields("allOf anyOf oneOf not if then else")
	forSelfNamed = strings.Fields("dependentSchemas dependencies")
	forParts     = strings.Fields(`items prefixItems additionalItems contains additionalProperties propertyNames
		unevaluatedItems unevaluatedProperties`)
	forPartsNamed = strings.Fields("properties patternProperties")
)

// plainKeywords are the others that check something.
var plainKeywords = strings.Fields(`type enum const multipleOf minimum maximum exclusiveMinimum exclusiveMaximum
	minLength maxLength pattern minItems maxItems uniqueItems minContains maxContains minProperties maxProperties
	required dependentRequired`)

// Mismatch says where the input breaks the schema. It quotes both.
type Mismatch struct{ Text string }

func (m Mismatch) Error() string { return m.Text }

// Check returns a Mismatch for bad input, and another error for a schema that cannot be used. `unchecked` names the
// keywords that it had to leave out.
func Check(schema string, input map[string]any) (unchecked []string, err error) {
	if schema == "" {
		return nil, nil
	}
	if len(schema) > mostSchemaBytes {
		return nil, fmt.Errorf("it is larger than %d KiB", mostSchemaBytes>>10)
	}
	var x expansion
	if err := json.Unmarshal([]byte(schema), &x.root); err != nil {
		return nil, err
	}
	expanded := x.expand(x.root, depthOf(input))
	if x.err != nil {
		return nil, x.err
	}
	var parsed jsonschema.Schema
	encoded, _ := json.Marshal(expanded) // It was decoded from JSON.
	if err := json.Unmarshal(encoded, &parsed); err != nil {
		return nil, err
	}
	if version, _ := lookUp(x.root, "#/$schema").(string); strings.Contains(version, "draft-0") {
		parsed.Schema = draft7
	}
	resolved, err := parsed.Resolve(nil)
	if err != nil {
		return nil, err
	}
	if err := resolved.Validate(input); err != nil {
		return nil, Mismatch{shorten(err.Error())}
	}
	slices.Sort(x.unchecked)
	return slices.Compact(x.unchecked), nil
}

// shorten keeps the last of the places that the validator names, which is the most exact.
func shorten(message string) string {
	const step = "validating "
	for strings.HasPrefix(message, step) {
		_, rest, _ := strings.Cut(message, ": ")
		if !strings.HasPrefix(rest, step) {
			break
		}
		message = rest
	}
	return strings.NewReplacer(step+"root: ", "", step+"/properties/", "", "/properties/", ".", "/allOf/0", "").
		Replace(message)
}

func depthOf(value any) (depth int) {
	switch parts := value.(type) {
	case map[string]any:
		for _, part := range parts {
			depth = max(depth, 1+depthOf(part))
		}
	case []any:
		for _, part := range parts {
			depth = max(depth, 1+depthOf(part))
		}
	}
	return depth
}

type expansion struct {
	root      any
	count     int
	unchecked []string
	err       error
}

// expand copies a schema, or a list of them, for a value that is `depth` levels deep.
func (x *expansion) expand(schema any, depth int) any {
	if x.count++; x.count > mostSubschemas {
		x.err = errors.New("it refers to itself without end, or is too complex")
	}
	switch typed := schema.(type) {
	case []any:
		copied := make([]any, len(typed))
		for at, each := range typed {
			copied[at] = x.expand(each, depth)
		}
		return copied
	case map[string]any:
		if depth < 0 || x.err != nil {
			return true
		}
		return x.expandKeywords(typed, depth)
	}
	return schema
}

func (x *expansion) expandKeywords(schema map[string]any, depth int) map[string]any {
	copied := map[string]any{}
	for keyword, value := range schema {
		switch {
		case !canCheck(keyword, value):
			x.unchecked = append(x.unchecked, keyword)
		case slices.Contains(forSelf, keyword):
			copied[keyword] = x.expand(value, depth)
		case slices.Contains(forParts, keyword):
			copied[keyword] = x.expand(value, depth-1)
		case slices.Contains(forSelfNamed, keyword):
			copied[keyword] = x.expandNamed(value, depth)
		case slices.Contains(forPartsNamed, keyword):
			copied[keyword] = x.expandNamed(value, depth-1)
		case slices.Contains(plainKeywords, keyword):
			copied[keyword] = value
		}
	}
	if reference, isOne := schema["$ref"].(string); isOne {
		target := lookUp(x.root, reference)
		if target == nil {
			x.err = fmt.Errorf("its $ref %q is not a part of the schema itself", reference)
		}
		others, _ := copied["allOf"].([]any)
		copied["allOf"] = append([]any{x.expand(target, depth)}, others...)
	}
	return copied
}

func (x *expansion) expandNamed(schemas any, depth int) any {
	named, isObject := schemas.(map[string]any)
	if !isObject {
		return schemas
	}
	copied := map[string]any{}
	for name, schema := range named {
		copied[name] = x.expand(schema, depth)
	}
	return copied
}

// canCheck is false where the validator would be wrong, or would refuse the whole schema.
func canCheck(keyword string, value any) bool {
	switch keyword {
	case "pattern":
		// Go's expressions have no lookahead.
		_, err := regexp.Compile(fmt.Sprint(value))
		return err == nil
	case "multipleOf":
		// In binary, 0.07 is no multiple of 0.01.
		step, _ := value.(float64)
		return step == math.Trunc(step)
	case "required", "exclusiveMinimum", "exclusiveMaximum":
		// Old drafts have these as switches.
		_, isSwitch := value.(bool)
		return !isSwitch
	}
	return keyword != "$dynamicRef"
}

// lookUp returns nil unless the reference is a JSON pointer to a part of the root.
func lookUp(root any, reference string) any {
	pointer, err := url.PathUnescape(reference)
	steps := strings.Split(pointer, "/")
	if err != nil || steps[0] != "#" {
		return nil
	}
	found := root
	for _, step := range steps[1:] {
		list, _ := found.([]any)
		if at, err := strconv.Atoi(step); err == nil && at >= 0 && at < len(list) {
			found = list[at]
			continue
		}
		members, _ := found.(map[string]any)
		found = members[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
	}
	return found
}
