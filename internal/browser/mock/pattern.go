package mock

import (
	"net/url"
	"regexp"
	"strings"
)

var (
	hasScheme = regexp.MustCompile(`^[A-Za-z*]+://`)
	// namedHost finds the host of "https://host/…" or "host.name/…". Without a scheme, it needs a dot or a port.
	namedHost = regexp.MustCompile(`^[A-Za-z*]+://(\[[^]]*]|[^/:?]*)|^([^/*:?]+\.[^/:?]+)[/:]|^([^/*:?]+):[\d*]`)
	// unsure matches what the browser may spell in another way, and what means something else in its own patterns.
	unsure = regexp.MustCompile(`[^A-Za-z0-9/._:=&-]+`)
)

// normalize spells the start of a pattern as the browser spells a URL's.
func normalize(pattern string) string {
	pattern, _, _ = strings.Cut(strings.TrimSpace(pattern), "#")
	if strings.HasPrefix(pattern, "//") {
		pattern = "*:" + pattern
	}
	host := namedHost.FindString(pattern)
	return strings.ToLower(host) + pattern[len(host):]
}

// compile returns the expression for a pattern. One that has no scheme may begin at the host or after any slash, and
// one that begins with a slash is a whole path.
func compile(pattern string) (*regexp.Regexp, error) {
	start := ".*/"
	switch {
	case hasScheme.MatchString(pattern), strings.HasPrefix(pattern, "*"):
		start = ""
	case strings.HasPrefix(pattern, "/"):
		start = "[a-z]+://[^/]*"
	}
	return regexp.Compile("^" + start + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "/?$")
}

// matchesURL is true also if the URL matches only without its query, or only once it is decoded.
func (m *Mock) matchesURL(address string) bool {
	bare, _, _ := strings.Cut(address, "?")
	for _, form := range []string{address, bare} {
		decoded, _ := url.PathUnescape(form)
		if m.pattern.MatchString(form) || (decoded != "" && m.pattern.MatchString(decoded)) {
			return true
		}
	}
	return false
}

// Host returns the host that the pattern names, or "" if it may match on any.
func (m *Mock) Host() string {
	found := namedHost.FindStringSubmatch(normalize(m.URL))
	if found == nil {
		return ""
	}
	return strings.Trim(strings.Join(found[1:], ""), "*.")
}

// browserPattern matches, in the browser's own syntax, at least the URLs that the mock does.
func (m *Mock) browserPattern() string {
	return unsure.ReplaceAllString("*"+normalize(m.URL)+"*", "*")
}
