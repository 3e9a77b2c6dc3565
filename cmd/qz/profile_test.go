//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"qz/internal/dev/rig"
)

// signInSite sets the cookies in each ?set= parameter, and shows those that it got. /frame?src= embeds another page.
type signInSite struct {
	// url and otherURL are two sites.
	url, otherURL string
	signIns       atomic.Int32
}

func newSignInSite(t *testing.T) *signInSite {
	site := &signInSite{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		w.Header().Set("Cache-Control", "no-store")
		if cookies := r.URL.Query()["set"]; cookies != nil {
			w.Header()["Set-Cookie"] = cookies
			site.signIns.Add(1)
		}
		if r.URL.Path == "/frame" {
			fmt.Fprintf(w, "<iframe src=%q></iframe>", r.URL.Query().Get("src"))
			return
		}
		sent := strings.Split(r.Header.Get("Cookie"), "; ")
		slices.Sort(sent)
		fmt.Fprintf(w, "<p>Sent (%s)<p>Script (<script>document.write(document.cookie)</script>)", strings.Join(sent, " "))
	}))
	t.Cleanup(server.Close)
	site.url, site.otherURL = strings.Replace(server.URL, "127.0.0.1", "localhost", 1), server.URL
	return site
}

func (s *signInSite) setting(cookies ...string) string {
	return s.url + "/?" + url.Values{"set": cookies}.Encode()
}

func (s *signInSite) framed(address string) string {
	return s.otherURL + "/frame?src=" + url.QueryEscape(address)
}

func TestCookiesWithNoExpiryLast(t *testing.T) {
	t.Parallel()
	c, site := newComputer(t), newSignInSite(t)
	agent := c.connect()
	open := func(address string) rig.Reply {
		t.Helper()
		return agent.call("tabs", `{"url": %q}`, address).OK()
	}
	// An earlier release made this profile.
	preferences := filepath.Join(c.profileFolder(), "Default", "Preferences")
	write(t, preferences, `{"session": {"restore_on_startup": 5}, "intl": {"selected_languages": "fr,de"}}`)
	open(site.setting("sso=1; HttpOnly; SameSite=Strict", "plain=1", "deep=1; Path=/deep", "old=1"))
	agent.call("tabs", `{"action": "close"}`).OK()
	open(site.framed(site.setting("chip=1; Secure; SameSite=None; Partitioned; HttpOnly")))
	open(site.setting("old=; Max-Age=0")).Has("Sent (old=1 plain=1 sso=1)")
	if got := site.signIns.Load(); got != 3 {
		t.Errorf("%d pages set cookies, want 3: the closed tab must not come back", got)
	}
	c.want(0, []string{"doctor"}, "ok   profile", "open in the daemon's browser")

	end := func(victim string) {
		family := c.family()
		kill(t, family[slices.IndexFunc(family, func(p process) bool { return strings.Contains(p.command, victim) })])
	}
	endings := []struct {
		name string
		end  func()
	}{
		{"stop", func() { c.want(0, []string{"stop"}) }},
		{"daemon", func() { end("qz daemon") }},
		{"driver", func() { end("run-driver") }},
		{"browser", func() {
			// Nothing tells when a save has been made, but the store is a file, and a cookie's name is not encrypted.
			if !rig.Eventually(func() bool { return strings.Contains(c.read(c.cookieStore()), "before-browser") }) {
				t.Fatal("the cookie was not saved")
			}
			end("remote-debugging-pipe")
		}},
	}
	signOut := "none"
	for _, ending := range endings {
		signIn := "before-" + ending.name
		open(site.setting(signOut+"=; Max-Age=0", signIn+"=1; HttpOnly"))
		signIns, family := site.signIns.Load(), c.family()
		ending.end()
		awaitEnd(t, slices.DeleteFunc(family, func(p process) bool { return !strings.Contains(p.command, "-data-dir") }))
		agent = c.connect()
		open(site.url).Has("Sent ("+signIn+"=1 plain=1 sso=1)", "Script (plain=1)")
		if site.signIns.Load() != signIns {
			t.Errorf("%s: a tab of the last run was loaded again", ending.name)
		}
		signOut = signIn
	}
	if !strings.Contains(c.read(preferences), "fr,de") {
		t.Error("another setting was lost")
	}
	open(site.url + "/deep").Has("deep=1")
	open(site.framed(site.url)).Has("Sent (chip=1)")
}

