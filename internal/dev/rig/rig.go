package rig

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"qz/catalog"
	"qz/internal/browser"
	"qz/internal/config"
	"qz/internal/session"
	"qz/internal/store"
	"qz/policy"
)

var siteName = regexp.MustCompile(`(?:^|\.)(?:shop|else)(\d+)\.test$`)

// Rig is the daemon's parts in the test's own process. A package's tests share one, and so one browser.
type Rig struct {
	Store *store.Store

	home     string
	tools    *catalog.Catalog
	pool     *browser.Pool
	sessions *session.Manager

	mu       sync.Mutex
	resolved []string
}

// New returns a rig whose browser can reach only loopback. It resolves link-local.test and the sites' own names.
func New(tools *catalog.Catalog) (*Rig, error) {
	// A test without a browser must fail, and not download one.
	if _, err := browser.FindInstalled(os.Getenv("QZ_BROWSER")); err != nil {
		return nil, err
	}
	home, err := os.MkdirTemp("", "qz-rig")
	if err != nil {
		return nil, err
	}
	r := &Rig{home: home, tools: tools}
	if r.Store, err = store.Open(filepath.Join(home, "qz.db")); err != nil {
		return nil, err
	}
	network := &policy.Network{Resolve: r.resolve, Dial: dialLoopback}
	r.pool = browser.NewPool(home, func(news string) { fmt.Fprintln(os.Stderr, news) })
	r.sessions = session.NewManager(home, r.pool, r.Store, network)
	return r, nil
}

func (r *Rig) resolve(_ context.Context, host string) ([]netip.Addr, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.resolved = append(r.resolved, host)
	if host == "link-local.test" {
		return []netip.Addr{netip.MustParseAddr("169.254.7.7")}, nil
	}
	// A site's names get addresses that look public, or private, and that end in its port.
	if parts := siteName.FindStringSubmatch(host); parts != nil {
		port, _ := strconv.Atoi(parts[1])
		address := [4]byte{93, 184, byte(port >> 8), byte(port)}
		if strings.HasPrefix(host, "private.") {
			address[0] = 10
		}
		return []netip.Addr{netip.AddrFrom4(address)}, nil
	}
	return nil, &net.DNSError{Err: "no such host", Name: host, IsNotFound: true}
}

// Resolved lists every name that a browser has asked for.
func (r *Rig) Resolved() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Compact(slices.Sorted(slices.Values(r.resolved)))
}

func dialLoopback(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
	if bytes := address.Addr().AsSlice(); len(bytes) == 4 && bytes[1] == 184 {
		address = netip.AddrPortFrom(netip.MustParseAddr("127.0.0.1"), uint16(bytes[2])<<8|uint16(bytes[3]))
	}
	if !address.Addr().IsLoopback() {
		return nil, fmt.Errorf("a test tried to dial %s", address)
	}
	return new(net.Dialer).DialContext(ctx, "tcp", address.String())
}

// Close ends the browsers and removes the rig's files.
func (r *Rig) Close() error {
	r.sessions.Close(context.Background())
	r.pool.Close(context.Background())
	return errors.Join(r.Store.Close(), os.RemoveAll(r.home))
}

// Agent is one client, with a session and a workspace of its own.
type Agent struct {
	Workspace string
	// Progress, if set, hears how far calls have come.
	Progress func(string)

	t      testing.TB
	rig    *Rig
	client *session.Client
}

// Agent returns a headless client that leaves when the test ends.
func (r *Rig) Agent(t testing.TB, options config.Options) *Agent {
	options.Headless, options.Browser = options.Display == nil, os.Getenv("QZ_BROWSER")
	workspace, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	agent := &Agent{Workspace: workspace, t: t, rig: r, client: &session.Client{Options: options, Directory: workspace}}
	t.Cleanup(agent.Leave)
	return agent
}

// Leave ends the client's session.
func (a *Agent) Leave() { a.rig.sessions.Leave(context.Background(), a.client) }

// Answer is the person's verdict on a held action.
func (a *Agent) Answer(id string, verdict policy.Verdict) {
	if _, err := a.rig.sessions.Approvals.Answer(id, verdict); err != nil {
		a.t.Error(err)
	}
}

// Session returns the client's session.
func (a *Agent) Session(name string) (*session.Session, error) {
	return a.rig.sessions.Caller(a.client, nil).Session(name)
}

// CallIn runs a tool under a context. It may be called from any goroutine.
func (a *Agent) CallIn(ctx context.Context, tool, args string) Reply {
	began := time.Now()
	result := a.rig.tools.Call(ctx, a.rig.sessions.Caller(a.client, nil), catalog.Request{Tool: tool, Args: []byte(args), Progress: a.Progress})
	if _, isTest := a.t.(*testing.T); isTest {
		a.t.Logf("> %s (%.2f s) %.300s\n%.3500s", tool, time.Since(began).Seconds(), args, result.Text)
	}
	return Reply{result, a.t}
}

// Call runs a tool with JSON arguments, formatted like Sprintf's.
func (a *Agent) Call(tool, args string, values ...any) Reply {
	return a.CallIn(a.t.Context(), tool, fmt.Sprintf(args, values...))
}

// Reply is a result with checks on it.
type Reply struct {
	catalog.Result
	T testing.TB
}

var randomMark = regexp.MustCompile(`(?m)^(</?page-)\w{6}`)

// Steady is the text without the random mark around page content, which could spell a tab's id or any short word.
func (r Reply) Steady() string { return randomMark.ReplaceAllString(r.Text, "${1}______") }

// OK fails the test unless the call succeeded and its text has each part.
func (r Reply) OK(parts ...string) Reply {
	r.T.Helper()
	if r.Failed {
		r.T.Fatalf("the call failed: %s", r.Text)
	}
	return r.Has(parts...)
}

// Fails fails the test unless the call failed with the code and its text has each part.
func (r Reply) Fails(code string, parts ...string) Reply {
	r.T.Helper()
	if !r.Failed || !strings.HasPrefix(r.Text, code+": ") {
		r.T.Fatalf("want %s, got: %s", code, r.Text)
	}
	return r.Has(parts...)
}

// Has fails the test unless the text has each part.
func (r Reply) Has(parts ...string) Reply {
	r.T.Helper()
	for _, part := range parts {
		if !strings.Contains(r.Steady(), part) {
			r.T.Fatalf("the result lacks %q", part)
		}
	}
	return r
}

// Lacks fails the test if the text has any of the parts.
func (r Reply) Lacks(parts ...string) Reply {
	r.T.Helper()
	for _, part := range parts {
		if strings.Contains(r.Steady(), part) {
			r.T.Fatalf("the result has %q", part)
		}
	}
	return r
}

// Handle returns the first handle after a text, on its line.
func (r Reply) Handle(after string) string {
	r.T.Helper()
	return r.Match(regexp.QuoteMeta(after) + `.*?\[(t\d+\.\d+)\]`)
}

// Match returns the last group of a regular expression that the text must match.
func (r Reply) Match(pattern string) string {
	r.T.Helper()
	found := regexp.MustCompile(pattern).FindStringSubmatch(r.Steady())
	if found == nil {
		r.T.Fatalf("the result does not match %s", pattern)
	}
	return found[len(found)-1]
}
