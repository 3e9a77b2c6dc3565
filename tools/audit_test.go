package tools

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"qz/internal/config"
)

func TestASpeedAuditSaysWhichSizesTheCacheHid(t *testing.T) {
	t.Parallel()
	edited := time.Now()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/bundle.js" {
			_, _ = w.Write([]byte(`<h1>Shop</h1><script src="/bundle.js"></script>`))
			return
		}
		w.Header().Set("Cache-Control", "no-cache")
		http.ServeContent(w, r, "bundle.js", edited, strings.NewReader("//"+strings.Repeat("x", 600_000)))
	}))
	t.Cleanup(server.Close)
	agent := shared.Agent(t, config.Options{Isolated: true})
	agent.Call("tabs", `{"url": %q}`, server.URL).OK()
	agent.Call("tabs", `{"action": "goto", "url": "%s/second"}`, server.URL).OK()
	agent.Call("audit", `{"kind": "speed"}`).OK("Sizes leave out 1 request that the cache probably answered")
	agent.Call("tabs", `{"action": "reload"}`).OK()
	agent.Call("audit", `{"kind": "speed"}`).OK("/bundle.js · 600 kB").Lacks("Sizes leave out")
}