// With a damaged file, qz makes the setting as it always does on macOS and Windows.
func TestCookiesLastWhereTheSettingCannotBeWritten(t *testing.T) {
	t.Parallel()
	c, site := newComputer(t, "DISPLAY=:none"), newSignInSite(t)
	write(t, filepath.Join(c.profileFolder(), "Default", "Preferences"), "{damaged")
	c.want(0, []string{"login", "--browser", "true"}, "Continue where you left off")
	agent := c.connect()
	agent.call("tabs", `{"url": %q}`, site.setting("sso=1")).OK()
	agent.call("tabs", `{"action": "close"}`).OK()
	c.want(0, []string{"stop"})
	c.connect().call("tabs", `{"url": %q}`, site.url).OK("Sent (sso=1)")
}

func (c *computer) profileFolder() string { return filepath.Join(c.home, "profile") }

func (c *computer) cookieStore() string {
	return filepath.Join(c.profileFolder(), "Default", "Cookies")
}

// markingBrowser returns a program that is no browser, and that leaves the file `mark` if it is started.
func markingBrowser(t *testing.T, comment string) (program, mark string) {
	program, mark = filepath.Join(t.TempDir(), "browser"), filepath.Join(t.TempDir(), "started")
	write(t, program, fmt.Sprintf("#!/bin/sh\n# %s\ncase \"$*\" in */profile\\ *) : > %q;; esac\n", comment, mark))
	return program, mark
}

func TestAnUnusableProfileIsNamedBeforeALaunch(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	folder := filepath.Join(home, ".local", "qz", "profile")
	cache, _ := os.UserCacheDir()
	c := newComputer(t, "HOME="+home, "XDG_CACHE_HOME="+cache, "DISPLAY=:none")
	c.home = filepath.Dir(folder)
	refused := func(comment string, causes ...string) {
		t.Helper()
		program, mark := markingBrowser(t, comment)
		c.connect("--browser", program).call("tabs", `{"url": "about:blank"}`).Fails("BROWSER_UNAVAILABLE", causes...)
		c.want(1, []string{"login", "--browser", program}, causes...)
		c.want(1, []string{"doctor", "--browser", program}, append(causes, "FAIL profile")...)
		if _, err := os.Stat(mark); err == nil {
			t.Errorf("%q: the browser was started", causes)
		}
	}
	refused("exec /snap/bin/chromium", "is a snap", "Set QZ_HOME")

	write(t, folder, "a file")
	refused("", "cannot be written", "not a directory")

	lock := filepath.Join(folder, "SingletonLock")
	relock := func(owner string) {
		if err := errors.Join(os.RemoveAll(folder), os.Mkdir(folder, 0o700), os.Symlink(owner, lock)); err != nil {
			t.Fatal(err)
		}
	}
	relock("old-container-41")
	refused("", `another host name, "old-container"`, "delete "+lock)

	// A lock of this host is stale if its process is not the browser, though it runs.
	host, _ := os.Hostname()
	relock(fmt.Sprintf("%s-%d", host, os.Getpid()))
	c.want(0, []string{"call", "tabs", `{"url": "about:blank"}`})
}

func TestACallOpensNoTabInAnotherBrowser(t *testing.T) {
	t.Parallel()
	c := newComputer(t)
	program, mark := markingBrowser(t, "")
	other := exec.CommandContext(context.Background(), offlineBrowser(t), "--headless", "--no-sandbox",
		"--remote-debugging-port=0", "--user-data-dir="+c.profileFolder(), c.site.URL)
	start(t, other)
	if !rig.Eventually(func() bool {
		_, err := os.Stat(filepath.Join(c.profileFolder(), "DevToolsActivePort"))
		return err == nil
	}) {
		t.Fatal("the browser did not start")
	}
	c.connect("--browser", program).call("tabs", `{"url": "about:blank"}`).
		Fails("BROWSER_UNAVAILABLE", fmt.Sprintf("another browser (process %d)", other.Process.Pid))
	if _, err := os.Stat(mark); err == nil {
		t.Error("a second browser was started, which opens a tab in the first")
	}
}

func TestLoginSaysWhatItCannotKeep(t *testing.T) {
	t.Parallel()
	crashing := filepath.Join(t.TempDir(), "browser")
	write(t, crashing, "#!/bin/sh\nkill -KILL $$\n")
	newComputer(t, "DISPLAY=:none").
		want(1, []string{"login", "--browser", crashing}, "in every new tab", "may be lost", "`qz panel`")
}
