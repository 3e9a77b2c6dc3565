package setup

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
	"github.com/tailscale/hujson"
)

func clientWith(t *testing.T, name, content string) *Client {
	t.Setenv("HOME", t.TempDir())
	for _, variable := range []string{"XDG_CONFIG_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR"} {
		t.Setenv(variable, "")
	}
	client, err := For(name, `C:\My "tools"\qz`, []string{"mcp"})
	if err == nil && content != "" {
		err = replace(client.File, []byte(content))
	}
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func commandIn(client *Client, content []byte) string {
	content = []byte(strings.TrimPrefix(string(content), "\uFEFF"))
	var read struct {
		Servers map[string]Server `toml:"mcp_servers"`
	}
	if root, err := hujson.Parse(content); err == nil {
		return root.Find("/" + client.member + "/qz/command").Value.(hujson.Literal).String()
	}
	_ = toml.Unmarshal(content, &read)
	return read.Servers["qz"].Command
}

// isInsertion reports whether `after` is `before` with text inserted at one place.
func isInsertion(before, after string) bool {
	at := 0
	for at < len(before) && before[at] == after[at] {
		at++
	}
	return strings.HasSuffix(after, before[at:])
}

func TestOnlyTheServerIsAdded(t *testing.T) {
	for _, each := range []struct{ client, content string }{
		{"claude", ""}, {"codex", ""}, {"cursor", ""}, {"vscode", ""}, {"gemini", ""},
		{"claude", `{"userID":12345678901234567890,"projects":{"/p":{"mcpServers":{"qz":{}}}},"qz":1}`},
		{"cursor", "\uFEFF{\r\n\t\"mcpServers\": {\r\n\t\t\"other\": {\"command\": \"é\"}\r\n\t}\r\n}"},
		{"vscode", "// mine\n{\"servers\": { // none yet\n}, \"inputs\": [],}\n"},
		{"codex", "model = \"m\" # mine\r\n[mcp_servers.other]\r\ncommand = \"x\""},
	} {
		client := clientWith(t, each.client, each.content)
		added, err := client.AddServer()
		content, _ := os.ReadFile(client.File)
		inserted := added && err == nil && isInsertion(each.content, string(content))
		if !inserted || commandIn(client, content) != client.Server.Command {
			t.Errorf("%s: %v\n%s", each.client, err, content)
		}
		onlyCRLF := strings.Count(string(content), "\n") == strings.Count(string(content), "\r\n")
		if strings.Contains(each.content, "\r\n") && !onlyCRLF {
			t.Errorf("%s has mixed line endings: %q", each.client, content)
		}
		if added, err := client.AddServer(); added || err != nil {
			t.Errorf("%s got it twice: %v", each.client, err)
		}
	}
}

func TestAFileThatCannotBeReadIsLeft(t *testing.T) {
	for _, each := range []struct{ client, content, reason string }{
		{"claude", "{\n\"a\": }", "line 2"},
		{"cursor", `{"mcpServers": []}`, "no JSON object"},
		{"gemini", "\xff\xfe{\x00}\x00", "UTF-8"},
		{"codex", "model = \n", "line 1"},
		{"codex", "mcp_servers = {other = {command = 'x'}}\n", "inline"},
	} {
		client := clientWith(t, each.client, each.content)
		_, err := client.AddServer()
		content, _ := os.ReadFile(client.File)
		if err == nil || !strings.Contains(err.Error(), each.reason) || string(content) != each.content {
			t.Errorf("%q: %v", each.content, err)
		}
	}
}

func TestALinkedFileStaysALink(t *testing.T) {
	client, target := clientWith(t, "claude", ""), filepath.Join(t.TempDir(), "dotfile")
	if os.WriteFile(target, []byte("{}"), 0o640) != nil || os.Symlink(target, client.File) != nil {
		t.Fatal("no link")
	}
	_, err := client.AddServer()
	content, _ := os.ReadFile(target)
	info, _ := os.Stat(target)
	if err != nil || !strings.Contains(string(content), `"qz"`) || info.Mode().Perm() != 0o640 {
		t.Errorf("%s, %v", content, err)
	}
}
