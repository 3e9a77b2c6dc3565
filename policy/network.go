// Package policy decides where a browser may go, which files it may touch, what stays secret and what needs a person.
package policy

import (
	"context"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"qz/internal/fault"
	"qz/internal/words"
)

// Network is the way out for browsers. The zero value uses the real one, under the rules that always hold.
type Network struct {
	// Resolve and Dial replace the system's, for tests.
	Resolve func(ctx context.Context, host string) ([]netip.Addr, error)
	Dial    func(ctx context.Context, address netip.AddrPort) (net.Conn, error)

	// trunk is nil except in a Branch.
	trunk *Network

	mu       sync.Mutex
	reserved map[uint16]int
	visited  map[string]time.Time
	imposed  map[*Rules]func(place, reason string)
	proxies  map[*Proxy]bool
	// wasPublic holds the named sites that have had a public address.
	wasPublic map[string]bool
}

// Branch returns a network for one browser profile, on which rules can be imposed.
func (n *Network) Branch() *Network { return &Network{trunk: n.root()} }

func (n *Network) root() *Network {
	if n.trunk != nil {
		return n.trunk
	}
	return n
}

// Impose applies rules, to open connections too, until lift is called. `refused` hears of what they refuse.
func (n *Network) Impose(rules *Rules, refused func(place, reason string)) (lift func()) {
	n.mu.Lock()
	if n.imposed == nil {
		n.imposed = map[*Rules]func(string, string){}
	}
	n.imposed[rules] = refused
	proxies := slices.Collect(maps.Keys(n.proxies))
	n.mu.Unlock()
	for _, proxy := range proxies {
		proxy.cutOff(rules)
	}
	return func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		delete(n.imposed, rules)
	}
}

func (n *Network) rules() map[*Rules]func(place, reason string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return maps.Clone(n.imposed)
}

// Reserve keeps browsers away from one of qz's own ports until release is called.
func (n *Network) Reserve(port uint16) (release func()) {
	n.root().count(port, 1)
	return sync.OnceFunc(func() { n.root().count(port, -1) })
}

// IsOwn reports whether a URL is on one of the reserved ports.
func (n *Network) IsOwn(address string) bool {
	host, port, err := destination(address)
	return err == nil && isLoopbackHost(host) && n.root().count(port, 0) > 0
}

func (n *Network) count(port uint16, change int) int {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.reserved == nil {
		n.reserved = map[uint16]int{}
	}
	total := n.reserved[port] + change
	if total == 0 {
		delete(n.reserved, port)
	} else {
		n.reserved[port] = total
	}
	return total
}

// checkName applies the rules that need no DNS. A name that is refused is never looked up: a lookup is a way out too.
func (n *Network) checkName(host string, port uint16) error {
	// The browser's own services are pointed at such names, and are no one's finding.
	if isBelow(host, "invalid") {
		return &net.DNSError{Err: "no such host", Name: host, IsNotFound: true}
	}
	if slices.Contains(metadataNames, host) {
		return n.refuse(nil, host, port, "a cloud metadata service")
	}
	for rules := range n.rules() {
		if reason := rules.refusesName(host, port); reason != "" {
			return n.refuse(rules, host, port, reason)
		}
	}
	return nil
}

// addresses checks the name, resolves it once and checks every answer. Callers dial those
// literals, which leaves DNS no second chance to answer differently.
func (n *Network) addresses(ctx context.Context, host string, port uint16) ([]netip.AddrPort, error) {
	if err := n.checkName(host, port); err != nil {
		return nil, err
	}
	found, err := n.root().lookUp(ctx, host)
	if err != nil {
		return nil, err
	}
	allowed := make([]netip.AddrPort, len(found))
	for at, address := range found {
		if err := n.checkAddress(host, port, address); err != nil {
			return nil, err
		}
		allowed[at] = netip.AddrPortFrom(address.Unmap(), port)
	}
	return allowed, n.checkRebinding(host, port, found)
}

func (n *Network) checkAddress(host string, port uint16, address netip.Addr) error {
	if reason := neverOpened(address); reason != "" {
		return n.refuse(nil, host, port, reason)
	}
	if n.root().count(port, 0) > 0 && isThisComputer(unwrap(address)) {
		return n.refuse(nil, host, port, "one of qz's own ports")
	}
	for rules := range n.rules() {
		if reason := rules.refusesAddress(host, port, address); reason != "" {
			return n.refuse(rules, host, port, reason)
		}
	}
	return nil
}

// checkRebinding keeps a public site from turning its pages, which the browser trusts as one origin, on the intranet.
func (n *Network) checkRebinding(host string, port uint16, found []netip.Addr) error {
	for rules := range n.rules() {
		if !rules.isSite(host, port) {
			continue
		}
		n.mu.Lock()
		if n.wasPublic == nil {
			n.wasPublic = map[string]bool{}
		}
		n.wasPublic[host] = n.wasPublic[host] || slices.ContainsFunc(found, isPublic)
		rebound := n.wasPublic[host] && slices.ContainsFunc(found, func(address netip.Addr) bool { return !isPublic(address) })
		n.mu.Unlock()
		if rebound {
			return n.refuse(rules, host, port, "a public site whose name now gives a private address")
		}
	}
	return nil
}

func (n *Network) lookUp(ctx context.Context, host string) ([]netip.Addr, error) {
	if literal, ok := parseAddress(host); ok {
		return []netip.Addr{literal}, nil
	}
	if isLocalName(host) {
		return []netip.Addr{netip.MustParseAddr("127.0.0.1"), netip.IPv6Loopback()}, nil
	}
	if n.Resolve != nil {
		return n.Resolve(ctx, host)
	}
	return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
}

// refuse makes one decision into both the error and the log's line. `by` is nil for a rule that always holds.
func (n *Network) refuse(by *Rules, host string, port uint16, reason string) error {
	place := net.JoinHostPort(words.Clip(host, longestName), fmt.Sprint(port))
	failure := fault.New(fault.Blocked, "%s is %s, which qz never opens.", place, reason)
	if by != nil {
		failure = fault.New(fault.Blocked, "%s is %s.", place, reason).Advise("No tool can change that; tell the person if the task needs it.")
	}
	for rules, refused := range n.rules() {
		if rules.confined && by != nil {
			failure.Advise("This session may go to: %s. Only the person can widen that.", words.Clip(rules.String(), 300))
		}
		if rules == by || rules.confined {
			refused(place, reason)
		}
	}
	return failure
}

// Paces reports whether any navigation may have to wait for its turn.
func (n *Network) Paces() bool {
	for rules := range n.rules() {
		if len(rules.rates) > 0 {
			return true
		}
	}
	return false
}

// TakeTurn counts a navigation to a URL and returns 0, or returns how long it must wait before it asks again.
// Turns are counted across sessions, as the host sees them.
func (n *Network) TakeTurn(address string) time.Duration {
	host, _, _ := destination(address)
	intervals := map[string]time.Duration{}
	for rules := range n.rules() {
		for domain, interval := range rules.rates {
			if inDomain(host, domain) {
				intervals[domain] = max(intervals[domain], interval)
			}
		}
	}
	root := n.root()
	root.mu.Lock()
	defer root.mu.Unlock()
	var wait time.Duration
	for domain, interval := range intervals {
		wait = max(wait, time.Until(root.visited[domain].Add(interval)))
	}
	if root.visited == nil {
		root.visited = map[string]time.Time{}
	}
	for domain := range intervals {
		if wait == 0 {
			root.visited[domain] = time.Now()
		}
	}
	return wait
}
