package policy

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"time"

	"golang.org/x/net/http/httpproxy"

	"qz/internal/fault"
)

const (
	dialTimeout = 20 * time.Second
	// nextAddressDelay is how long to wait for one address to answer before also dialing the next.
	nextAddressDelay = 250 * time.Millisecond
)

// connect dials host:port at the addresses that the rules allow.
func (n *Network) connect(ctx context.Context, place string) (net.Conn, error) {
	host, port, err := destination("https://" + place)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	addresses, err := n.addresses(ctx, host, port)
	if err != nil {
		return nil, err
	}
	return n.dialFirst(ctx, addresses)
}

// dialFirst dials the addresses in turn, with a short delay between them, and returns the first connection made.
func (n *Network) dialFirst(ctx context.Context, addresses []netip.AddrPort) (net.Conn, error) {
	type attempt struct {
		conn net.Conn
		err  error
	}
	attempts := make(chan attempt)
	firstErr := error(&net.DNSError{Err: "no address", IsNotFound: true})
	for started, failed := 0, 0; failed < len(addresses); {
		if started < len(addresses) {
			go func(address netip.AddrPort) {
				conn, err := n.dial(ctx, address)
				select {
				case attempts <- attempt{conn, err}:
				case <-ctx.Done():
					if err == nil {
						conn.Close()
					}
				}
			}(addresses[started])
			started++
		}
		select {
		case done := <-attempts:
			if done.err == nil {
				return done.conn, nil
			}
			failed++
			if failed == 1 {
				firstErr = done.err
			}
		case <-time.After(nextAddressDelay):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return nil, firstErr
}

func (n *Network) dial(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
	if dial := n.root().Dial; dial != nil {
		return dial(ctx, address)
	}
	return new(net.Dialer).DialContext(ctx, "tcp", address.String())
}

// upstreamFor returns the person's own proxy for a URL, if the environment names one. That proxy resolves names
// itself, so the rules can check only the addresses that this computer's resolver returns.
func (n *Network) upstreamFor(ctx context.Context, target *url.URL) (*url.URL, error) {
	upstream, err := httpproxy.FromEnvironment().ProxyFunc()(target)
	// The person's proxy would take a name under localhost for one of its own computer.
	if upstream == nil || err != nil || isLocalName(target.Hostname()) {
		return nil, err
	}
	host, port, err := destination(target.Scheme + "://" + target.Host)
	if err == nil {
		err = n.checkName(host, port)
	}
	if err != nil {
		return nil, err
	}
	if _, err := n.addresses(ctx, host, port); fault.Is(err, fault.Blocked) {
		return nil, err
	}
	return upstream, nil
}

// open connects to host:port for a tunnel, through the person's own proxy where there is one.
func (n *Network) open(ctx context.Context, place string) (net.Conn, error) {
	upstream, err := n.upstreamFor(ctx, &url.URL{Scheme: "https", Host: place})
	if err != nil {
		return nil, err
	}
	if upstream == nil {
		return n.connect(ctx, place)
	}
	if upstream.Scheme != "http" && upstream.Scheme != "https" {
		return nil, fault.New(fault.NavigationFailed,
			"HTTPS_PROXY is a %s proxy; qz can use only http and https ones.", upstream.Scheme)
	}
	conn, err := n.root().connect(ctx, hostPortOf(upstream.Scheme+"://"+upstream.Host))
	if err != nil {
		return nil, fmt.Errorf("HTTPS_PROXY: %w", err)
	}
	if upstream.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: upstream.Hostname()})
	}
	if err := askForTunnel(conn, upstream, place); err != nil {
		conn.Close()
		return nil, fmt.Errorf("HTTPS_PROXY: %w", err)
	}
	return conn, nil
}

func askForTunnel(conn net.Conn, upstream *url.URL, place string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: place}, Host: place, Header: http.Header{}}
	if user := upstream.User; user != nil {
		password, _ := user.Password()
		credentials := base64.StdEncoding.EncodeToString([]byte(user.Username() + ":" + password))
		request.Header.Set("Proxy-Authorization", "Basic "+credentials)
	}
	if err := conn.SetDeadline(time.Now().Add(dialTimeout)); err != nil {
		return err
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	// In a tunnel the browser sends first, so the buffered reader cannot consume anything beyond this response.
	response, err := http.ReadResponse(bufio.NewReader(conn), request) //nolint:bodyclose // Its body is the tunnel.
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("it answered %s", response.Status)
	}
	return conn.SetDeadline(time.Time{})
}
