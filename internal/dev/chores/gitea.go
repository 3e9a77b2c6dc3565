//go:build linux

package main

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os"
	"syscall"
)

const (
	orchard = "/" + user + "/orchard"
	nobody  = 65534
)

var giteaIssues = []string{
	"Ladder is broken", "Order more crates", "Plums ripen early", "Fence needs paint", "Count the fig trees",
	"Pump leaks at night", "Hire two pickers",
}

func startGitea(s *server) {
	program := s.useConda("gitea")
	gitea := func(line ...string) []string {
		return append([]string{program, "--config", s.path("app.ini")}, line...)
	}
	s.write("app.ini", s.seed("gitea.ini"))
	// Gitea refuses to run as root.
	if os.Geteuid() == 0 {
		s.run("chown", "-R", fmt.Sprint(nobody), s.folder)
		s.owner = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	s.run(gitea("migrate")...)
	s.run(gitea("admin", "user", "create", "--admin", "--username", user, "--password", password,
		"--email", user+"@example.com", "--must-change-password=false")...)
	s.start(gitea("web")...)
	s.awaitPage("/api/healthz")
	s.authorization = "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
	token := s.giteaSend("POST", "/users/"+user+"/tokens", `{"name": "judge", "scopes": ["all"]}`)
	s.authorization = "token " + pick(token, "sha1")
	seedGitea(s)
}

func seedGitea(s *server) {
	const repo = "/repos" + orchard
	encoded := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	s.giteaSend("POST", "/user/repos", `{"name": "orchard", "auto_init": true, "default_branch": "main"}`)
	s.giteaSend("POST", repo+"/contents/plots.py", `{"message": "Add plots", "content": %q}`, encoded(longPython()))
	s.giteaSend("POST", repo+"/contents/todo.txt", `{"message": "Add a list", "content": %q}`, encoded("Prune\n"))
	added := s.giteaSend("POST", repo+"/contents/prices.py", `{"message": "Add prices", "content": %q}`,
		encoded(pricesBefore))
	s.giteaSend("PUT", repo+"/contents/prices.py", `{"message": "Raise the discount", "content": %q, "sha": %q}`,
		encoded(pricesAfter), pick(added, "content", "sha"))
	for _, label := range []string{"bug", "chore", "question", "urgent"} {
		s.giteaSend("POST", repo+"/labels", `{"name": %q, "color": "#207de5"}`, label)
	}
	for _, milestone := range []string{"Spring", "Summer"} {
		s.giteaSend("POST", repo+"/milestones", `{"title": %q}`, milestone)
	}
	for _, title := range giteaIssues {
		s.giteaSend("POST", repo+"/issues", `{"title": %q, "body": "- [ ] Ask Sam\n- [ ] Buy parts"}`, title)
	}
	s.giteaSend("POST", repo+"/wiki/new", `{"title": "Home", "content_base64": %q}`, encoded("Welcome.\n"))
}

// giteaSend calls Gitea's API. body is a Sprintf format that gives JSON.
func (s *server) giteaSend(method, path, body string, values ...any) string {
	if s.err != nil {
		return ""
	}
	status, answer, err := s.request(method, "/api/v1"+path, fmt.Sprintf(body, values...))
	if s.err = err; err == nil && status >= http.StatusBadRequest && (method != "GET" || status != http.StatusNotFound) {
		s.err = fmt.Errorf("%s %s: %d %s", method, path, status, answer)
	}
	return answer
}
