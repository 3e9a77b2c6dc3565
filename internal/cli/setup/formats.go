package setup

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/tailscale/hujson"
)

var inlineServers = regexp.MustCompile(`(?m)^\s*mcp_servers\s*=`)

// withLineEndingsOf converts text to the line endings that content uses.
func withLineEndingsOf(content []byte, text string) []byte {
	if bytes.Contains(content, []byte("\r\n")) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return []byte(text)
}

// addToJSON adds the server under a top-level member. It inserts text, and does not encode the file again, so that
// comments, order and layout stay. It returns nil if there is a server called qz already.
func addToJSON(content []byte, member string, server Server) ([]byte, error) {
	if len(bytes.TrimSpace(content)) == 0 {
		content = []byte("{}\n")
	}
	root, err := hujson.Parse(content)
	if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	into, name, value, indent := root.Find("/"+member), "qz", any(server), "\n    "
	if into == nil {
		into, name, value, indent = &root, member, map[string]Server{"qz": server}, "\n  "
	}
	object, isObject := into.Value.(*hujson.Object)
	if !isObject {
		return nil, fmt.Errorf("it, or its %q, is no JSON object", member)
	}
	if into.Find("/qz") != nil && into != &root {
		return nil, nil
	}
	encoded, err := json.MarshalIndent(value, indent[1:], "  ")
	entry := fmt.Sprintf("%s%q: %s", indent, name, encoded)
	if len(object.Members) > 0 {
		entry += ","
	} else {
		entry += strings.TrimSuffix(indent, "  ")
	}
	at := into.StartOffset + len("{")
	return slices.Concat(content[:at], withLineEndingsOf(content, entry), content[at:]), err
}

// addToTOML appends a table for the server, and checks that the result is valid TOML.
// It returns nil if there is a server called qz already.
func addToTOML(content []byte, server Server) ([]byte, error) {
	known, err := toml.Decode(string(content), new(map[string]any))
	if err != nil || known.IsDefined("mcp_servers", "qz") {
		return nil, err
	}
	table, err := toml.Marshal(server)
	if err != nil {
		return nil, err
	}
	gap := ""
	if bytes.HasSuffix(content, []byte("\n")) {
		gap = "\n"
	} else if len(content) > 0 {
		gap = "\n\n"
	}
	changed := slices.Concat(content, withLineEndingsOf(content, gap+"[mcp_servers.qz]\n"+string(table)))
	// TOML forbids adding to an inline table, but this parser does not report it.
	if _, err := toml.Decode(string(changed), new(map[string]any)); err != nil || inlineServers.Match(content) {
		return nil, errors.New("its mcp_servers is written inline; add what --print shows by hand")
	}
	return changed, nil
}
