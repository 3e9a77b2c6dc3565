//go:build linux

package main

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

var giteaSkills = []skill{{
	name: "new-issue",
	turns: turns("title body label",
		"Gate squeaks | Oil the hinge. | chore", "Crème & co <b> | It's \"off\". | bug",
		"Where is the key? | Ask Sam. | question", "Frost tonight | Cover the figs. | urgent"),
	do: func(c *client, v values) {
		c.visit(orchard)
		c.click("link", fmt.Sprint("Issues ", len(giteaIssues)))
		c.click("link", "New Issue")
		c.steps(`{"name": "Title", "action": "fill", "value": %q},
			{"name": "Leave a comment", "action": "fill", "value": %q},
			{"role": "combobox", "text": "Labels", "action": "select", "value": %q},
			{"role": "button", "name": "Create Issue", "action": "click"}`, v["title"], v["body"], v["label"])
		c.await("heading", v["title"])
	},
	judge: func(s *server, v values) error {
		issue := s.issue(v["title"])
		return errors.Join(same(pick(issue, "body"), v["body"]), same(pick(issue, "labels", "name"), v["label"]))
	},
}, {
	name: "close-issue",
	turns: turns("issue reason",
		"Ladder is broken | It is mended.", "Plums ripen early | All are picked.",
		"Count the fig trees | There are twelve.", "Hire two pickers | They start on Monday."),
	do: func(c *client, v values) {
		// The wrong issue is opened first.
		c.visit(orchard + "/issues")
		c.click("link", "Plums ripen early")
		c.call("locate", `{"role": "link", "pattern": "^Issues \\d+$", "action": "click"}`)
		c.click("link", v["issue"])
		c.call("locate", `{"name": "Leave a comment", "action": "fill", "value": %q}`, v["reason"])
		c.click("button", "Close with Comment")
		c.await("button", "Reopen")
	},
	judge: func(s *server, v values) error {
		issue := s.issue(v["issue"])
		return errors.Join(same(pick(issue, "state"), "closed"),
			same(pick(s.orchard("/issues/"+pick(issue, "number")+"/comments"), "body"), v["reason"]))
	},
}, {
	name:  "new-repository",
	turns: turns("name licence", "cellar | MIT", "barn | ISC", "press-house | Zlib", "hive | Unlicense"),
	do: func(c *client, v values) {
		// The first try is given up half way.
		c.visit("/repo/create")
		c.call("locate", `{"name": "Description", "action": "fill", "value": "Not this one"}`)
		c.visit("/repo/create")
		c.call("dialog", `{"action": "accept"}`)
		c.steps(`{"name": "Repository Name", "action": "fill", "value": %q},
			{"name": "Make repository private", "action": "check"},
			{"name": "License", "action": "select", "value": %q},
			{"name": "Create Repository", "action": "click"}`, v["name"], v["licence"])
		c.await("link", "LICENSE")
	},
	judge: func(s *server, v values) error {
		repo := "/repos/" + user + "/" + v["name"]
		licence := s.giteaSend("GET", "/licenses/"+v["licence"], "")
		lines := strings.Split(strings.TrimSpace(pick(licence, "body")), "\n")
		return errors.Join(same(pick(s.giteaSend("GET", repo, ""), "private"), "true"),
			same(pick(s.giteaSend("GET", repo, ""), "description"), ""),
			hasLines(s.giteaSend("GET", repo+"/raw/LICENSE", ""), lines[len(lines)-1]))
	},
}, {
	name: "new-file",
	turns: turns("file code",
		"figs.py | print('figs')", "plums.py | if ripe:\n    pick([1, 2])", "notes.md | # Notes", "a b.txt | café"),
	do: func(c *client, v values) {
		c.visit(orchard)
		c.call("locate", `{"text": "Add File", "action": "click"}`)
		c.call("locate", `{"text": "New File", "action": "click"}`)
		c.steps(`{"name": "Name your file…", "action": "fill", "value": %q},
			{"name": "Editor content", "action": "fill", "value": %q},
			{"role": "button", "name": "Commit Changes", "action": "click"}`, v["file"], v["code"])
		c.await("link", "Raw")
	},
	judge: func(s *server, v values) error { return same(s.orchard("/raw/"+url.PathEscape(v["file"])), v["code"]) },
}}

// issue returns the issue that has a title, or "".
func (s *server) issue(title string) string {
	all := s.orchard("/issues?state=all&limit=50")
	at := slices.Index(strings.Split(pick(all, "title"), "\n"), title)
	if at < 0 {
		return ""
	}
	return s.orchard("/issues/" + strings.Split(pick(all, "number"), "\n")[at])
}
