//go:build !linux

package store

// keepUnmapping leaves the store's mapped pages to the system, which takes them back when it needs the memory.
func (Tables) keepUnmapping() (stop func()) { return func() {} }
