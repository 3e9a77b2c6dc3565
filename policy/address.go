package policy

import (
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

var metadataAddresses = []netip.Addr{
	netip.MustParseAddr("168.63.129.16"),   // Azure
	netip.MustParseAddr("100.100.100.200"), // Alibaba
	netip.MustParseAddr("192.0.0.192"),     // Oracle
	netip.MustParseAddr("fd00:ec2::254"),   // AWS
	netip.MustParseAddr("fd20:ce::254"),    // Google
}

var metadataNames = []string{"metadata.google.internal", "metadata.goog"}

// ipv4Wrappers maps each IPv6 range that embeds an IPv4 address to the byte at which that address starts.
var ipv4Wrappers = map[netip.Prefix]int{
	netip.MustParsePrefix("64:ff9b::/96"):    12,
	netip.MustParsePrefix("64:ff9b:1::/48"):  12,
	netip.MustParsePrefix("::ffff:0:0:0/96"): 12,
	netip.MustParsePrefix("::/96"):           12,
	netip.MustParsePrefix("2002::/16"):       2,
}

// specialRanges are IANA's special-purpose blocks, and multicast. For IPv6, only those inside 2000::/3 need listing.
var specialRanges = prefixes(`
	0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24
	192.31.196.0/24 192.52.193.0/24 192.88.99.0/24 192.168.0.0/16 192.175.48.0/24 198.18.0.0/15 198.51.100.0/24
	203.0.113.0/24 224.0.0.0/3
	2001::/23 2001:db8::/32 2002::/16 2620:4f:8000::/48 3fff::/20`)

var globalIPv6 = netip.MustParsePrefix("2000::/3")

func prefixes(list string) (all []netip.Prefix) {
	for _, each := range strings.Fields(list) {
		all = append(all, netip.MustParsePrefix(each))
	}
	return all
}

func isPublic(address netip.Addr) bool {
	address = address.WithZone("").Unmap()
	inRange := func(prefix netip.Prefix) bool { return prefix.Contains(address) }
	global := address.Is4() || globalIPv6.Contains(address)
	return global && !slices.ContainsFunc(specialRanges, inRange) && neverOpened(address) == ""
}

// neverOpened returns the reason why no browser may connect to an address, or "" if there is none.
func neverOpened(address netip.Addr) string {
	address = unwrap(address)
	switch {
	case slices.Contains(metadataAddresses, address):
		return "a cloud metadata address"
	case address.IsLinkLocalUnicast() || address.IsLinkLocalMulticast():
		return "a link-local address"
	}
	return ""
}

// unwrap returns the IPv4 address that an IPv6 address embeds, or else the address itself without its zone.
func unwrap(address netip.Addr) netip.Addr {
	address = address.WithZone("")
	if address.IsLoopback() || address.IsUnspecified() {
		return address.Unmap()
	}
	for prefix, start := range ipv4Wrappers {
		if prefix.Contains(address) {
			return netip.AddrFrom4([4]byte(address.AsSlice()[start : start+4]))
		}
	}
	return address.Unmap()
}

// isThisComputer reports whether an address is local. It says yes if the network interfaces cannot be listed.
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

// parseAddress parses a host as an IP address in the way a browser does, so 2852039166 and 0xa9.254.43518 are valid.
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
