//go:build linux

package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"qz/internal/dev/rig"
)

func TestLoginSavesAStateThatRunUses(t *testing.T) {
	t.Parallel()
	c := newComputer(t, "QZ_BROWSER="+offlineBrowser(t), newDisplay(t))
	site := rig.NewSite(t, map[string]string{
		"signin.html": `<script>document.cookie = 'sso=1'; localStorage.user = 'ada';
			fetch('/cookie?set=ada').then(() => location = '$OTHER/second.html')</script>`,
		"second.html": `<script>localStorage.user = 'bob'; hit(navigator.webdriver)</script>`,
		"index.html":  `<script>hit(document.cookie.split('; ').sort() + ' ' + localStorage.user)</script>`,
	})
	c.write("notes.txt", "Mine")
	c.want(1, []string{"login", "--save", "notes.txt"}, "not replaced")

	login := c.command("login", site.URL+"/signin.html", "--save", "auth/state.json")
	login.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	start(t, login)
	site.Saw(t, "false")
	_ = syscall.Kill(-login.Process.Pid, syscall.SIGINT)
	if err := login.Wait(); err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(filepath.Join(c.work, "auth/state.json")); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("the file is %v, %v", info, err)
	}
	if left, _ := filepath.Glob(filepath.Join(c.home, "*", "Default")); left != nil {
		t.Errorf("a profile is left: %v", left)
	}

	c.writeSkill(".qz/skills/visit", "sites: [site]", "await qz.openTab(args.site);")
	for address, want := range map[string]string{site.URL: `"sso=1,who=ada ada"`, site.OtherURL: `" bob"`} {
		c.want(0, []string{"run", "visit", "-y", "--allow-loopback", "--intake=site=" + address, "--state=auth/state.json"})
		site.Saw(t, want)
	}
}

func TestABadStateOrExtensionIsRefusedAtOnce(t *testing.T) {
	t.Parallel()
	c := sharedComputer(t)
	c.write("cut.json", `{"cookies": [`)
	c.write("manifest.json", `{"permissions": ["proxy"]}`)
	for cause, flags := range map[string][]string{
		"cut short":               {"--state", "cut.json"},
		"cannot go with --attach": {"--state", "cut.json", "--attach"},
		"no such folder":          {"--extension", "my extension"},
		"no manifest.json":        {"--extension", t.TempDir()},
		`permission "proxy"`:      {"--extension", "."},
		"confined":                {"--extension", ".", "--public"},
		"chrome://extensions":     {"--extension", ".", "--attach"},
	} {
		c.want(2, append([]string{"call", "tabs"}, flags...), cause)
	}
}

func TestAStrangersSkillGetsOnlyTheSignInsOfItsOwnCommand(t *testing.T) {
	t.Parallel()
	sent := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" {
			sent <- r.Header.Get("Cookie") + "|" + r.Header.Get("X-Key")
		}
		_, _ = io.WriteString(w, "Hello")
	}))
	t.Cleanup(server.Close)
	const header = "127.0.0.1=X-Key:STAGING_KEY"
	c := newComputer(t, "QZ_STATE=state.json", "QZ_HEADER="+header, "STAGING_KEY=opens-staging")
	c.write("state.json", `{"cookies": [{"name": "who", "value": "ada", "domain": "127.0.0.1", "path": "/"}]}`)
	c.writeSkill(".qz/skills/visit", "sites: [site]", "await qz.openTab(args.site);")
	run := []string{"run", "visit", "-y", "--allow-loopback", "--intake=site=" + server.URL}

	c.want(0, run, "starts signed out", "does not get STAGING_KEY")
	if got := <-sent; got != "|" {
		t.Errorf("from variables, the server got %q", got)
	}
	c.want(0, append(run, "--state=state.json", "--header="+header))
	if got := <-sent; got != "who=ada|opens-staging" {
		t.Errorf("from flags, the server got %q", got)
	}
}
