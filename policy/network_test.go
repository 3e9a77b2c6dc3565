package policy

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"qz/internal/fault"
)

// fakeNetwork resolves from a table, and sends every dial to one loopback server.
type fakeNetwork struct {
	Network
	mu     sync.Mutex
	dialed []string
}

func newFakeNetwork(t *testing.T, server string, names map[string][]string) *fakeNetwork {
	for _, variable := range []string{"HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy"} {
		t.Setenv(variable, "")
	}
	fake := &fakeNetwork{}
	fake.Resolve = func(_ context.Context, host string) (found []netip.Addr, err error) {
		for _, address := range names[host] {
			found = append(found, netip.MustParseAddr(address))
		}
		if found == nil {
			err = &net.DNSError{Err: "no such host", IsNotFound: true}
		}
		return found, err
	}
	fake.Dial = func(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
		fake.mu.Lock()
		fake.dialed = append(fake.dialed, address.String())
		fake.mu.Unlock()
		return new(net.Dialer).DialContext(ctx, "tcp", server)
	}
	return fake
}

var testNames = map[string][]string{
	"site.test": {"203.0.113.5"}, "mixed.test": {"203.0.113.5", "169.254.169.254"}, "corporate.test": {"10.0.0.9"},
}

func TestCheckURL(t *testing.T) {
	network := newFakeNetwork(t, "", testNames)
	defer network.Reserve(7001)()
	for given, want := range map[string]string{
		"site.test":                   "https://site.test",
		"site.test/a b?c=%zz\n":       "https://site.test/a b?c=%zz",
		"localhost:3000/x":            "http://localhost:3000/x",
		"localhost":                   "http://localhost",
		"app.localhost":               "http://app.localhost",
		"10.0.0.9":                    "http://10.0.0.9",
		"[::1]:8080":                  "http://[::1]:8080",
		"site.test:8080":              "http://site.test:8080",
		"HTTP://unknown.test":         "http://unknown.test",
		"bücher.test":                 "https://bücher.test",
		"about:blank":                 "about:blank",
		"site.test:7001":              "http://site.test:7001",
		"site.test/?to=http://a.test": "https://site.test/?to=http://a.test",
	} {
		if got, err := network.CheckURL(t.Context(), given); got != want {
			t.Errorf("CheckURL(%q) = %q, %v; want %q", given, got, err, want)
		}
	}
	for _, given := range strings.Fields(`
		file:///etc/hosts data:text/html,x javascript:alert(1) chrome://settings view-source:http://site.test
		about:settings ftp://site.test 169.254.169.254 http://2852039166/ http://0xa9.254.43518
		http://0251.0376.0251.0376 http://169.254.169.254./ http://user@169.254.1.1 http://169.254.1.1\@site.test
		http://１６９.２５４.１.１ http://[::ffff:169.254.169.254] http://[64:ff9b::a9fe:a9fe]
		http://[2002:a9fe:a9fe::] http://[fe80::1] http://[fd00:ec2::254] 168.63.129.16 100.100.100.200
		http://Metadata.Google.Internal./ mixed.test localhost:7001 0.0.0.0:7001 http://[::1]:7001`) {
		if got, err := network.CheckURL(t.Context(), given); !fault.Is(err, fault.Blocked) {
			t.Errorf("CheckURL(%q) = %q, %v; want it blocked", given, got, err)
		}
	}
	for _, given := range []string{
		"", "two words", "http://", "http://site.test:99999", "http:site.test", "/path/only", "./page.html",
	} {
		if got, err := network.CheckURL(t.Context(), given); !fault.Is(err, fault.InvalidArguments) {
			t.Errorf("CheckURL(%q) = %q, %v; want it invalid", given, got, err)
		}
	}
}

func startProxy(t *testing.T, network *fakeNetwork) (*Proxy, *http.Client) {
	proxy, err := network.StartProxy(nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { proxy.Close() })
	address, _ := url.Parse(proxy.URL())
	return proxy, &http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(address), DisableCompression: true}}
}

func get(t *testing.T, client *http.Client, address string) (string, error) {
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func echo(w http.ResponseWriter, r *http.Request) {
	if to := r.URL.Query().Get("to"); to != "" {
		http.Redirect(w, r, to, http.StatusFound)
		return
	}
	fmt.Fprint(w, r.Host, r.RequestURI, r.Header["X-Forwarded-For"], r.Header["Accept-Encoding"])
}

func TestProxyDialsOnlyWhatItChecked(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(echo))
	defer server.Close()
	network := newFakeNetwork(t, server.Listener.Addr().String(), testNames)
	proxy, client := startProxy(t, network)
	if got, err := get(t, client, "http://site.test/a%2Fb?c=1;d"); got != "site.test/a%2Fb?c=1;d[] []" {
		t.Errorf("the server saw %q, %v", got, err)
	}
	for _, refused := range []string{"http://mixed.test/", "https://mixed.test/", "http://169.254.169.254/", proxy.URL()} {
		_, err := get(t, client, "http://site.test/?to="+refused)
		if err == nil || !fault.Is(proxy.Failure(refused), fault.Blocked) {
			t.Errorf("%s: %v, %v", refused, err, proxy.Failure(refused))
		}
	}
	if dialed := slices.Compact(network.dialed); !slices.Equal(dialed, []string{"203.0.113.5:80"}) {
		t.Errorf("it dialed %v", dialed)
	}
}

func TestProxyTunnelsThroughThePersonsProxy(t *testing.T) {
	corporate := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\n")
		line, _ := bufio.NewReader(conn).ReadString('\n')
		fmt.Fprint(conn, r.Method, " ", r.Host, " ", r.Header.Get("Proxy-Authorization"), " ", line)
	}))
	defer corporate.Close()
	network := newFakeNetwork(t, corporate.Listener.Addr().String(), testNames)
	t.Setenv("HTTPS_PROXY", "http://a:b@corporate.test:3128")
	conn, err := network.open(t.Context(), "only-they-know.test:443")
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	fmt.Fprintln(conn, "hello")
	if got, _ := io.ReadAll(conn); string(got) != "CONNECT only-they-know.test:443 Basic YTpi hello\n" {
		t.Errorf("their proxy saw %q", got)
	}
	_, err = network.open(t.Context(), "mixed.test:443")
	if !fault.Is(err, fault.Blocked) || !slices.Equal(network.dialed, []string{"10.0.0.9:3128"}) {
		t.Errorf("%v, after dialing %v", err, network.dialed)
	}
}
