package skills

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"qz/internal/fault"
	"qz/internal/files/yamlfile"
	"qz/internal/passwords"
	"qz/internal/table"
	"qz/internal/words"
	"qz/policy"
)

var (
	inputID    = regexp.MustCompile(`^[A-Za-z_][\w-]{0,63}$`)
	inputTypes = []string{"text", "url", "number", "boolean", "list", "object", "password"}
	// typeAliases are other names that a manifest may use for the input types.
	typeAliases = map[string]string{
		"string": "text", "integer": "number", "bool": "boolean", "array": "list", "map": "object",
	}
)

// Input is one of a Skill's parameters.
type Input struct {
	ID       string          `json:"id"`
	Prompt   string          `json:"prompt,omitempty"`
	Type     string          `json:"type"`
	Required bool            `json:"required,omitempty"`
	Default  json.RawMessage `json:"default,omitempty"`
	Example  json.RawMessage `json:"example,omitempty"`
}

func (i Input) String() string {
	kind := i.Type
	if i.Required && i.Default == nil {
		kind = words.Join(", ", kind, "required")
	}
	text := words.Join(": ", fmt.Sprintf("%s (%s)", i.ID, kind), i.Prompt)
	if i.Default != nil {
		return text + "; by default " + words.Clip(sanitize(string(i.Default)), 200)
	} else if i.Example != nil {
		return text + "; for example " + words.Clip(sanitize(string(i.Example)), 200)
	}
	return text
}

func (m *Manifest) input(id string) *Input {
	if at := slices.IndexFunc(m.Intake, func(input Input) bool { return input.ID == id }); at >= 0 {
		return &m.Intake[at]
	}
	return nil
}

func (m *Manifest) parseIntake(list yamlfile.Value) error {
	for _, item := range list.Items() {
		var input Input
		text := func(into *string) func(yamlfile.Value) error {
			return func(value yamlfile.Value) (err error) {
				*into, err = value.Text()
				*into = words.Clip(sanitize(*into), 200)
				return err
			}
		}
		anyValue := func(into *json.RawMessage) func(yamlfile.Value) error {
			return func(value yamlfile.Value) (err error) {
				*into, err = value.JSON()
				return err
			}
		}
		err := item.Fields(readers{
			"id":     text(&input.ID),
			"prompt": text(&input.Prompt),
			"type":   text(&input.Type),
			"required": func(value yamlfile.Value) (err error) {
				input.Required, err = value.Bool()
				return err
			},
			"default": anyValue(&input.Default),
			"example": anyValue(&input.Example),
		})
		input.Type = cmp.Or(typeAliases[input.Type], input.Type, "text")
		switch {
		case err != nil:
			return err
		case !inputID.MatchString(input.ID) || m.input(input.ID) != nil:
			return item.Fault("an input needs an id of its own, of letters, digits, _ and -")
		case !slices.Contains(inputTypes, input.Type):
			return item.Get("type").Fault("type is one of %s, not %q", strings.Join(inputTypes, ", "), input.Type)
		case input.Default != nil:
			if input.Default, err = input.Read(input.Default); err != nil {
				return item.Get("default").Fault("the default %w", err)
			}
		}
		m.Intake = append(m.Intake, input)
	}
	return nil
}

// Read converts a value to the input's type. A string, as given on a command line, is accepted for any type.
func (i Input) Read(given json.RawMessage) (json.RawMessage, error) {
	value := table.Value(given)
	text := strings.TrimSpace(value.String())
	isJSON := func(starts string) bool {
		return text != "" && strings.Contains(starts, text[:1]) && json.Valid([]byte(text))
	}
	truth, isTruth := yamlfile.Truth(text)
	switch {
	case i.Type == "url":
		return readURL(text)
	case i.Type == "number" && isJSON("-0123456789"), i.Type == "list" && isJSON("["), i.Type == "object" && isJSON("{"):
		return json.RawMessage(text), nil
	case i.Type == "boolean" && isTruth:
		return json.Marshal(truth)
	case i.Type == "list" && !strings.ContainsAny(text[:min(len(text), 1)], "[{"):
		items := strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == '\n' })
		for at := range items {
			items[at] = strings.TrimSpace(items[at])
		}
		return json.Marshal(append([]string{}, items...))
	case (i.Type == "text" || i.Type == "password") && (value.IsText() || !isJSON("[{")):
		return json.RawMessage(table.Text(value.String())), nil
	}
	return nil, fmt.Errorf("must be %s", i.expected())
}

