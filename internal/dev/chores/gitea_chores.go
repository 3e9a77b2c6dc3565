//go:build linux

package main

import (
	"encoding/base64"
	"errors"
	"regexp"
	"strings"
)

var gitea = application{
	name:   "gitea",
	start:  startGitea,
	entry:  "/user/login",
	signIn: func(c *client) { c.signIn("/user/login", "Username or Email Address") },
	skills: giteaSkills,
	chores: []chore{{
		name: "new-repository",
		do: func(c *client) {
			c.visit("/repo/create")
			c.steps(`{"name": "Repository Name", "action": "fill", "value": "cellar"},
				{"name": "Make repository private", "action": "check"},
				{"name": ".gitignore", "action": "select", "value": "[\"Go\", \"Python\"]"},
				{"name": "License", "action": "select", "value": "MIT"},
				{"name": "Create Repository", "action": "click"}`)
		},
		judge: func(s *server, _ string) error {
			const repo = "/repos/" + user + "/cellar"
			ignored := s.giteaSend("GET", repo+"/raw/.gitignore", "")
			templates := regexp.MustCompile(`(?m)^# ---> .*`).FindAllString(ignored, -1)
			return errors.Join(
				same(strings.Join(templates, "\n"), "# ---> Go\n# ---> Python"),
				same(pick(s.giteaSend("GET", repo, ""), "private"), "true"),
				hasLines(s.giteaSend("GET", repo+"/raw/LICENSE", ""), "MIT License"))
		},
	}, {
		name: "read-diff",
		do: func(c *client) {
			c.visit(orchard + "/commits/branch/main")
			c.click("link", "Raise the discount")
			c.call("read", `{}`)
		},
		judge: func(s *server, answer string) error {
			commit := pick(s.orchard("/commits?path=prices.py&limit=1"), "sha")
			newest, _, _ := strings.Cut(commit, "\n")
			return hasChanges(answer, s.orchard("/git/commits/"+newest+".diff"))
		},
	}, {
		name: "read-long-file",
		do: func(c *client) {
			c.visit(orchard + "/src/branch/main/plots.py")
			c.readAll(`{}`)
		},
		judge: func(s *server, answer string) error { return hasLines(answer, s.orchard("/raw/plots.py")) },
	}, {
		name: "commit-python",
		do: func(c *client) {
			c.visit(orchard + "/_new/main/")
			c.steps(`{"name": "Name your file…", "action": "fill", "value": "restock.py"},
				{"name": "Editor content", "action": "fill", "value": %q},
				{"role": "button", "name": "Commit Changes", "action": "click"}`, python)
		},
		judge: func(s *server, _ string) error { return same(s.orchard("/raw/restock.py"), python) },
	}, {
		name: "change-one-line",
		do: func(c *client) {
			c.visit(orchard + "/_edit/main/plots.py")
			c.steps(`{"name": "Editor content", "action": "selectText", "value": "trees * 255"},
				{"action": "paste", "value": "trees * 999"},
				{"role": "button", "name": "Commit Changes", "action": "click"}`)
		},
		judge: func(s *server, _ string) error {
			return same(s.orchard("/raw/plots.py"), strings.Replace(longPython(), "* 255", "* 999", 1))
		},
	}, {
		name: "wiki-page",
		do: func(c *client) {
			c.visit(orchard + "/wiki/?action=_new")
			c.steps(`{"name": "Page title", "action": "fill", "value": "Harvest"},
				{"name": "Page content", "action": "fill", "value": %q},
				{"name": "Save Page", "action": "click"}`, notes)
		},
		judge: func(s *server, _ string) error { return same(s.wikiPage("Harvest"), notes) },
	}, {
		name: "labels-and-milestone",
		do: func(c *client) {
			c.visit(orchard + "/issues/1")
			c.steps(`{"role": "combobox", "text": "Labels", "action": "select", "value": "[\"bug\", \"urgent\"]"},
				{"role": "combobox", "text": "Milestone", "action": "select", "value": "Summer"}`)
		},
		judge: func(s *server, _ string) error {
			issue := s.orchard("/issues/1")
			return errors.Join(same(pick(issue, "labels", "name"), "bug\nurgent"),
				same(pick(issue, "milestone", "title"), "Summer"))
		},
	}, {
		name: "comment-with-file",
		do: func(c *client) {
			c.visit(orchard + "/issues/2")
			c.steps(`{"name": "Leave a comment", "action": "fill", "value": "Ordered.\n\n    2 crates"},
				{"name": "Drop files or click here to upload.", "action": "upload", "files": ["receipt.txt"]},
				{"role": "button", "name": "Comment", "action": "click"}`)
		},
		judge: func(s *server, _ string) error {
			comments := s.orchard("/issues/2/comments")
			return errors.Join(same(withoutReturns(pick(comments, "body")), "Ordered.\n\n    2 crates"),
				same(pick(comments, "assets", "name"), "receipt.txt"))
		},
	}, {
		name: "new-milestone",
		do: func(c *client) {
			c.visit(orchard + "/milestones/new")
			c.steps(`{"name": "Title", "action": "fill", "value": "Autumn"},
				{"name": "Due Date", "action": "fill", "value": "2031-10-09"},
				{"name": "Create Milestone", "action": "click"}`)
		},
		judge: func(s *server, _ string) error {
			return hasLines(pick(s.orchard("/milestones/Autumn"), "due_on"), "2031-10-09")
		},
	}, {
		name: "list-issues",
		do: func(c *client) {
			c.visit(orchard + "/issues")
			c.call("extract", `{}`)
		},
		judge: func(s *server, answer string) error { return hasEach(answer, pick(s.orchard("/issues"), "title")) },
	}, {
		name: "close-two-issues",
		do: func(c *client) {
			c.visit(orchard + "/issues")
			c.steps(`{"role": "checkbox", "name": "Fence needs paint", "action": "check"},
				{"role": "checkbox", "name": "Pump leaks at night", "action": "check"},
				{"role": "button", "name": "Close", "action": "click"}`)
		},
		judge: func(s *server, _ string) error {
			closed := pick(s.orchard("/issues?state=closed"), "title")
			return same(sortedLines(closed), "Fence needs paint\nPump leaks at night")
		},
	}},
}

// orchard reads from the API of the repository that the chores work in.
func (s *server) orchard(path string) string { return s.giteaSend("GET", "/repos"+orchard+path, "") }

func (s *server) wikiPage(title string) string {
	content, _ := base64.StdEncoding.DecodeString(pick(s.orchard("/wiki/page/"+title), "content_base64"))
	return withoutReturns(string(content))
}
