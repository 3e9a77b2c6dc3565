//go:build linux

package main

import (
	"errors"
	"strings"
)

var jupyter = application{
	name:   "jupyter",
	start:  startJupyter,
	entry:  "/lab?token=" + password,
	signIn: func(c *client) { c.visit("/lab?token=" + password) },
	skills: jupyterSkills,
	chores: []chore{{
		name: "run-python-cell",
		do: func(c *client) {
			c.openNotebook("python", "restock.ipynb")
			c.steps(`{"role": "textbox", "action": "fill", "value": %q},
				{"role": "button", "name": "Run this cell", "action": "click"}`, python)
			c.call("expect", `{"text": "{'fig': 4}", "timeout": 30}`)
			c.click("button", "Save and create checkpoint")
		},
		judge: func(s *server, _ string) error {
			notebook := s.read("work/restock.ipynb")
			return errors.Join(same(strings.Join(cellSources(notebook), ""), python),
				hasLines(pick(notebook, "cells", "outputs", "text"), "{'fig': 4}"))
		},
	}, {
		name: "add-markdown-cell",
		do: func(c *client) {
			c.openNotebook("markdown", "notes.ipynb")
			c.steps(`{"name": "Cell type", "action": "select", "value": "Markdown"},
				{"role": "textbox", "action": "fill", "value": %q},
				{"role": "button", "name": "Save and create checkpoint", "action": "click"}`, notes)
		},
		judge: func(s *server, _ string) error {
			notebook := s.read("work/notes.ipynb")
			return errors.Join(same(pick(notebook, "cells", "cell_type"), "markdown"),
				same(strings.Join(cellSources(notebook), ""), notes))
		},
	}, {
		name: "move-cell",
		do: func(c *client) {
			c.openNotebook("move", "harvest.ipynb")
			c.steps(`{"role": "textbox", "text": "plums = 31", "action": "click"},
				{"role": "button", "name": "Move this cell up", "action": "click"},
				{"role": "button", "name": "Save and create checkpoint", "action": "click"}`)
		},
		judge: func(s *server, _ string) error {
			return same(strings.Join(cellSources(s.read("work/harvest.ipynb")), "; "), "plums = 31; figs = 12; figs * plums")
		},
	}, {
		name: "read-long-file",
		do: func(c *client) {
			c.visit("/lab/workspaces/read/tree/plots.py")
			c.call("expect", `{"text": "def plot_1(trees)", "timeout": 60}`)
			c.readAll(`{}`)
		},
		judge: func(s *server, answer string) error { return hasLines(answer, s.read("work/plots.py")) },
	}, {
		name: "rename-file",
		do: func(c *client) {
			c.openLauncher("rename")
			c.steps(`{"text": "draft.txt", "action": "rightClick"},
				{"role": "menuitem", "name": "Rename", "action": "click"},
				{"role": "textbox", "action": "fill", "value": "pruning.md", "submit": true}`)
		},
		judge: func(s *server, _ string) error { return s.wasMoved("work/draft.txt", "work/pruning.md") },
	}, {
		name: "drag-file-to-folder",
		do: func(c *client) {
			c.openLauncher("drag")
			c.call("locate", `{"text": "loose.txt", "action": "drag", "to": %q}`, c.handle(`{"text": "archive"}`))
		},
		judge: func(s *server, _ string) error { return s.wasMoved("work/loose.txt", "work/archive/loose.txt") },
	}, {
		name: "upload-file",
		do: func(c *client) {
			c.openLauncher("upload")
			c.call("locate", `{"role": "button", "name": "Upload Files", "action": "upload", "files": ["receipt.txt"]}`)
		},
		judge: func(s *server, _ string) error { return same(s.read("work/receipt.txt"), s.read("agent/receipt.txt")) },
	}, {
		name: "dark-theme",
		do: func(c *client) {
			c.openLauncher("theme")
			c.steps(`{"role": "menuitem", "name": "Settings", "action": "click"},
				{"text": "Theme", "action": "click"},
				{"text": "JupyterLab Dark", "action": "click"}`)
		},
		judge: func(s *server, _ string) error {
			settings := s.read(".jupyter/lab/user-settings/@jupyterlab/apputils-extension/themes.jupyterlab-settings")
			return hasLines(settings, `"theme": "JupyterLab Dark"`)
		},
	}, {
		name: "terminal",
		do: func(c *client) {
			c.openLauncher("terminal")
			c.steps(`{"role": "button", "name": "Terminal", "action": "click"},
				{"name": "Terminal input", "action": "type", "value": %q, "submit": true}`, countingCommand)
			c.call("read", `{}`)
		},
		judge: func(s *server, answer string) error { return hasLines(answer, s.read("counts")) },
	}},
}

// openLauncher opens JupyterLab in a workspace of the chore's own, because the server keeps each workspace's layout.
func (c *client) openLauncher(workspace string) {
	c.visit("/lab/workspaces/" + workspace)
	c.await("button", "Terminal")
}

func (c *client) openNotebook(workspace, file string) {
	c.visit("/lab/workspaces/" + workspace + "/tree/" + file)
	c.await("button", "Python 3 (ipykernel) | Idle")
}
