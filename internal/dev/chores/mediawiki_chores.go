//go:build linux

package main

import "errors"

var mediaWiki = application{
	name:   "mediawiki",
	start:  startMediaWiki,
	entry:  "/index.php?title=Special:UserLogin",
	signIn: func(c *client) { c.signIn("/index.php?title=Special:UserLogin", "Username") },
	chores: []chore{{
		name: "write-page",
		do: func(c *client) {
			c.openVisualEditor("Cherries")
			c.steps(`{"role": "textbox", "action": "fill", "value": "Cherries come first.\nBirds know it.\nUse a net."},
				{"role": "button", "name": "Save page…", "action": "click"},
				{"role": "button", "name": "Save page", "exact": true, "action": "click"}`)
		},
		judge: func(s *server, _ string) error {
			return same(s.wikitext("Cherries"), "Cherries come first.\n\nBirds know it.\n\nUse a net.")
		},
	}, {
		name: "italic-words",
		do: func(c *client) {
			c.openVisualEditor("Plums")
			c.steps(`{"role": "textbox", "action": "selectText", "value": "a week"},
				{"role": "button", "name": "Style text", "action": "click"},
				{"text": "Italic", "action": "click"},
				{"role": "button", "name": "Save changes…", "action": "click"},
				{"role": "button", "name": "Save changes", "exact": true, "action": "click"}`)
		},
		judge: func(s *server, _ string) error {
			return same(s.wikitext("Plums"), "Plums ripen in August.\n\nThey keep for ''a week''.\n\nWasps like them.")
		},
	}, {
		name: "move-page",
		do: func(c *client) {
			c.visit("/index.php?title=Special:MovePage/Figs")
			c.steps(`{"role": "combobox", "name": "(Main)", "action": "select", "value": "Help"},
				{"name": "Leave a redirect behind", "action": "uncheck"},
				{"role": "button", "name": "Move page", "action": "click"}`)
		},
		judge: func(s *server, _ string) error {
			return errors.Join(same(s.wikitext("Help:Figs"), "Figs need a warm wall."), same(s.wikitext("Figs"), ""))
		},
	}, {
		name: "protect-page",
		do: func(c *client) {
			c.visit("/index.php?title=Pears")
			c.steps(`{"role": "button", "name": "More", "action": "click"},
				{"role": "link", "name": "Protect", "action": "click"},
				{"role": "combobox", "name": "Allow all users", "position": 1, "action": "select",
					"value": "Allow only administrators"},
				{"role": "combobox", "name": "Reason", "action": "select", "value": "Excessive vandalism"},
				{"role": "button", "name": "Confirm", "action": "click"}`)
		},
		judge: func(s *server, _ string) error {
			log := s.wikiQuery("list=logevents&letype=protect&letitle=Pears")
			return errors.Join(same(pick(log, "query", "logevents", "params", "details", "level"), "sysop\nsysop"),
				same(pick(log, "query", "logevents", "comment"), "Excessive vandalism"))
		},
	}},
}

func (c *client) openVisualEditor(title string) {
	c.visit("/index.php?veaction=edit&title=" + title)
	c.await("button", "Style text")
}
