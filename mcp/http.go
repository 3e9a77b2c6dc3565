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

// ServeStreamable serves /mcp over Streamable HTTP to clients that send the bearer token, until ctx ends.
func (s *Server) ServeStreamable(ctx context.Context, listener net.Listener, token string) error {
	server := &http.Server{Handler: authorized(token, s.streamable()), ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return ctx.Err()
}

// streamable chooses between two handlers. The newest protocol version must be stateless, and the older ones need their
// session for roots and cancellation.
func (s *Server) streamable() http.HandlerFunc {
	self := func(*http.Request) *sdk.Server { return s.sdk }
	stateful := sdk.NewStreamableHTTPHandler(self, &sdk.StreamableHTTPOptions{
		SessionTimeout: idleHTTPSession, MaxRequestBodyBytes: maxMessageBytes,
	})
	stateless := sdk.NewStreamableHTTPHandler(self, &sdk.StreamableHTTPOptions{
		Stateless: true, PropagateRequestCancellation: true, MaxRequestBodyBytes: maxMessageBytes,
	})
	posts := new(openPosts)
	s.sdk.AddReceivingMiddleware(posts.cancelWithPost)
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Mcp-Protocol-Version") >= statelessProtocol {
			stateless.ServeHTTP(w, r)
		} else {
			posts.serve(stateful, w, r)
		}
	}
}

// authorized passes on only the requests for /mcp that have the token and do not come from another site's page.
func authorized(token string, next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		switch {
		case !isOwnHost(r.Host):
			http.Error(w, "This Host is not a name of this computer. Use its address.", http.StatusForbidden)
		case !isOwnOrigin(r):
			http.Error(w, "Requests from web pages are refused.", http.StatusForbidden)
		case !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare([]byte(given), []byte(token)) != 1:
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "Send the header Authorization: Bearer TOKEN, with the token that `qz mcp --http` uses.",
				http.StatusUnauthorized)
		case r.URL.Path != "/mcp":
			http.Error(w, "The MCP endpoint is /mcp.", http.StatusNotFound)
		default:
			next.ServeHTTP(w, r)
		}
	}
}

// isOwnHost guards against DNS rebinding. It accepts an IP address, localhost and this computer's name, and refuses any
// other name, which an attacker's DNS could point here.
func isOwnHost(hostAndPort string) bool {
	host := strings.ToLower((&url.URL{Host: hostAndPort}).Hostname())
	_, parseErr := netip.ParseAddr(host)
	own, _ := os.Hostname()
	return parseErr == nil || host == "localhost" || (host != "" && strings.EqualFold(host, own))
}

func isOwnOrigin(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	return origin == "" || strings.EqualFold(origin, "http://"+r.Host)
}
