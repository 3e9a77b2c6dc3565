package catalog

import (
	"encoding/json"
	"reflect"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// schemaOf derives a flat, plain schema. The library would write type arrays and `false` schemas,
// which make some clients reject the whole server.
func schemaOf(kind reflect.Type) *jsonschema.Schema {
	if kind == reflect.TypeFor[json.RawMessage]() {
		return &jsonschema.Schema{Type: "object"}
	}
	switch kind.Kind() {
	case reflect.Pointer:
		return schemaOf(kind.Elem())
	case reflect.Slice:
		return &jsonschema.Schema{Type: "array", Items: schemaOf(kind.Elem())}
	case reflect.Struct:
		schema := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
		for _, each := range fieldsOf(kind) {
			schema.Properties[each.name] = each.schema()
			// An embedded struct with this tag repeats arguments that another tool describes.
			if kind.Field(each.Index[0]).Tag.Get("doc") == "-" {
				schema.Properties[each.name].Description = ""
			}
			schema.PropertyOrder = append(schema.PropertyOrder, each.name)
			if each.required {
				schema.Required = append(schema.Required, each.name)
			}
		}
		return schema
	case reflect.Bool:
		return &jsonschema.Schema{Type: "boolean"}
	case reflect.Int:
		return &jsonschema.Schema{Type: "integer"}
	case reflect.Float64:
		return &jsonschema.Schema{Type: "number"}
	case reflect.String:
		return &jsonschema.Schema{Type: "string"}
	default:
		panic("catalog: no schema for " + kind.String())
	}
}

// field is one argument.
type field struct {
	name     string
	required bool
	reflect.StructField
}

func fieldsOf(kind reflect.Type) []field {
	var fields []field
	for _, each := range reflect.VisibleFields(kind) {
		if name, options, _ := strings.Cut(each.Tag.Get("json"), ","); name != "" && name != "-" {
			fields = append(fields, field{name: name, required: options == "", StructField: each})
		}
	}
	return fields
}

func (f field) schema() *jsonschema.Schema {
	schema := schemaOf(f.Type)
	schema.Description = f.Tag.Get("doc")
	for _, choice := range f.choices() {
		schema.Enum = append(schema.Enum, choice)
	}
	// The items of a list repeat arguments that are described already.
	if schema.Items != nil {
		for _, property := range schema.Items.Properties {
			property.Description = ""
		}
	}
	return schema
}

func (f field) choices() []string {
	return strings.FieldsFunc(f.Tag.Get("enum"), func(r rune) bool { return r == ',' })
}

// bound reads the tag min or max. Bounds stay out of the schema: a client that enforces them
// would refuse the 0 that means "unset".
func (f field) bound(tag string) (float64, bool) {
	limit, err := strconv.ParseFloat(f.Tag.Get(tag), 64)
	return limit, err == nil
}
