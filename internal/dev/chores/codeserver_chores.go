//go:build linux

package main

import "errors"

var codeServer = application{
	name:   "code-server",
	start:  startCodeServer,
	entry:  "/",
	signIn: func(*client) {},
	skills: codeServerSkills,
	chores: []chore{{
		name: "commit",
		do: func(c *client) {
			c.openWorkbench()
			c.click("tab", "Source Control")
			c.await("treeitem", "prices.py, Modified")
			c.steps(`{"role": "treeitem", "name": "prices.py, Modified", "action": "hover"},
				{"role": "button", "name": "Stage Changes", "row": "prices.py", "action": "click"},
				{"role": "textbox", "name": "Message", "action": "fill", "value": "Raise the discount"},
				{"role": "button", "name": "Commit Changes", "action": "click"}`)
		},
		judge: func(s *server, _ string) error {
			return same(s.run("git", "-C", "work", "log", "-1", "--format=%s", "--name-only"),
				"Raise the discount\n\nprices.py")
		},
	}, {
		name: "save-python",
		do: func(c *client) {
			c.openWorkbench()
			c.steps(`{"role": "treeitem", "name": "restock.py", "action": "click"},
				{"role": "textbox", "name": "restock.py", "action": "fill", "value": %q},
				{"action": "press", "value": "ControlOrMeta+s"}`, python)
		},
		judge: func(s *server, _ string) error { return same(s.read("work/restock.py"), python) },
	}, {
		name: "read-long-file",
		do: func(c *client) {
			c.openWorkbench()
			c.click("treeitem", "plots.py")
			c.await("textbox", "plots.py")
			c.readAll(`{"target": %q}`, c.handle(`{"role": "textbox", "name": "plots.py"}`))
		},
		judge: func(s *server, answer string) error { return hasLines(answer, s.read("work/plots.py")) },
	}, {
		name: "rename-file",
		do: func(c *client) {
			c.openWorkbench()
			c.steps(`{"role": "treeitem", "name": "draft.txt", "action": "rightClick"},
				{"role": "menuitem", "name": "Rename...", "action": "click"},
				{"role": "textbox", "name": "Type file name", "action": "fill", "value": "pruning.md", "submit": true}`)
		},
		judge: func(s *server, _ string) error { return s.wasMoved("work/draft.txt", "work/pruning.md") },
	}, {
		name: "replace-in-files",
		do: func(c *client) {
			c.openWorkbench()
			c.steps(`{"role": "tab", "name": "Search", "action": "click"},
				{"role": "button", "name": "Toggle Replace", "action": "expand"},
				{"role": "textbox", "name": "Search: Type", "action": "fill", "value": "Quince", "submit": true},
				{"role": "textbox", "name": "Replace: Type", "action": "fill", "value": "Médlar"},
				{"role": "button", "name": "Replace All (", "action": "click"},
				{"role": "button", "name": "Replace", "exact": true, "action": "click"}`)
		},
		judge: func(s *server, _ string) error {
			return same(s.read("work/signs.txt"), "Médlar for sale\nFresh Médlar\n")
		},
	}, {
		name: "terminal",
		do: func(c *client) {
			c.openWorkbench()
			c.call("locate", "{\"action\": \"press\", \"value\": \"Control+`\"}")
			c.await("textbox", "Terminal 1")
			c.call("locate", `{"role": "textbox", "name": "Terminal 1", "action": "type", "value": %q, "submit": true}`,
				countingCommand)
			c.call("expect", `{"text": "crate 3:", "timeout": 20}`)
			c.call("read", `{}`)
		},
		judge: func(s *server, answer string) error { return hasLines(answer, s.read("counts")) },
	}, {
		name: "settings",
		do: func(c *client) {
			c.openWorkbench()
			c.steps(`{"role": "button", "name": "Manage", "action": "click"},
				{"role": "menuitem", "name": "Settings", "action": "click"},
				{"name": "editor.fontSize", "action": "fill", "value": "16"},
				{"name": "files.autoSave", "action": "select", "value": "onFocusChange"}`)
		},
		judge: func(s *server, _ string) error {
			settings := s.read(".local/share/code-server/User/settings.json")
			return errors.Join(same(pick(settings, "editor.fontSize"), "16"),
				same(pick(settings, "files.autoSave"), "onFocusChange"))
		},
	}},
}

// openWorkbench shows the files, whichever view the chore before left open.
func (c *client) openWorkbench() {
	c.visit("/")
	c.call("locate", `{"role": "tab", "name": "Explorer", "action": "expand", "timeout": 60}`)
	c.await("treeitem", "signs.txt")
}
