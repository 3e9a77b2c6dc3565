package policy

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"sync"
	"time"

	"golang.org/x/net/http/httpproxy"

	"qz/internal/fault"
)

const (
	rememberedFailures = 256
	// flushDelay lets a small response go out in one write. A stream is passed on at once.
	flushDelay  = 2 * time.Millisecond
	idleTimeout = 90 * time.Second
)

// Proxy is the HTTP proxy through which a browser reaches the network. Unlike request interception, it also sees
// redirects, WebSockets and workers.
type Proxy struct {
	network *Network
	server  *http.Server
	// direct dials under the session's rules. chained dials the person's own proxy, which may have a private address.
	direct, chained *http.Transport
	address         string
	release         func()
	stop            context.CancelFunc
	refused         func(place string, why error)

	mu       sync.Mutex
	failures map[string]error
	tunnels  map[net.Conn]string
}

// StartProxy starts a proxy on a loopback port. It calls refused, if that is not nil, for each connection that the
// rules refuse. refused must not block.
func (n *Network) StartProxy(refused func(place string, why error)) (*Proxy, error) {
	ctx, stop := context.WithCancel(context.Background())
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		stop()
		return nil, err
	}
	address := listener.Addr().(*net.TCPAddr).AddrPort()
	p := &Proxy{
		network: n,
		address: address.String(),
		release: n.Reserve(address.Port()),
		stop:    stop,
		refused: refused,
		direct:  newTransport(n),
		chained: newTransport(n.root()),
		tunnels: map[net.Conn]string{},
	}
	p.chained.Proxy = func(r *http.Request) (*url.URL, error) { return httpproxy.FromEnvironment().ProxyFunc()(r.URL) }
	n.mu.Lock()
	if n.proxies == nil {
		n.proxies = map[*Proxy]bool{}
	}
	n.proxies[p] = true
	n.mu.Unlock()
	silent := log.New(io.Discard, "", 0)
	forward := &httputil.ReverseProxy{
		Rewrite:       keepAsSent,
		Transport:     roundTripper(p.forward),
		FlushInterval: flushDelay,
		BufferPool:    copyBuffers{},
		ErrorLog:      silent,
		ModifyResponse: func(r *http.Response) error {
			p.remember(r.Request.URL.String(), nil)
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			p.remember(r.URL.String(), err)
			failRequest(w)
		},
	}
	p.server = &http.Server{
		Handler:           p.route(forward),
		ReadHeaderTimeout: idleTimeout,
		ErrorLog:          silent,
		BaseContext:       func(net.Listener) context.Context { return ctx },
	}
	p.Serve(listener)
	return p, nil
}

// Serve makes the proxy accept connections on one more listener, until the proxy is closed.
func (p *Proxy) Serve(listener net.Listener) {
	go p.server.Serve(listener) //nolint:errcheck // It ends only when the proxy is closed.
}

