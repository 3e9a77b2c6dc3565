package policy

import (
	"context"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"qz/internal/fault"
	"qz/internal/passwords"
	"qz/internal/words"
)

const maxURLChars = 32 << 10

var (
	schemePrefix = regexp.MustCompile(`^([a-zA-Z][a-zA-Z0-9+.-]*):`)
	hostAndPort  = regexp.MustCompile(`^[^/?#:]+:\d+([/?#]|$)`)
)

// CheckURL completes an address that may lack its scheme, and refuses one that the rules forbid. A name that does not
// resolve is accepted, so that the browser reports the failure to load it.
func (n *Network) CheckURL(ctx context.Context, address string) (string, error) {
	address = strings.TrimSpace(address)
	if address == "about:blank" {
		return address, nil
	}
	address, err := withScheme(address)
	if err != nil {
		return "", err
	}
	host, port, err := destination(address)
	if err != nil {
		return "", err
	}
	if _, err := n.addresses(ctx, host, port); fault.Is(err, fault.Blocked) {
		return "", err
	}
	return address, nil
}

// CompleteURL adds the likely scheme to an address that has none, and refuses any scheme other than http and https.
func CompleteURL(address string) (string, error) {
	address, err := withScheme(strings.TrimSpace(address))
	if err == nil {
		_, _, err = destination(address)
	}
	return address, err
}

// SiteOf returns the canonical form of a site's URL. The site's secrets are stored under it.
func SiteOf(address string) (string, error) {
	found, err := parseSite(address)
	return found.String(), err
}

func withScheme(address string) (string, error) {
	if len(address) > maxURLChars {
		return "", fault.New(fault.LimitExceeded, "the URL is over %d characters long.", maxURLChars)
	}
	if scheme := schemePrefix.FindStringSubmatch(address); scheme != nil && !hostAndPort.MatchString(address) {
		name := strings.ToLower(scheme[1])
		if name != "http" && name != "https" {
			return "", fault.New(fault.Blocked, "only http and https URLs open, not %s:.", words.Clip(name, 40)).
				Advise("A page in the workspace or --files opens by its path.")
		}
		return name + address[len(name):], nil
	}
	address = strings.TrimPrefix(address, "//")
	host, port, err := destination("https://" + address)
	if err != nil {
		return "", notURL(address)
	}
	isLocal := isAddress(host) || !strings.Contains(host, ".") || isLocalName(host)
	if port != 443 || (isLocal && !strings.Contains(address, ":443")) {
		return "http://" + address, nil
	}
	return "https://" + address, nil
}

// destination returns the host and port of a URL. It parses only the authority, because browsers accept paths that
// net/url rejects.
func destination(address string) (host string, port uint16, err error) {
	scheme, rest, _ := strings.Cut(address, "://")
	if end := strings.IndexAny(rest, `/?#\`); end >= 0 {
		rest = rest[:end]
	}
	parsed, err := url.Parse(scheme + "://" + rest)
	if err != nil || strings.Trim(parsed.Hostname(), ".") == "" {
		return "", 0, notURL(address)
	}
	host = canonicalHost(parsed.Hostname())
	digits := parsed.Port()
	if digits == "" {
		digits = defaultPort(scheme)
	}
	number, err := strconv.ParseUint(digits, 10, 16)
	if err != nil || number == 0 || host == "" {
		return "", 0, notURL(address)
	}
	return host, uint16(number), nil
}

func defaultPort(scheme string) string {
	switch scheme {
	case "http", "ws":
		return "80"
	case "https", "wss":
		return "443"
	}
	return ""
}

// hostPortOf returns the host:port of a URL, or "" if the URL is not valid.
func hostPortOf(address string) string {
	host, port, err := destination(address)
	if err != nil {
		return ""
	}
	return net.JoinHostPort(host, strconv.Itoa(int(port)))
}

func notURL(address string) error {
	return fault.New(fault.InvalidArguments, "%s is not a URL.", words.Quote(passwords.HideInURL(address))).
		Advise("Give one like https://example.com/page or localhost:3000.")
}
