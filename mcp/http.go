package mcp

import (
	"context"
	"crypto/subtle"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const idleHTTPSession = 12 * time.Hour

// ServeStreamable serves /mcp to clients that bring the bearer token, until ctx ends.
func (s *Server) ServeStreamable(ctx context.Context, listener net.Listener, token string) error {
	server := &http.Server{Handler: guarded(token, s.streamable()), ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return ctx.Err()
}

// streamable has two handlers: the newest protocol must be stateless, and the older ones need
// their session for roots and cancellation.
func (s *Server) streamable() http.HandlerFunc {
	self := func(*http.Request) *sdk.Server { return s.sdk }
	stateful := sdk.NewStreamableHTTPHandler(self, &sdk.StreamableHTTPOptions{
		SessionTimeout: idleHTTPSession, MaxRequestBodyBytes: largestMessage,
	})
	stateless := sdk.NewStreamableHTTPHandler(self, &sdk.StreamableHTTPOptions{
		Stateless: true, PropagateRequestCancellation: true, MaxRequestBodyBytes: largestMessage,
	})
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Mcp-Protocol-Version") >= statelessProtocol {
			stateless.ServeHTTP(w, r)
		} else {
			stateful.ServeHTTP(w, r)
		}
	}
}

func guarded(token string, next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		switch {
		case !isOwnHost(r.Host):
			http.Error(w, "This Host is not a name of this computer. Use its address.", http.StatusForbidden)
		case !isOwnOrigin(r):
			http.Error(w, "Requests from web pages are refused.", http.StatusForbidden)
		case !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare([]byte(given), []byte(token)) != 1:
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "Send the header Authorization: Bearer TOKEN, with the token that `qz mcp --http` uses.", http.StatusUnauthorized)
		case r.URL.Path != "/mcp":
			http.Error(w, "The MCP endpoint is /mcp.", http.StatusNotFound)
		default:
			next.ServeHTTP(w, r)
		}
	}
}

// isOwnHost refuses names that a stranger's DNS could point here. An address cannot be rebound.
func isOwnHost(hostAndPort string) bool {
	host := strings.ToLower((&url.URL{Host: hostAndPort}).Hostname())
	_, notAddress := netip.ParseAddr(host)
	own, _ := os.Hostname()
	return notAddress == nil || host == "localhost" || (host != "" && strings.EqualFold(host, own))
}

func isOwnOrigin(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	return origin == "" || strings.EqualFold(origin, "http://"+r.Host)
}
