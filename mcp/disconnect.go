package mcp

import (
	"context"
	"crypto/rand"
	"net/http"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// postHeader carries a request's key in openPosts through the SDK, which passes on headers but no context.
const postHeader = "Qz-Post"

// openPosts cancels a tool call when its HTTP client disconnects. For protocol versions with a session, the SDK lets
// the call go on, in case the client resumes the stream. qz's streams cannot be resumed, so the result would be lost.
type openPosts struct{ contexts sync.Map }

func (p *openPosts) serve(next http.Handler, w http.ResponseWriter, r *http.Request) {
	key := rand.Text()
	p.contexts.Store(key, r.Context())
	defer p.contexts.Delete(key)
	r = r.Clone(r.Context())
	r.Header.Set(postHeader, key)
	next.ServeHTTP(w, r)
}

func (p *openPosts) cancelWithPost(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		extra := request.GetExtra()
		if method != "tools/call" || extra == nil || extra.Header.Get(postHeader) == "" {
			return next(ctx, method, request)
		}
		post, isOpen := p.contexts.Load(extra.Header.Get(postHeader))
		if !isOpen {
			return nil, context.Canceled
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(post.(context.Context), cancel)()
		return next(ctx, method, request)
	}
}
