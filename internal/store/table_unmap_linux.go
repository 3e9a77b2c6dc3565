package store

import (
	"time"

	bolt "go.etcd.io/bbolt"
	"golang.org/x/sys/unix"
)

// keepUnmapping returns the store's pages to the system's file cache until it is stopped. bbolt reads through a memory
// map, so the process would otherwise grow by the size of each table that it copies or deletes.
func (ts Tables) keepUnmapping() (stop func()) {
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-stopping:
				return
			case <-time.After(20 * time.Millisecond):
			}
			// The map stays in place during a transaction. A failure costs only memory.
			_ = ts.db.View(func(tx *bolt.Tx) error {
				_, _, _ = unix.Syscall(unix.SYS_MADVISE, tx.DB().Info().Data, uintptr(tx.Size()), unix.MADV_DONTNEED)
				return nil
			})
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}
