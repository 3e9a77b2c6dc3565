//go:build linux

package main

import (
	"errors"
	"strings"
)

var jupyterSkills = []skill{{
	name: "run-notebook",
	turns: turns("notebook code result",
		"north | print(1200 + 34) | 1234", "south | print('fig' * 3) | figfigfig",
		"east | for n in [40]:\n    print(n * 101) | 4040", "west | print('é'.upper() * 4) | ÉÉÉÉ"),
	prepare: func(s *server) {
		for _, name := range []string{"north", "south", "east", "west"} {
			s.write("work/"+name+".ipynb", notebookWith("pass"))
		}
	},
	do: func(c *client, v values) {
		c.openNotebook(v["notebook"], v["notebook"]+".ipynb")
		c.steps(`{"role": "textbox", "action": "fill", "value": %q},
			{"role": "button", "name": "Run this cell", "action": "click"}`, v["code"])
		c.call("expect", `{"text": %q, "timeout": 30}`, v["result"])
		c.click("button", "Save and create checkpoint")
	},
	judge: func(s *server, v values) error {
		notebook := s.read("work/" + v["notebook"] + ".ipynb")
		return errors.Join(same(strings.Join(cellSources(notebook), ""), v["code"]),
			hasLines(pick(notebook, "cells", "outputs", "text"), v["result"]))
	},
}, {
	name:  "rename-in-lab",
	turns: turns("old new", "one.txt | first.md", "two.txt | second.md", "three.txt | third one.md", "four.txt | vier.md"),
	prepare: func(s *server) {
		for _, name := range []string{"one", "two", "three", "four"} {
			s.write("work/"+name+".txt", "Prune.\n")
		}
	},
	do: func(c *client, v values) {
		c.openLauncher("files")
		c.steps(`{"text": %q, "action": "rightClick"},
			{"role": "menuitem", "name": "Rename", "action": "click"},
			{"role": "textbox", "action": "fill", "value": %q, "submit": true}`, v["old"], v["new"])
		c.call("expect", `{"text": %q}`, v["new"])
	},
	judge: func(s *server, v values) error { return s.wasMoved("work/"+v["old"], "work/"+v["new"]) },
}}

var codeServerSkills = []skill{{
	name: "write-file",
	turns: turns("file code",
		"apples.py | print('apples')", "pears.py | if ripe:\n    pick([1, 2])", "notes.md | # Notes", "menu.txt | café"),
	do: func(c *client, v values) {
		c.openWorkbench()
		c.call("locate", `{"role": "treeitem", "name": "signs.txt", "action": "hover"}`)
		c.click("button", "New File...")
		c.call("locate", `{"role": "textbox", "name": "Type file name", "action": "fill", "value": %q, "submit": true}`,
			v["file"])
		c.await("textbox", v["file"])
		c.steps(`{"role": "textbox", "name": %q, "action": "fill", "value": %q},
			{"action": "press", "value": "ControlOrMeta+s"}`, v["file"], v["code"])
	},
	judge: func(s *server, v values) error { return same(s.read("work/"+v["file"]), v["code"]) },
}}
