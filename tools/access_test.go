package tools

import (
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"

	"qz/internal/config"
	"qz/internal/dev/rig"
	"qz/policy"
)

var anyOrigin = &websocket.AcceptOptions{InsecureSkipVerify: true}

// recorder is a server that keeps the path and the headers of each request.
type recorder struct {
	// port is its port on loopback. shop and other are names of it that look public.
	port        int
	shop, other string

	mu       sync.Mutex
	requests []*http.Request
}

func record(t *testing.T, start func(*httptest.Server), answer http.HandlerFunc) *recorder {
	r := &recorder{}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.mu.Lock()
		r.requests = append(r.requests, request.Clone(t.Context()))
		r.mu.Unlock()
		w.Header().Set("Content-Type", "text/html")
		w.Header().Set("Access-Control-Allow-Origin", "*")
		if to := request.URL.Query().Get("to"); to != "" {
			http.Redirect(w, request, to, http.StatusTemporaryRedirect)
		} else if request.URL.Path != "/socket" {
			answer(w, request)
		} else if socket, err := websocket.Accept(w, request, anyOrigin); err == nil {
			_ = socket.Close(websocket.StatusNormalClosure, "")
		}
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	r.port = server.Listener.Addr().(*net.TCPAddr).Port
	r.shop, r.other = fmt.Sprintf("shop%d.test", r.port), fmt.Sprintf("else%d.test", r.port)
	start(server)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return r
}

// take returns the requests since it was last called.
func (r *recorder) take() (requests []*http.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	requests, r.requests = r.requests, nil
	return slices.DeleteFunc(requests, func(each *http.Request) bool { return each.URL.Path == "/favicon.ico" })
}

const socketScript = `new Promise(done => Object.assign(new WebSocket(%q),
	{onopen: () => done("opened"), onerror: () => done("failed")}))`

func evaluateIn(agent *rig.Agent, format string, values ...any) rig.Reply {
	return agent.Call("evaluate", `{"code": %q}`, fmt.Sprintf(format, values...))
}

func TestCertificates(t *testing.T) {
	t.Parallel()
	server := record(t, (*httptest.Server).StartTLS, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/closing" {
			w.Header().Set("Connection", "close")
		}
		_, _ = io.WriteString(w, `<p>Secure page <a href="/closing" target="_blank">Popup</a>`)
		other := strings.Replace(r.Host, "localhost:", "else", 1) + ".test"
		fmt.Fprintf(w, `<a href="https://%s">Away</a> <a href="https://%[1]s/new" target="_blank">Beside</a>`, other)
	})
	local := fmt.Sprintf("localhost:%d", server.port)

	plain := shared.Agent(t, config.Options{Isolated: true})
	plain.Call("tabs", `{"url": "https://%s"}`, local).OK("Secure page", "accepted the untrusted certificate of "+local)
	evaluateIn(plain, socketScript, "wss://"+local+"/socket").OK("opened")
	evaluateIn(plain, `fetch("https://127.0.0.1:%d").then(r => r.status)`, server.port).OK("200")
	server.take()
	evaluateIn(plain, `fetch("https://%s").catch(e => e.name)`, server.shop).OK("TypeError")
	plain.Call("locate", `{"name": "Beside", "action": "click"}`).OK("did not load", "--trust-cert "+server.other)
	plain.Call("locate", `{"name": "Away", "action": "click"}`).Fails("NAVIGATION_FAILED", "--trust-cert "+server.other)
	plain.Call("tabs", `{"action": "goto", "url": "https://%s/?to=https://%s/"}`, local, server.shop).
		Fails("NAVIGATION_FAILED", "ERR_CERT_AUTHORITY_INVALID", "--trust-cert "+server.shop).Lacks("running")
	if got := server.take(); len(got) != 1 || got[0].Host != local {
		t.Fatalf("the server got %v", got)
	}

	// Sessions of the lasting profile share its connections.
	for _, isolated := range []bool{true, false} {
		access := policy.Access{TrustedHosts: []string{server.shop}}
		trusting := shared.Agent(t, config.Options{Isolated: isolated, Access: access, Confirm: "never"})
		trusting.Call("tabs", `{"url": "https://%s/closing"}`, server.shop).OK("Secure page", "--trust-cert")
		evaluateIn(trusting, socketScript, "wss://"+server.shop+"/socket").OK("opened")
		evaluateIn(trusting, socketScript, "wss://"+server.other+"/socket").OK("failed")
		trusting.Call("locate", `{"name": "Popup", "action": "click"}`).OK("new tab", "Secure page")
		trusting.Call("tabs", `{"url": "https://%s"}`, server.shop).OK("Secure page")
		server.take()
		trusting.Call("tabs", `{"url": "https://www.%s"}`, server.shop).Fails("NAVIGATION_FAILED", "--trust-cert www.")
		another := shared.Agent(t, config.Options{Isolated: isolated})
		another.Call("tabs", `{"url": "https://%s/closing"}`, server.shop).Fails("NAVIGATION_FAILED", "--trust-cert")
		trusting.Leave()
		another.Call("tabs", `{"url": "https://%s"}`, server.shop).Fails("NAVIGATION_FAILED", "--trust-cert")
		if got := server.take(); len(got) > 0 {
			t.Fatalf("the server got %v", got[0])
		}
	}
}

