package store

import (
	"context"
	"sync"
)

// lockedTables maps the name of each table that is being written to a channel that closes when the write ends.
var lockedTables sync.Map

// lockTable waits until no other write has the table. An import takes many transactions, and a write between two of
// them would be lost.
func lockTable(ctx context.Context, name string) (unlock func(), err error) {
	own := make(chan struct{})
	for {
		other, isLocked := lockedTables.LoadOrStore(name, own)
		if !isLocked {
			return func() {
				lockedTables.Delete(name)
				close(own)
			}, nil
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
