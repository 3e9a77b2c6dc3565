// Package rig has what the tests share: a loopback site that records what pages did, the tools on a real browser,
// and a scripted model.
package rig

import (
	"cmp"
	_ "embed"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

//go:embed prelude.html
var prelude string

// Site serves files, and these routes. Every route waits for ?ms= and answers with ?status=.
//
//	POST /hit        records its body, or else its query: pages call hit(value) to say what really happened
//	/drop            records "dropped", and closes the connection without an answer
//	/api             answers {}
//	/events          is a stream of one event
//	/feed[?tick=]    is a stream of events that never ends
//	/socket[?tick=]  is a WebSocket that answers as serveSocket says
//	/basic           asks for a password with HTTP authentication
//	/redirect?to=    redirects
//	/file?name=      is a download
//	/cookie[?set=]   shows, or sets, a cookie
type Site struct {
	URL string
	// OtherURL is the same server as another site, whose frames run in another process.
	OtherURL string
	// Shop and Else are two more host names of the server. A rig resolves them and their subdomains to addresses that
	// look public. Only the subdomain "private" gets a private address.
	Shop, Else string

	files map[string]string
	mu    sync.Mutex
	hits  []string
}

// NewSite serves files by name until the test ends. "/" is index.html.
func NewSite(t testing.TB, files map[string]string) *Site {
	server := httptest.NewUnstartedServer(nil)
	port := server.Listener.Addr().(*net.TCPAddr).Port
	site := &Site{
		URL:      fmt.Sprintf("http://127.0.0.1:%d", port),
		OtherURL: fmt.Sprintf("http://localhost:%d", port),
		Shop:     fmt.Sprintf("shop%d.test", port),
		Else:     fmt.Sprintf("else%d.test", port),
		files:    files,
	}
	server.Config.Handler = site
	server.Start()
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return site
}

// Expand replaces $SITE, $OTHER, $SHOP and $ELSE.
func (s *Site) Expand(text string) string {
	return strings.NewReplacer("$SITE", s.URL, "$OTHER", s.OtherURL, "$SHOP", s.Shop, "$ELSE", s.Else).Replace(text)
}

func (s *Site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	query := r.URL.Query()
	delay, _ := strconv.Atoi(query.Get("ms"))
	if !pause(r.Context(), delay) {
		return
	}
	status, err := strconv.Atoi(query.Get("status"))
	if err != nil {
		status = http.StatusOK
	}
	name := strings.TrimPrefix(r.URL.Path, "/")
	if name == "" {
		name = "index.html"
	}
	content, exists := s.files[name]
	switch name {
	case "hit":
		if r.Header.Get("Content-Type") == "application/x-www-form-urlencoded" {
			body = []byte(strconv.Quote(string(body)))
		}
		s.record(cmp.Or(string(body), strconv.Quote(r.URL.RawQuery)))
	case "drop":
		s.record(`"dropped"`)
		panic(http.ErrAbortHandler)
	case "api":
		name, content = "api.json", "{}"
	case "events":
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, "data: streamed\n\n")
		return
	case "feed":
		serveEndlessEvents(w, r)
		return
	case "socket":
		serveSocket(w, r)
		return
	case "basic":
		w.Header().Set("WWW-Authenticate", `Basic realm="Staff"`)
		name, content, status = "basic.html", "<h1>Staff only</h1>", http.StatusUnauthorized
	case "redirect":
		w.Header().Set("Location", query.Get("to"))
		status = http.StatusFound
	case "file":
		parameters := map[string]string{"filename": query.Get("name")}
		w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", parameters))
		name, content = "file.txt", "the file's content"
	case "cookie":
		if value := query.Get("set"); value != "" {
			http.SetCookie(w, &http.Cookie{Name: "who", Value: value, MaxAge: 3600})
		}
		name, content = "cookie.html", "<p>Cookie: ("+r.Header.Get("Cookie")+")"
	default:
		if !exists {
			name, content, status = "missing.html", "<h1>No such page</h1>", http.StatusNotFound
		}
	}
	if path.Ext(name) == ".html" {
		content = prelude + s.Expand(content)
	}
	w.Header().Set("Content-Type", mime.TypeByExtension(path.Ext(name)))
	w.WriteHeader(status)
	_, _ = io.WriteString(w, content)
}

func (s *Site) record(hit string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hits = append(s.hits, hit)
}

// Saw fails the test unless the pages reported exactly these JSON values since it was last called.
func (s *Site) Saw(t testing.TB, want ...string) {
	t.Helper()
	var got []string
	Eventually(func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		got, s.hits = append(got, s.hits...), nil
		return len(got) >= len(want)
	})
	if !slices.Equal(got, want) {
		t.Fatalf("the server saw %v, want %v", got, want)
	}
}

// Eventually waits up to 20 seconds for a condition, and reports whether it came to hold.
func Eventually(holds func() bool) bool {
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}
