package browser_test

import (
	"os"
	"path/filepath"
	"testing"

	"qz/internal/config"
	"qz/internal/dev/rig"
)

func TestATabThatKeepsNavigatingCloses(t *testing.T) {
	t.Parallel()
	// Each hop goes to the other site, and so to another process.
	site := rig.NewSite(t, map[string]string{
		"index.html": "<p>Stays</p>",
		"hop.html":   `<script>location = (origin === "$SITE" ? "$OTHER" : "$SITE") + "/hop.html"</script>`,
	})
	agent := newRig(t).Agent(t, config.Options{Isolated: true})
	agent.Call("tabs", `{"url": %q}`, site.URL).OK()
	stays := latestTab(t, agent)
	for range 6 {
		agent.Call("tabs", `{"url": "about:blank"}`).OK()
		tab := latestTab(t, agent)
		must(t, tab.Send(t.Context(), "Page.navigate", map[string]any{"url": site.URL + "/hop.html"}, nil))
		must(t, tab.Close(t.Context()))
	}
	var listed struct{ TargetInfos []struct{ Type, URL string } }
	must(t, stays.Send(t.Context(), "Target.getTargets", nil, &listed))
	for _, target := range listed.TargetInfos {
		if target.Type == "page" && target.URL != site.URL+"/" {
			t.Errorf("the browser still has a tab at %s", target.URL)
		}
	}
}

func TestALaunchErrorNamesTheProgram(t *testing.T) {
	t.Parallel()
	shared := newRig(t)
	broken := filepath.Join(t.TempDir(), "broken-browser")
	must(t, os.WriteFile(broken, []byte("#!/bin/sh\nexit 3\n"), 0o700))
	for _, isolated := range []bool{false, true} {
		agent := shared.Agent(t, config.Options{Isolated: isolated, Browser: broken})
		agent.Call("tabs", `{"url": "about:blank"}`).
			Fails("BROWSER_UNAVAILABLE", "broken-browser did not start").Lacks("the document is gone")
	}
}
