package mock

import (
	"encoding/json"
	"net/http"
	"strings"
)

// typesByKind holds the content types without which the browser refuses a kind of resource, as DevTools names it.
var typesByKind = map[string]string{"Script": "text/javascript", "Stylesheet": "text/css"}

// Header returns the headers of the mock's answer to a request for a kind of resource.
func (m *Mock) Header(kind string, request http.Header) http.Header {
	header := allowOrigin(request)
	header.Set("Content-Type", m.contentType(kind, request.Get("Accept"))+"; charset=utf-8")
	return header
}

func (m *Mock) contentType(kind, accepted string) string {
	body := strings.TrimSpace(m.Body)
	switch {
	case accepted == "text/event-stream":
		return accepted
	case strings.HasPrefix(accepted, "application/json") && json.Valid([]byte(body)):
		return "application/json" // A JSON module is a Script too.
	case typesByKind[kind] != "":
		return typesByKind[kind]
	case json.Valid([]byte(body)):
		return "application/json"
	case strings.HasPrefix(body, "<svg") && kind != "Document", kind == "Image":
		return "image/svg+xml"
	case strings.HasPrefix(body, "<?xml"):
		return "application/xml"
	case strings.HasPrefix(body, "<"), kind == "Document":
		return "text/html"
	case strings.HasPrefix(body, "{"), strings.HasPrefix(body, "["):
		return "application/json" // Broken JSON is a thing to test.
	}
	return "text/plain"
}

// allowOrigin returns the headers that let the sender of a request read the answer, and keep it out of every cache.
func allowOrigin(request http.Header) http.Header {
	header := http.Header{"Cache-Control": {"no-store"}}
	if origin := request.Get("Origin"); origin != "" {
		header.Set("Access-Control-Allow-Origin", origin)
		header.Set("Access-Control-Allow-Credentials", "true")
	}
	return header
}

// Preflight returns the method that a CORS preflight asks about, and the headers that allow it. For any other request,
// the method is empty.
func Preflight(method string, request http.Header) (asked string, answer http.Header) {
	if method != http.MethodOptions {
		return "", nil
	}
	asked, answer = request.Get("Access-Control-Request-Method"), allowOrigin(request)
	answer.Set("Access-Control-Allow-Methods", asked)
	answer.Set("Access-Control-Allow-Headers", request.Get("Access-Control-Request-Headers"))
	// The browser must ask the real server once the mock is gone.
	answer.Set("Access-Control-Max-Age", "0")
	return asked, answer
}
