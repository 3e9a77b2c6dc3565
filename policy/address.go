// Package policy decides where a browser may go and which files it may touch.
package policy

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"

	"qz/internal/fault"
)

var metadataAddresses = []netip.Addr{
	netip.MustParseAddr("168.63.129.16"),   // Azure
	netip.MustParseAddr("100.100.100.200"), // Alibaba
	netip.MustParseAddr("192.0.0.192"),     // Oracle
	netip.MustParseAddr("fd00:ec2::254"),   // AWS
	netip.MustParseAddr("fd20:ce::254"),    // Google
}

var metadataNames = []string{"metadata.google.internal", "metadata.goog"}

// wrappers are the IPv6 ranges that carry an IPv4 address, and the byte at which it starts.
var wrappers = map[netip.Prefix]int{
	netip.MustParsePrefix("64:ff9b::/96"):    12,
	netip.MustParsePrefix("64:ff9b:1::/48"):  12,
	netip.MustParsePrefix("::ffff:0:0:0/96"): 12,
	netip.MustParsePrefix("::/96"):           12,
	netip.MustParsePrefix("2002::/16"):       2,
}

// Network holds the rules that every browser obeys. The zero value uses the real network.
type Network struct {
	// Resolve and Dial replace the system's, for tests.
	Resolve func(ctx context.Context, host string) ([]netip.Addr, error)
	Dial    func(ctx context.Context, address netip.AddrPort) (net.Conn, error)

	mu       sync.Mutex
	reserved map[uint16]int
}

// Reserve keeps browsers away from one of qz's own ports until release is called.
func (n *Network) Reserve(port uint16) (release func()) {
	n.count(port, 1)
	return sync.OnceFunc(func() { n.count(port, -1) })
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

// addresses checks the name, resolves it once and checks every answer. Callers dial those
// literals, which leaves DNS no second chance to answer differently.
func (n *Network) addresses(ctx context.Context, host string, port uint16) ([]netip.AddrPort, error) {
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	if slices.Contains(metadataNames, host) {
		return nil, refusal(host, port, "a cloud metadata service")
	}
	found, err := n.lookUp(ctx, host)
	if err != nil {
		return nil, err
	}
	allowed := make([]netip.AddrPort, len(found))
	for at, address := range found {
		if reason := n.forbids(address, port); reason != "" {
			return nil, refusal(host, port, reason)
		}
		allowed[at] = netip.AddrPortFrom(address.Unmap(), port)
	}
	return allowed, nil
}

func (n *Network) lookUp(ctx context.Context, host string) ([]netip.Addr, error) {
	if literal, ok := parseAddress(host); ok {
		return []netip.Addr{literal}, nil
	}
	if host == "localhost" || strings.HasSuffix(host, ".localhost") {
		return []netip.Addr{netip.MustParseAddr("127.0.0.1"), netip.IPv6Loopback()}, nil
	}
	if strings.HasSuffix(host, ".invalid") {
		return nil, &net.DNSError{Err: "no such host", Name: host, IsNotFound: true}
	}
	if n.Resolve != nil {
		return n.Resolve(ctx, host)
	}
	return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
}

// forbids names the reason why no browser may connect to an address, or returns "".
func (n *Network) forbids(address netip.Addr, port uint16) string {
	address = unwrap(address.WithZone(""))
	switch {
	case slices.Contains(metadataAddresses, address):
		return "a cloud metadata address"
	case address.IsLinkLocalUnicast() || address.IsLinkLocalMulticast():
		return "a link-local address"
	case n.count(port, 0) > 0 && isThisComputer(address):
		return "one of qz's own ports"
	}
	return ""
}

func unwrap(address netip.Addr) netip.Addr {
	if address.IsLoopback() || address.IsUnspecified() {
		return address.Unmap()
	}
	for prefix, start := range wrappers {
		if prefix.Contains(address) {
			return netip.AddrFrom4([4]byte(address.AsSlice()[start : start+4]))
		}
	}
	return address.Unmap()
}

func isThisComputer(address netip.Addr) bool {
	if address.IsLoopback() || address.IsUnspecified() {
		return true
	}
	own, err := net.InterfaceAddrs()
	return err != nil || slices.ContainsFunc(own, func(each net.Addr) bool {
		prefix, err := netip.ParsePrefix(each.String())
		return err == nil && prefix.Addr().Unmap() == address
	})
}

// parseAddress reads a host as a browser does, for which 2852039166 and 0xa9.254.43518 are addresses.
func parseAddress(host string) (netip.Addr, bool) {
	if address, err := netip.ParseAddr(host); err == nil {
		return address, true
	}
	parts := strings.Split(host, ".")
	if len(parts) > 4 {
		return netip.Addr{}, false
	}
	var whole uint64
	for at, part := range parts {
		bits := 8
		if at == len(parts)-1 {
			bits = 8 * (4 - at)
		}
		number, err := strconv.ParseUint(part, 0, bits)
		if err != nil || strings.ContainsAny(part, "_o") || strings.HasPrefix(part, "0b") {
			return netip.Addr{}, false
		}
		whole = whole<<bits | number
	}
	return netip.AddrFrom4([4]byte{byte(whole >> 24), byte(whole >> 16), byte(whole >> 8), byte(whole)}), true
}

func refusal(host string, port uint16, reason string) error {
	place := net.JoinHostPort(host, fmt.Sprint(port))
	return fault.New(fault.Blocked, "%s is %s, which qz never opens.", place, reason)
}
