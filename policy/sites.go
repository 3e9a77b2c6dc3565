package policy

import (
	"slices"
	"strings"
)

// OwnsCookie reports whether a cookie's domain belongs to one of the sites. A domain that starts with a dot also does
// if a site lies under it. Without confinement, every cookie belongs.
func (r *Rules) OwnsCookie(domain string) bool {
	bare, isShared := strings.CutPrefix(domain, ".")
	host := canonicalHost(strings.Trim(bare, "[]"))
	return !r.confined || slices.ContainsFunc(r.sites, func(named site) bool {
		return host == named.host || named.hasSubdomain(host) || (isShared && isSubdomain(named.host, host))
	})
}

// OwnsOrigin reports whether an origin is one of the sites, or a subdomain of one. Without confinement, all are.
func (r *Rules) OwnsOrigin(origin string) bool {
	host, port, err := destination(origin)
	return !r.confined || (err == nil && slices.ContainsFunc(r.sites, func(named site) bool {
		return named.is(host, port) || (named.hasSubdomain(host) && isWebPort(port))
	}))
}
