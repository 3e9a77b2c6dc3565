package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"
)

const (
	fileFormat   = 1
	maxFileBytes = 64 << 10
)

// readFile reads config.yaml, whose keys are the names of flags. A missing file sets nothing.
func readFile(path string, flags *pflag.FlagSet) (map[string]setting, error) {
	root, err := parseFile(path)
	if root == nil || err != nil {
		return nil, err
	}
	if err := checkFormat(path, root); err != nil {
		return nil, err
	}
	settings := map[string]setting{}
	for at := 0; at+1 < len(root.Content); at += 2 {
		key, value := root.Content[at], root.Content[at+1]
		source := fmt.Sprintf("%s:%d", path, key.Line)
		_, repeated := settings[key.Value]
		switch {
		case key.Value == "version":
		case flags.Lookup(key.Value) == nil:
			return nil, fmt.Errorf("%s: unknown setting %q; the settings are %s", source, key.Value, namesOf(flags))
		case repeated:
			return nil, fmt.Errorf("%s: %s is set twice", source, key.Value)
		case value.Kind != yaml.ScalarNode:
			return nil, fmt.Errorf("%s: %s takes one plain value", source, key.Value)
		case value.Tag != "!!null":
			settings[key.Value] = setting{value: value.Value, source: source}
		}
	}
	return settings, nil
}

func parseFile(path string) (*yaml.Node, error) {
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err == nil && info.Size() > maxFileBytes {
		return nil, fmt.Errorf("%s is over %d KiB, too large for a configuration", path, maxFileBytes>>10)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if before, _, found := bytes.Cut(data, []byte(":\u00a0")); found {
		return nil, fmt.Errorf("%s:%d: a no-break space follows the colon; use a plain one", path, 1+bytes.Count(before, []byte("\n")))
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	var document, another yaml.Node
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if err := decoder.Decode(&another); !errors.Is(err, io.EOF) && (err != nil || another.Content[0].Tag != "!!null") {
		return nil, fmt.Errorf("%s: it holds a second YAML document; keep one", path)
	}
	root := document.Content[0]
	if root.Tag == "!!null" {
		return nil, nil
	}
	if root.Kind != yaml.MappingNode {
		return nil, fmt.Errorf("%s:%d: expected lines like `headless: true`", path, root.Line)
	}
	return root, nil
}

// checkFormat comes first, since a newer file may well hold settings that this qz does not know.
func checkFormat(path string, root *yaml.Node) error {
	for at := 0; at+1 < len(root.Content); at += 2 {
		if key, value := root.Content[at], root.Content[at+1]; key.Value == "version" {
			format, err := strconv.Atoi(value.Value)
			if err != nil || format < 1 {
				return fmt.Errorf("%s:%d: version is a whole number from 1, not %q", path, key.Line, value.Value)
			}
			if format > fileFormat {
				return fmt.Errorf("%s has format %d and this qz reads up to %d; upgrade qz", path, format, fileFormat)
			}
		}
	}
	return nil
}

func namesOf(flags *pflag.FlagSet) string {
	var names []string
	flags.VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	return strings.Join(names, ", ")
}
