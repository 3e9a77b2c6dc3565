// Package writes tells from a request whether it may change something on a site.
//
// It errs towards a write: a POST counts as one unless it is recognisably a read, a sign-in or a report to an
// analytics service.
package writes

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// Request is a request that has not left the browser yet.
type Request struct {
	Method, URL string
	Header      http.Header
	Body        []byte
	// IsPartial is true if the browser left something out of Body, such as a file's content.
	IsPartial bool
}

// isSafe reports whether requests with this method are defined to change nothing.
func isSafe(method string) bool { return safeMethods[strings.ToLower(method)] }

// MayWrite reports whether the request may change something on its site.
func (r Request) MayWrite() bool {
	// A link's ping only says that it was followed.
	if isSafe(r.Method) || r.Header.Get("Content-Type") == "text/ping" {
		return false
	}
	address, err := url.Parse(r.URL)
	if err != nil || r.Method != http.MethodPost {
		return true
	}
	post := newPost(address, r.fields())
	if method := r.overridingMethod(post); method != "" && !strings.EqualFold(method, http.MethodPost) {
		return !isSafe(method)
	}
	if documents := post.graphQLDocuments(); len(documents) > 0 {
		return slices.ContainsFunc(documents, mutates) || post.pathHas(writeVerbs)
	}
	if post.isToAnalyticsService() {
		return false
	}
	return post.namesWrite() || (!post.isRead() && !post.isSignIn() && !post.isAnalytics())
}

// overridingMethod returns the method that a POST stands for, or "". A form cannot send any other by itself.
func (r Request) overridingMethod(p post) string {
	if method := r.Header.Get("X-HTTP-Method-Override"); method != "" {
		return method
	}
	for _, each := range p.fields {
		if each.name == "_method" {
			return each.value
		}
	}
	return ""
}
