package browser

import (
	"net/url"
	"strings"
)

// hostOf returns a URL's host, with its port if it has one.
func hostOf(address string) string {
	_, rest, _ := strings.Cut(address, "://")
	authority, _, _ := strings.Cut(rest, "/")
	if parsed, err := url.Parse("//" + authority); err == nil {
		return parsed.Host
	}
	return ""
}

func withoutFragment(address string) string {
	address, _, _ = strings.Cut(address, "#")
	return address
}
