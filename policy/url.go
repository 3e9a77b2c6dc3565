package policy

import (
	"context"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"qz/internal/fault"
	"qz/internal/words"
)

const maxURLChars = 32 << 10

var (
	schemePrefix = regexp.MustCompile(`^([a-zA-Z][a-zA-Z0-9+.-]*):`)
	hostAndPort  = regexp.MustCompile(`^[^/?#:]+:\d+([/?#]|$)`)
)

// CheckURL completes an address as a person would type it, and refuses one that no browser may
// open. A name that does not resolve passes: failing to load it is the browser's news to give.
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

// CompleteURL gives an address the scheme that a person would have meant, and refuses any but http(s).
func CompleteURL(address string) (string, error) {
	address, err := withScheme(strings.TrimSpace(address))
	if err == nil {
		_, _, err = destination(address)
	}
	return address, err
}

// SiteOf returns the one spelling of a site's URL, under which its keys are stored.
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
				Advise("To see a local file, serve its folder on localhost.")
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

// destination reads only the authority: browsers accept paths that net/url does not.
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
		digits = map[string]string{"http": "80", "https": "443", "ws": "80", "wss": "443"}[scheme]
	}
	number, err := strconv.ParseUint(digits, 10, 16)
	if err != nil || number == 0 || host == "" {
		return "", 0, notURL(address)
	}
	return host, uint16(number), nil
}

func placeOf(address string) string {
	host, port, err := destination(address)
	if err != nil {
		return ""
	}
	return net.JoinHostPort(host, strconv.Itoa(int(port)))
}

func notURL(address string) error {
	return fault.New(fault.InvalidArguments, "%s is not a URL.", words.Quote(address)).
		Advise("Give one like https://example.com/page or localhost:3000.")
}
