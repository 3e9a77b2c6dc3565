// Package setup adds qz to an MCP client's own configuration, and gives the client its guide.
package setup

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"unicode/utf8"

	"qz"
	"qz/internal/files/atomicfile"
)

// Names are the clients that can be set up.
var Names = []string{"claude", "codex", "cursor", "vscode", "gemini"}

// Server is how a client starts qz.
type Server struct {
	Type    string   `json:"type,omitempty" toml:"-"`
	Command string   `json:"command" toml:"command"`
	Args    []string `json:"args" toml:"args"`
	// Variables are those that Codex is to pass on. Without them, the browser has no window and no keychain.
	Variables []string `json:"-" toml:"env_vars"`
}

// Client is where one keeps its servers and its Skills, for all of the person's projects.
type Client struct {
	File, Guide string
	Server      Server
	// member is the key under which a JSON file lists servers. It is empty for TOML.
	member string
}

// For returns a client's places, and its entry for a command.
func For(name, command string, args []string) (*Client, error) {
	home, err := os.UserHomeDir()
	settings, _ := os.UserConfigDir()
	client, skills := &Client{member: "mcpServers", Server: Server{Command: command, Args: args}}, filepath.Join(home, "."+name)
	switch name {
	case "claude":
		moved := os.Getenv("CLAUDE_CONFIG_DIR")
		client.File, client.Server.Type, skills = filepath.Join(cmp.Or(moved, home), ".claude.json"), "stdio", cmp.Or(moved, skills)
	case "codex":
		client.File, client.member, skills = filepath.Join(cmp.Or(os.Getenv("CODEX_HOME"), skills), "config.toml"), "", filepath.Join(home, ".agents")
		client.Server.Variables = []string{"DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR", "XDG_DATA_HOME", "DBUS_SESSION_BUS_ADDRESS", "QZ_HOME"}
	case "cursor":
		client.File, client.Server.Type = filepath.Join(skills, "mcp.json"), "stdio"
	case "vscode":
		client.File, client.member, client.Server.Type, skills = filepath.Join(settings, "Code", "User", "mcp.json"), "servers", "stdio", filepath.Join(home, ".copilot")
	case "gemini":
		client.File = filepath.Join(skills, "settings.json")
	default:
		return nil, fmt.Errorf("there is no client %q; the clients are %v", name, Names)
	}
	client.Guide = filepath.Join(skills, "skills", "qz", "SKILL.md")
	return client, err
}

// withServer returns nil for a file that has a server called qz already.
func (c *Client) withServer(content []byte) ([]byte, error) {
	if c.member == "" {
		return addToTOML(content, c.Server)
	}
	return addToJSON(content, c.member, c.Server)
}

// Snippet is the configuration with nothing else in it.
func (c *Client) Snippet() (string, error) {
	content, err := c.withServer(nil)
	return string(content), err
}

// AddServer changes no byte of what the file has. It adds nothing where there is a qz already, whose flags are the person's own.
func (c *Client) AddServer() (added bool, err error) {
	content, err := os.ReadFile(c.File)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	} else if !utf8.Valid(content) || bytes.IndexByte(content, 0) >= 0 {
		return false, fmt.Errorf("%s was left as it is: it is not in UTF-8", c.File)
	}
	body, _ := bytes.CutPrefix(content, []byte("\uFEFF"))
	changed, err := c.withServer(body)
	if err != nil {
		return false, fmt.Errorf("%s was left as it is: %w", c.File, err)
	} else if changed == nil {
		return false, nil
	}
	return true, replace(c.File, append(bytes.Clone(content[:len(content)-len(body)]), changed...))
}

// AddGuide writes this build's SKILL.md.
func (c *Client) AddGuide() error { return replace(c.Guide, []byte(qz.Guide())) }

// replace keeps a file's permissions and, for one that is a link into the person's dotfiles, the link.
func replace(path string, content []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	before, statErr := os.Stat(path)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	} else if err := atomicfile.Write(path, content); err != nil || statErr != nil {
		return err
	}
	return os.Chmod(path, before.Mode().Perm())
}
