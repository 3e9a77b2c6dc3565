package tools

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"qz/internal/dev/rig"
)

func TestAContainedBrowserWorksAndHasOnlyItsProxy(t *testing.T) {
	site := rig.NewSite(t, map[string]string{"index.html": `<a href="/file?name=got.txt">Get</a>
		<input type="file" onchange="files[0].text().then(hit)">`})
	options := confinedTo(site.URL)
	options.Contain, options.Files = true, t.TempDir()
	if err := os.WriteFile(filepath.Join(options.Files, "note.txt"), []byte("noted"), 0o600); err != nil {
		t.Fatal(err)
	}
	before := containedBrowsers()
	agent := shared.Agent(t, options)
	agent.Call("tabs", `{"url": %q, "timeout": 60}`, site.URL).OK("Get")
	agent.Call("locate", `{"type": "file", "action": "upload", "files": ["note.txt"]}`).OK()
	site.Saw(t, `"noted"`)
	download := agent.Call("locate", `{"name": "Get", "action": "click"}`).OK().Match(`downloaded: (\S+)`)
	if content, err := os.ReadFile(download); string(content) != "the file's content" {
		t.Errorf("the download has %q: %v", content, err)
	}
	agent.Call("screenshot", `{}`).OK()
	agent.Call("tabs", `{"url": %q}`, site.OtherURL).Fails("SECURITY_GUARDRAIL_BLOCKED")

	wasThere := func(process string) bool { return slices.Contains(before, process) }
	started := slices.DeleteFunc(containedBrowsers(), wasThere)
	if len(started) != 1 {
		t.Fatalf("the contained browsers are %v", started)
	}
	own, _ := os.Readlink("/proc/self/ns/net")
	if theirs, err := os.Readlink(filepath.Join(started[0], "ns/net")); theirs == own || err != nil {
		t.Errorf("its network is %s: %v", theirs, err)
	}
	userHome, _ := os.UserHomeDir()
	for path, visible := range map[string]bool{options.Files: true, userHome: false, agent.Workspace: false} {
		if _, err := os.Stat(started[0] + "/root" + path); (err == nil) != visible {
			t.Errorf("%s: %v", path, err)
		}
	}
	agent.Leave()
	if !rig.Eventually(func() bool { return !slices.Contains(containedBrowsers(), started[0]) }) {
		t.Error("the browser outlived its session")
	}
}

// containedBrowsers lists the /proc folders of the processes that start a browser inside its sandbox.
func containedBrowsers() []string {
	all, _ := filepath.Glob("/proc/[0-9]*")
	return slices.DeleteFunc(all, func(process string) bool {
		command, _ := os.ReadFile(filepath.Join(process, "cmdline"))
		return !bytes.HasPrefix(command, []byte("/run/qz\x00"))
	})
}
