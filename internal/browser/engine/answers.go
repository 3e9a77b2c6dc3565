package engine

import (
	"cmp"
	"context"
	"encoding/base64"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// Answer gives the page a response, and sends nothing.
func (r RequestPaused) Answer(ctx context.Context, status int, header http.Header, body string) error {
	return r.session.Send(ctx, "Fetch.fulfillRequest", Params{
		"requestId":       r.id,
		"responseCode":    status,
		"responsePhrase":  cmp.Or(http.StatusText(status), "Unknown"),
		"responseHeaders": headerEntries(header),
		"body":            base64.StdEncoding.EncodeToString([]byte(body)),
	}, nil)
}

// Disconnect ends the request as if the network had failed.
func (r RequestPaused) Disconnect(ctx context.Context) error { return r.fail(ctx, "Failed") }

// AnswerChallenge lets the browser ask the person for a password, or else hands the 401 to the page.
func (r RequestPaused) AnswerChallenge(ctx context.Context, mayPrompt bool) error {
	response := Params{"response": "CancelAuth"}
	if mayPrompt {
		response["response"] = "Default"
	}
	return r.session.Send(ctx, "Fetch.continueWithAuth", Params{"requestId": r.id, "authChallengeResponse": response}, nil)
}

// WithHeaders returns the request with headers that Continue will add. The browser drops them at a redirect.
func (r RequestPaused) WithHeaders(added http.Header) RequestPaused {
	if len(added) > 0 {
		r.replacedHeader = r.Header.Clone()
		maps.Copy(r.replacedHeader, added)
	}
	return r
}

func headerEntries(header http.Header) []Params {
	entries := []Params{}
	for _, name := range slices.Sorted(maps.Keys(header)) {
		entries = append(entries, Params{"name": name, "value": header.Get(name)})
	}
	return entries
}

// Rewire empties the memory cache of the page's documents, whose resources would cause no request. If they may be older
// than an Interceptor, it also makes them send their requests past it, as new ones do.
func (p *Page) Rewire(ctx context.Context, areOlder bool) {
	p.FrameSession(ctx, "") // This opens the session of every frame.
	p.framesMu.Lock()
	sessions := append(slices.Collect(maps.Values(p.frameSessions)), p.session.Load())
	p.framesMu.Unlock()
	// These fail only for a document that has gone or does not answer.
	for _, session := range sessions {
		if session == nil {
			continue
		}
		// The browser rebuilds a frame's loaders when that frame's own interception starts. It stays on, since to end it
		// would leave hanging any request that is passing through it just then.
		if areOlder && !session.Pauses() {
			_ = pause(ctx, session, nil, []string{noURL})
		}
		_ = session.Send(ctx, "Network.setCacheDisabled", Params{"cacheDisabled": true}, nil)
		_ = session.Send(ctx, "Network.setCacheDisabled", Params{"cacheDisabled": false}, nil)
	}
}

// HasFrame reports whether a frame is in the session's page, in whatever process. The browser answers this by itself.
func (s *Session) HasFrame(ctx context.Context, frameID string) bool {
	err := s.Send(ctx, "Storage.getStorageKeyForFrame", Params{"frameId": frameID}, nil)
	return err == nil || strings.Contains(err.Error(), "opaque origin")
}