func newTransport(n *Network) *http.Transport {
	return &http.Transport{
		DialContext:         func(ctx context.Context, _, place string) (net.Conn, error) { return n.connect(ctx, place) },
		DisableCompression:  true,
		ReadBufferSize:      32 << 10,
		MaxIdleConnsPerHost: 8,
		IdleConnTimeout:     idleTimeout,
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// forward sends a plain HTTP request. It checks the host every time, since a reused connection may predate a rule.
func (p *Proxy) forward(r *http.Request) (*http.Response, error) {
	host, port, err := destination("http://" + r.URL.Host)
	if err == nil {
		err = p.network.checkName(host, port)
	}
	var upstream *url.URL
	if err == nil {
		upstream, err = p.network.upstreamFor(r.Context(), r.URL)
	}
	if err != nil {
		return nil, err
	}
	if upstream != nil {
		return p.chained.RoundTrip(r)
	}
	return p.direct.RoundTrip(r)
}

// cutOff closes the connections that new rules would not have allowed.
func (p *Proxy) cutOff(rules *Rules) {
	if len(rules.blocks) == 0 && !rules.operator.ForbidsPrivate && !rules.operator.ForbidsPublic {
		return
	}
	p.direct.CloseIdleConnections()
	p.mu.Lock()
	defer p.mu.Unlock()
	for upstream, place := range p.tunnels {
		host, port, _ := destination("https://" + place)
		remote, _ := netip.ParseAddrPort(upstream.RemoteAddr().String())
		if rules.refusesName(host, port) != "" || rules.refusesAddress(host, port, remote.Addr()) != "" {
			upstream.Close()
		}
	}
}

// Disconnect closes the tunnels to a URL's host, so that the browser has to check its certificate again.
func (p *Proxy) Disconnect(address string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for upstream, place := range p.tunnels {
		if hostPortOf("https://"+place) == hostPortOf(address) {
			upstream.Close()
		}
	}
}

// failRequest makes the browser see a network error, by sending a malformed response. An error page would look like the
// site's own response, and if the connection were only closed the browser would send the request again.
func failRequest(w http.ResponseWriter) {
	if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
		_, _ = io.WriteString(conn, "HTTP/1.1 502 Bad Gateway\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\n")
		conn.Close()
	}
}

// keepAsSent restores the query and the headers that httputil.ReverseProxy strips from a request.
func keepAsSent(r *httputil.ProxyRequest) {
	r.Out.URL.RawQuery = r.In.URL.RawQuery
	for _, name := range []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
		if values, ok := r.In.Header[name]; ok {
			r.Out.Header[name] = values
		}
	}
}

func (p *Proxy) route(forward http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodConnect:
			p.tunnel(w, r)
		case r.URL.Scheme == "http":
			// If the response has no content type, the browser must guess it, not net/http.
			w.Header()["Content-Type"] = nil
			forward.ServeHTTP(w, r)
		default:
			http.Error(w, "This is a proxy.", http.StatusBadRequest)
		}
	}
}

func (p *Proxy) tunnel(w http.ResponseWriter, r *http.Request) {
	upstream, err := p.network.open(r.Context(), r.Host)
	p.remember("https://"+r.Host, err)
	if err != nil {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	p.mu.Lock()
	p.tunnels[upstream] = r.Host
	p.mu.Unlock()
	defer func() {
		upstream.Close()
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.tunnels, upstream)
	}()
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	defer context.AfterFunc(r.Context(), func() { upstream.Close() })()
	if _, err := io.WriteString(client, "HTTP/1.1 200 Connection established\r\n\r\n"); err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(upstream, buffered)
		upstream.Close()
	}()
	_, _ = io.Copy(client, upstream)
}

// remember records the outcome of the latest connection to a URL's host, for Failure.
func (p *Proxy) remember(address string, failure error) {
	if errors.Is(failure, context.Canceled) {
		return
	}
	place := hostPortOf(address)
	if p.refused != nil && fault.Is(failure, fault.Blocked) {
		p.refused(place, failure)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if failure == nil {
		delete(p.failures, place)
		return
	}
	if p.failures == nil || len(p.failures) >= rememberedFailures {
		p.failures = map[string]error{}
	}
	p.failures[place] = failure
}

// URL returns the proxy address to give to the browser.
func (p *Proxy) URL() string { return "http://" + p.address }

// Failure returns why the latest connection to a URL's host failed, or nil. The browser itself reports only a generic
// proxy error.
func (p *Proxy) Failure(address string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.failures[hostPortOf(address)]
}

// Close stops the proxy and closes all its connections.
func (p *Proxy) Close() error {
	p.stop()
	p.release()
	p.network.mu.Lock()
	delete(p.network.proxies, p)
	p.network.mu.Unlock()
	p.direct.CloseIdleConnections()
	p.chained.CloseIdleConnections()
	return p.server.Close()
}

// copyBuffers is a buffer pool, which saves allocating 32 KiB for each response.
type copyBuffers struct{}

var spareBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

func (copyBuffers) Get() []byte { return spareBuffers.Get().(*[32 << 10]byte)[:] }

func (copyBuffers) Put(buffer []byte) { spareBuffers.Put((*[32 << 10]byte)(buffer)) }
