package policy

import (
	"net/netip"
	"sync"
)

// Keep lets only this network's browsers connect to one of qz's ports, until release is called.
func (n *Network) Keep(port uint16) (release func()) {
	kept := &n.root().kept
	kept.Store(port, n)
	return sync.OnceFunc(func() { kept.CompareAndDelete(port, n) })
}

func (n *Network) isKeptByAnother(address netip.Addr, port uint16) bool {
	owner, isKept := n.root().kept.Load(port)
	return isKept && owner != n && isThisComputer(unwrap(address))
}
