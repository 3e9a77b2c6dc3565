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

// inLineEndingsOf has new text end its lines as a file does.
func inLineEndingsOf(content []byte, text string) []byte {
	if bytes.Contains(content, []byte("\r\n")) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return []byte(text)
}

// addToJSON inserts text, so that comments, order and layout stay.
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
	} else if into.Find("/qz") != nil && into != &root {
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
	return slices.Concat(content[:at], inLineEndingsOf(content, entry), content[at:]), err
}

// addToTOML appends a table, and makes sure that the whole still reads.
func addToTOML(content []byte, server Server) ([]byte, error) {
	known, err := toml.Decode(string(content), new(map[string]any))
	if err != nil || known.IsDefined("mcp_servers", "qz") {
		return nil, err
	}
	table, err := toml.Marshal(server)
	if err != nil {
		return nil, err
	}
	gap := map[bool]string{true: "\n"}[len(content) > 0] + map[bool]string{true: "\n"}[len(content) > 0 && !bytes.HasSuffix(content, []byte("\n"))]
	changed := slices.Concat(content, inLineEndingsOf(content, gap+"[mcp_servers.qz]\n"+string(table)))
	// An inline table cannot be added to, though this reader lets it pass.
	if _, err := toml.Decode(string(changed), new(map[string]any)); err != nil || inlineServers.Match(content) {
		return nil, errors.New("its mcp_servers is written inline; add what --print shows by hand")
	}
	return changed, nil
}
