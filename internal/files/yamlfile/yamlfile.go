// Package yamlfile reads the YAML that people write, and names each fault with its file and line.
package yamlfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"qz/internal/files/charset"
)

const largestFile = 64 << 10

// Value is a part of a file. The zero value is an absent one.
type Value struct {
	node      *yaml.Node
	file, key string
	versioned bool
}

// Read parses a file whose `version`, if it has one, is at most `format`. A missing file is an absent value.
func Read(path string, format int) (Value, error) {
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return Value{}, nil
	} else if err == nil && info.Size() > largestFile {
		return Value{}, fmt.Errorf("%s is over %d KiB, too large for a configuration", path, largestFile>>10)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return Value{}, err
	}
	return ParseVersioned(path, data, format)
}

// ParseVersioned is Read for a file's content.
func ParseVersioned(name string, data []byte, format int) (Value, error) {
	root, err := Parse(name, data)
	if err != nil {
		return root, err
	}
	root.versioned = true
	// This comes first, since a newer file may well hold keys that this qz does not know.
	version := root.Get("version")
	if !version.IsSet() {
		return root, nil
	}
	found, err := strconv.Atoi(version.node.Value)
	if err != nil || found < 1 {
		return root, version.Fault("version is a whole number from 1, not %q", version.node.Value)
	} else if found > format {
		return root, fmt.Errorf("%s has format %d and this qz reads up to %d; upgrade qz", name, found, format)
	}
	return root, nil
}

// Parse reads one YAML document.
func Parse(name string, data []byte) (Value, error) {
	data, _, err := charset.Decode(data)
	if err != nil {
		return Value{}, fmt.Errorf("%s: %w", name, err)
	}
	if before, _, found := bytes.Cut(data, []byte(":\u00a0")); found {
		return Value{}, fmt.Errorf("%s:%d: a no-break space follows the colon; use a plain one", name, 1+bytes.Count(before, []byte("\n")))
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	var document, another yaml.Node
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return Value{}, nil
	} else if err != nil {
		if rest, ok := strings.CutPrefix(err.Error(), "yaml: line "); ok {
			return Value{}, fmt.Errorf("%s:%s", name, rest)
		}
		// The library leaves out the number of the first line.
		return Value{}, fmt.Errorf("%s:1: %s", name, strings.TrimPrefix(err.Error(), "yaml: "))
	}
	if err := decoder.Decode(&another); !errors.Is(err, io.EOF) && (err != nil || another.Content[0].Tag != "!!null") {
		return Value{}, fmt.Errorf("%s: it holds a second YAML document; keep one", name)
	}
	return Value{node: document.Content[0], file: name, key: "the file"}, nil
}

func (v Value) child(node *yaml.Node, key string) Value {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	return Value{node: node, file: v.file, key: key}
}

// IsSet is false for an absent value and for null.
func (v Value) IsSet() bool { return v.node != nil && v.node.Tag != "!!null" }

// Place is the value's file and line.
func (v Value) Place() string { return fmt.Sprintf("%s:%d", v.file, v.node.Line) }

// Fault returns an error that starts with the value's place.
func (v Value) Fault(format string, args ...any) error {
	return fmt.Errorf("%s: %w", v.Place(), fmt.Errorf(format, args...))
}

// Get returns what a mapping has under a key.
func (v Value) Get(key string) Value {
	for at := 0; v.IsSet() && v.node.Kind == yaml.MappingNode && at+1 < len(v.node.Content); at += 2 {
		if v.node.Content[at].Value == key {
			return v.child(v.node.Content[at+1], key)
		}
	}
	return Value{}
}

// Fields hands each value of a mapping to its key's reader. An unknown or repeated key is a fault.
func (v Value) Fields(readers map[string]func(Value) error) error {
	if !v.IsSet() {
		return nil
	} else if v.node.Kind != yaml.MappingNode {
		return v.Fault("expected lines like `key: value` for %s", v.key)
	}
	seen := map[string]bool{}
	for at := 0; at+1 < len(v.node.Content); at += 2 {
		name := v.node.Content[at].Value
		key, value := v.child(v.node.Content[at], name), v.child(v.node.Content[at+1], name)
		switch read := readers[name]; {
		case seen[name]:
			return key.Fault("%s is set twice", name)
		case name == "version" && v.versioned:
		case read == nil:
			return key.Fault("unknown setting %q; the settings are %s", name, strings.Join(slices.Sorted(maps.Keys(readers)), ", "))
		case value.IsSet():
			if err := read(value); err != nil {
				return err
			}
		}
		seen[name] = true
	}
	return nil
}

// Text returns a plain value as it was written.
func (v Value) Text() (string, error) {
	if !v.IsSet() {
		return "", nil
	} else if v.node.Kind != yaml.ScalarNode {
		return "", v.Fault("%s takes one plain value", v.key)
	}
	return v.node.Value, nil
}

// Truth reads the usual spellings of yes and no.
func Truth(text string) (truth, known bool) {
	truth, known = map[string]bool{
		"true": true, "yes": true, "on": true, "1": true, "false": false, "no": false, "off": false, "0": false,
	}[strings.ToLower(text)]
	return truth, known
}

// Bool is Truth for a value.
func (v Value) Bool() (bool, error) {
	text, err := v.Text()
	truth, known := Truth(text)
	if err == nil && !known {
		err = v.Fault("%s is true or false, not %q", v.key, text)
	}
	return truth, err
}

// Items returns a list's values. Any other value is a list of one.
func (v Value) Items() []Value {
	if !v.IsSet() {
		return nil
	} else if v.node.Kind != yaml.SequenceNode {
		return []Value{v}
	}
	items := make([]Value, len(v.node.Content))
	for at, node := range v.node.Content {
		items[at] = v.child(node, "an item of "+v.key)
	}
	return items
}

// EachText visits a list's plain values, and gives a visitor's error that value's place.
func (v Value) EachText(visit func(string) error) error {
	for _, item := range v.Items() {
		text, err := item.Text()
		if err != nil {
			return err
		} else if err := visit(text); err != nil {
			return item.Fault("%w", err)
		}
	}
	return nil
}

// JSON returns any value as JSON, with its keys in their order and its numbers as they were written.
func (v Value) JSON() (json.RawMessage, error) {
	budget := largestFile
	return v.toJSON(&budget)
}

// toJSON counts down a budget, since aliases can make a small file stand for an endless value.
func (v Value) toJSON(budget *int) (json.RawMessage, error) {
	if *budget--; *budget < 0 {
		return nil, v.Fault("%s is too large", v.key)
	}
	if v.node.Kind == yaml.ScalarNode {
		if v.node.Tag != "!!str" && json.Valid([]byte(v.node.Value)) {
			return json.RawMessage(v.node.Value), nil
		}
		return json.Marshal(v.node.Value)
	}
	isMapping := v.node.Kind == yaml.MappingNode
	encoded := []byte{map[bool]byte{true: '{', false: '['}[isMapping]}
	for at, node := range v.node.Content {
		part, err := json.Marshal(node.Value)
		if !isMapping || at%2 == 1 {
			part, err = v.child(node, v.key).toJSON(budget)
		}
		if err != nil {
			return nil, err
		} else if at > 0 {
			encoded = append(encoded, map[bool]byte{true: ':', false: ','}[isMapping && at%2 == 1])
		}
		encoded = append(encoded, part...)
	}
	return append(encoded, map[bool]byte{true: '}', false: ']'}[isMapping]), nil
}
