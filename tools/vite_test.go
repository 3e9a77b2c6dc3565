package tools

import (
	"testing"

	"qz/internal/config"
	"qz/internal/dev/rig"
)

func TestReactFaultsAreTracedToTheirSource(t *testing.T) {
	t.Parallel()
	project := rig.Vite(t, "react")
	agent := shared.Agent(t, config.Options{Isolated: true})
	agent.Call("tabs", `{"action": "open", "url": %q}`, project.URL).OK()
	agent.Call("expect", `{"text": "Order 2", "timeout": 25}`).OK()
}
