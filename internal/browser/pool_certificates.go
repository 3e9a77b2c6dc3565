package browser

import (
	"cmp"
	"strings"
	"sync"
	"time"

	"qz/policy"
)

const (
	// verdictLifetime is how long a verdict on a certificate waits for the browser to report its request.
	verdictLifetime = 5 * time.Second
	keptVerdicts    = 1000
)

var certificateProblems = map[string]string{
	"ERR_CERT_AUTHORITY_INVALID":   "self-signed, or from an unknown issuer",
	"ERR_CERT_COMMON_NAME_INVALID": "made for another name",
	"ERR_CERT_DATE_INVALID":        "expired, or not valid yet",
	"ERR_CERT_REVOKED":             "revoked",
}

// certificates holds what has been decided about bad certificates. The browser asks about a URL, and does not say for
// which tab or profile, so a pool has one of these.
type certificates struct {
	mu sync.Mutex
	// accepted holds the latest acceptance for each host and port.
	accepted map[string]verdict
	// refused holds the latest refusal for each URL.
	refused   map[string]verdict
	refusedAt time.Time
	// expected holds when a trusting session's new popup, which has no judge of its own yet, asked for a URL.
	expected map[string]verdict
}

type verdict struct {
	problem string
	at      time.Time
}

func (v verdict) isFresh() bool { return time.Since(v.at) < verdictLifetime }

// remember adds to a map that may be nil, and keeps it small.
func remember[T any](known *map[string]T, key string, value T) {
	if *known == nil || len(*known) >= keptVerdicts {
		*known = map[string]T{}
	}
	(*known)[key] = value
}

// judge is the judge for a whole browser.
func (c *certificates) judge(address, problem string) bool {
	c.mu.Lock()
	isExpected := c.expected[withoutFragment(address)].isFresh()
	c.mu.Unlock()
	return c.record(address, problem, isExpected || policy.IsLoopback(address))
}

func (c *certificates) record(address, problem string, isAccepted bool) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	problem = cmp.Or(netErrorName.FindString(problem), problem)
	if isAccepted {
		remember(&c.accepted, hostOf(address), verdict{problem, time.Now()})
	} else {
		c.refusedAt = time.Now()
		remember(&c.refused, withoutFragment(address), verdict{problem, c.refusedAt})
	}
	return isAccepted
}

// expect says whether the latest request for a URL is that of a trusting session's new popup.
func (c *certificates) expect(address string, isExpected bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if isExpected {
		remember(&c.expected, address, verdict{at: time.Now()})
	} else {
		delete(c.expected, address)
	}
}

// acceptance returns the zero value if no certificate has been accepted for a URL's host.
func (c *certificates) acceptance(address string) verdict {
	if !strings.HasPrefix(address, "https:") {
		return verdict{}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.accepted[hostOf(address)]
}

// refusedProblem returns why a URL's certificate has just been refused, or "".
func (c *certificates) refusedProblem(address string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if refusal := c.refused[withoutFragment(address)]; refusal.isFresh() {
		return refusal.problem
	}
	return ""
}

func (c *certificates) latestRefusal() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.refusedAt
}
