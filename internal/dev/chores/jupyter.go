//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"strings"
)

func startJupyter(s *server) {
	s.write("work/harvest.ipynb", notebookWith("figs = 12", "plums = 31", "figs * plums"))
	s.write("work/restock.ipynb", notebookWith("pass"))
	s.write("work/notes.ipynb", notebookWith(""))
	s.write("work/plots.py", longPython())
	s.write("work/draft.txt", "Prune in March.\n")
	s.write("work/loose.txt", "File me.\n")
	s.write("work/archive/old.txt", "Last year.\n")
	s.start(s.useConda("jupyter-lab"), "--allow-root", "--no-browser", "--ip=127.0.0.1", fmt.Sprint("--port=", s.port),
		"--ServerApp.root_dir="+s.path("work"), "--IdentityProvider.token="+password, "--LabApp.news_url=",
		"--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate", "--LabApp.extension_manager=readonly")
	s.awaitPage("/api")
}

// cellSources returns the text of each cell. JupyterLab saves it as a list of lines.
func cellSources(notebook string) (sources []string) {
	var saved struct{ Cells []struct{ Source []string } }
	_ = json.Unmarshal([]byte(notebook), &saved)
	for _, cell := range saved.Cells {
		sources = append(sources, strings.Join(cell.Source, ""))
	}
	return sources
}

func notebookWith(sources ...string) string {
	var cells []string
	for at, source := range sources {
		cells = append(cells, fmt.Sprintf(`{"id": "cell%d", "cell_type": "code", "metadata": {}, "execution_count": null,
			"outputs": [], "source": [%q]}`, at, source))
	}
	return fmt.Sprintf(`{"nbformat": 4, "nbformat_minor": 5, "cells": [%s],
		"metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3"}}}`, strings.Join(cells, ","))
}