// expected describes the input's type for an error message.
func (i Input) expected() string {
	switch i.Type {
	case "number":
		return "a number"
	case "boolean":
		return "true or false"
	case "list":
		return "a JSON list"
	case "object":
		return "a JSON object"
	}
	return "a text"
}

func readURL(text string) (json.RawMessage, error) {
	address, err := policy.CompleteURL(text)
	if _, parseErr := url.Parse(address); err != nil || parseErr != nil {
		return nil, errors.New("must be an http(s) URL")
	}
	return json.RawMessage(table.Text(address)), nil
}

// Missing lists the required inputs that have no value in args and no default.
func (m *Manifest) Missing(args table.Row) []Input {
	return slices.DeleteFunc(slices.Clone(m.Intake), func(input Input) bool {
		return !input.Required || input.Default != nil || valueIn(args, input) != nil
	})
}

// valueIn returns the value of an input in args, or nil. An empty string counts as a value only for a text input.
func valueIn(args table.Row, input Input) table.Value {
	for _, cell := range args {
		if cell.Column == input.ID && (!cell.Value.IsEmpty() || (cell.Value.IsText() && input.Type == "text")) {
			return cell.Value
		}
	}
	return nil
}

// Arguments validates the arguments of a run against the Skill's inputs, and adds the defaults. A Skill that declares
// no inputs accepts any arguments.
func (s *Skill) Arguments(given table.Row) (table.Row, error) {
	if len(s.Intake) == 0 {
		return given, nil
	}
	refuse := func(format string, args ...any) error {
		failure := fault.New(fault.InvalidArguments, "%s Nothing was run.", fmt.Sprintf(format, args...))
		for _, input := range s.Intake {
			failure.Show(input.String())
		}
		return failure
	}
	for _, cell := range given {
		if s.input(cell.Column) == nil {
			return nil, refuse("%s has no parameter %s.", s.Name, words.Quote(cell.Column))
		}
	}
	if missing := s.Missing(given); len(missing) > 0 {
		return nil, refuse("%s needs %s.", s.Name, missing[0].ID)
	}
	args := table.Row{}
	for _, input := range s.Intake {
		value, err := input.Default, error(nil)
		if found := valueIn(given, input); found != nil {
			value, err = input.Read(json.RawMessage(found))
		}
		if err != nil {
			return nil, refuse("%s %v.", input.ID, err)
		} else if value != nil {
			args = append(args, table.Cell{Column: input.ID, Value: table.Value(value)})
		}
	}
	return args, nil
}

// Reach returns where the manifest allows a run to connect. The arguments must have been validated.
func (m *Manifest) Reach(args table.Row) policy.Reach {
	if m.Browser == nil {
		return policy.Reach{Fenced: true}
	}
	reach := policy.Reach{Hosts: m.Browser.Hosts, Public: m.Browser.Public}
	for _, site := range m.Browser.Sites {
		if input := m.input(site); input != nil {
			site = valueIn(args, *input).String()
		}
		if site != "" {
			reach.Sites = append(reach.Sites, passwords.StripURL(site))
		}
	}
	reach.Fenced = !reach.Confined() && (!m.Browser.Lasting || len(m.Browser.Sites) > 0)
	return reach
}

// TakesASite reports whether one of the Skill's sites comes from an argument.
func (m *Manifest) TakesASite() bool {
	return m.Browser != nil && slices.ContainsFunc(m.Browser.Sites, func(site string) bool { return m.input(site) != nil })
}
