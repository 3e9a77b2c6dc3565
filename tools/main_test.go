package tools

import (
	"fmt"
	"os"
	"testing"

	"qz/internal/browser/engine/contain"
	"qz/internal/config"
	"qz/internal/dev/rig"
	"qz/internal/script"
)

var shared *rig.Rig

func TestMain(m *testing.M) {
	script.ServeIfChild()
	contain.ServeIfLauncher()
	var err error
	if shared, err = rig.New(Catalog()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := m.Run()
	if err := shared.Close(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

// open serves one page and opens it in an empty profile.
func open(t testing.TB, page string) (*rig.Agent, *rig.Site, rig.Reply) {
	t.Helper()
	site := rig.NewSite(t, map[string]string{"index.html": page})
	agent := shared.Agent(t, config.Options{Isolated: true})
	return agent, site, agent.Call("tabs", `{"url": %q}`, site.URL).OK()
}
