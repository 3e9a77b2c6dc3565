package engine

import (
	"context"
	"net/http"

	"github.com/mxschmitt/playwright-go"

	"qz/internal/browser/netlog"
	"qz/internal/browser/wait"
)

// Request is a request that a page sent. Two values are equal if they are the same request.
type Request struct{ request playwright.Request }

// Describe returns what is known of the request as it begins.
func (r Request) Describe() netlog.Request {
	return netlog.Request{
		Source: r,
		Method: r.request.Method(),
		URL:    r.request.URL(),
		Type:   r.request.ResourceType(),
		IsPage: r.request.IsNavigationRequest() && r.request.Frame().ParentFrame() == nil,
	}
}

// challengeOf returns how a response with status 401 asks the browser to sign in, or "".
func challengeOf(response playwright.Response) string {
	if response.Status() != http.StatusUnauthorized {
		return ""
	}
	return response.Headers()["www-authenticate"]
}

// Contents implements netlog.Source. It leaves out whatever the browser does not hand over before ctx ends.
func (r Request) Contents(ctx context.Context, answered, ended bool) netlog.Contents {
	contents := netlog.Contents{RequestHeaders: r.request.Headers()}
	contents.RequestBody, _ = r.request.PostDataBuffer()
	if !answered {
		return contents
	}
	response, err := wait.For(ctx, r.request.Response)
	if err != nil || response == nil {
		return contents
	}
	contents.ResponseHeaders = response.Headers()
	if all, err := wait.For(ctx, r.request.AllHeaders); err == nil {
		contents.RequestHeaders = all
	}
	if all, err := wait.For(ctx, response.AllHeaders); err == nil {
		contents.ResponseHeaders = all
	}
	if ended {
		contents.ResponseBody, err = wait.For(ctx, response.Body)
		contents.HasResponseBody = err == nil
	}
	return contents
}

// Cost implements netlog.Source, for a request that has ended.
func (r Request) Cost(ctx context.Context) netlog.Cost {
	cost := netlog.Cost{Milliseconds: max(1, int(r.request.Timing().ResponseEnd))}
	if sizes, err := wait.For(ctx, r.request.Sizes); err == nil {
		cost.Bytes = max(0, sizes.ResponseBodySize)
	}
	return cost
}