func TestCredentialsGoToTheirHostAlone(t *testing.T) {
	t.Parallel()
	t.Run("lasting", func(t *testing.T) { testCredentials(t, false) })
	t.Run("isolated", func(t *testing.T) { testCredentials(t, true) })
}

func testCredentials(t *testing.T, isolated bool) {
	const login, token = "tester:dummy-pass-77", "dummy-token-88"
	encoded := base64.StdEncoding.EncodeToString([]byte(login))
	server := record(t, (*httptest.Server).Start, func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.Host, "shop") && r.Header.Get("Authorization") != "Basic "+encoded {
			w.Header().Set("WWW-Authenticate", `Basic realm="Staging"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		switch r.URL.Path {
		case "/app.js.map":
			_, _ = io.WriteString(w, `{"version": 3, "sources": ["app.ts"], "mappings": "AAIA"}`)
			return
		case "/app.js":
			w.Header().Set("Content-Type", "text/javascript")
			_, _ = io.WriteString(w, "throw new Error('planted')\n//# sourceMappingURL=/?to=/app.js.map")
			return
		}
		http.SetCookie(w, &http.Cookie{Name: "seen", Value: "yes"})
		_, password, _ := r.BasicAuth()
		fmt.Fprintf(w, `<p>Welcome %s %s %s <a href="/popup" target="_blank">Popup</a>`,
			r.Header.Get("Authorization"), password, r.Header.Get("X-Token"))
	})
	shop, other := "http://"+server.shop, "http://"+server.other
	with := func(login string) config.Options {
		return config.Options{Isolated: isolated, Confirm: "never", Access: policy.Access{Credentials: []policy.Credential{
			{Host: server.shop, Name: "LOGIN", Value: login},
			{Host: server.shop, Header: "X-Token", Name: "TOKEN", Value: "Bearer " + token},
		}}}
	}

	agent := shared.Agent(t, with(login))
	agent.Call("tabs", `{"url": %q}`, shop).
		OK("Welcome Basic <secret>LOGIN</secret> <secret>LOGIN</secret> <secret>TOKEN</secret>")
	agent.Call("logs", `{"request": 1}`).OK("x-token").Lacks(encoded, token, "dummy")
	evaluateIn(agent, `import("/app.js").catch(reportError)`).OK()
	agent.Call("logs", `{"kind": "console"}`).OK("app.ts:5")
	evaluateIn(agent, `Promise.all(["%s/a", "/?to=%[1]s/b", "http://www.%s/c", "/?to=/d"].map(
		url => fetch(url, {method: "POST", body: "1"}).then(r => r.status)))`, other, server.shop).OK("[200,200,200,200]")
	agent.Call("tabs", `{"action": "goto", "url": "%s/?to=%s/e"}`, shop, other).OK("Welcome").Lacks("secret")
	evaluateIn(agent, `fetch("%s/f").then(r => r.status)`, shop).OK("200")
	agent.Call("tabs", `{"action": "goto", "url": "%s/?to=%s/g"}`, other, shop).OK("<secret>TOKEN")
	agent.Call("locate", `{"name": "Popup", "action": "click"}`).OK("<secret>TOKEN")
	requests := server.take()
	for _, each := range requests {
		got := each.Header.Get("Authorization") + "|" + each.Header.Get("X-Token")
		want := "|"
		if each.Host == server.shop {
			want = "Basic " + encoded + "|Bearer " + token
		}
		if got != want {
			t.Errorf("%s %s%s had %q", each.Method, each.Host, each.URL, got)
		}
	}
	if last := requests[len(requests)-1]; last.Header.Get("Cookie") != "seen=yes" || last.Referer() == "" {
		t.Errorf("a request lost some of its own headers: %v", last.Header)
	}
	agent.Call("locate", `{"tab": "t0", "name": "Name", "action": "fill", "secret": "LOGIN"}`).
		Fails("INVALID_ARGUMENTS", "no secret")

	// These share the first session's browser.
	shared.Agent(t, config.Options{Isolated: isolated}).Call("tabs", `{"url": %q}`, shop).
		Fails("NAVIGATION_FAILED", "--http-auth "+server.shop+"=VARIABLE").Lacks("running")
	if got := server.take(); len(got) != 1 || got[0].Header.Get("Authorization")+got[0].Header.Get("X-Token") != "" {
		t.Errorf("another session sent %v", got)
	}
	mistaken := shared.Agent(t, with("tester:wrong-one"))
	mistaken.Call("tabs", `{"url": %q}`, shop).Fails("NAVIGATION_FAILED", "refused the user and password in LOGIN")
	if got := server.take(); len(got) != 1 {
		t.Errorf("a wrong password was sent %d times", len(got))
	}
	mistaken.Call("tabs", `{"url": %q}`, other).OK()
	evaluateIn(mistaken, `fetch(%q).then(r => r.status)`, shop).OK("401")
}

func TestReloadSkipsTheCache(t *testing.T) {
	t.Parallel()
	var build atomic.Int64
	server := record(t, (*httptest.Server).Start, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "max-age=3600")
		if r.URL.Path == "/" {
			_, _ = io.WriteString(w, `<body><script src="/main.js"></script><button onclick="import('/lazy.js')">More</button>`)
			return
		}
		w.Header().Set("Content-Type", "text/javascript")
		fmt.Fprintf(w, `document.body.append("%s of build %d ")`, r.URL.Path, build.Load())
	})
	agent := shared.Agent(t, config.Options{Isolated: true})
	home := fmt.Sprintf("http://localhost:%d", server.port)
	agent.Call("tabs", `{"url": %q}`, home).OK("/main.js of build 0")
	agent.Call("locate", `{"name": "More", "action": "click"}`).OK("/lazy.js of build 0")
	build.Store(1)
	agent.Call("tabs", `{"action": "reload"}`).OK("/main.js of build 1")
	agent.Call("locate", `{"name": "More", "action": "click"}`).OK("/lazy.js of build 1")

	// A mock goes before a script that the browser has kept, and is not kept itself.
	agent.Call("mock", `{"url": "/main.js", "body": "document.body.append('made up')"}`).OK()
	agent.Call("tabs", `{"action": "goto", "url": "%s/?again"}`, home).OK("made up")
	agent.Call("mock", `{"action": "clear"}`).OK()
	agent.Call("tabs", `{"action": "goto", "url": %q}`, home).OK("/main.js of build 1")
}
