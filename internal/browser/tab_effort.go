package browser

import (
	"sync/atomic"
	"time"
)

// effortTimeout is how long the inspector counts as working after it last said so. It says so every second, unless it
// is in one long step of layout, or has called a handler of the page's that never returns.
const effortTimeout = 15 * time.Second

// inspectorEffort knows whether a long command of qz's own is what keeps a page from answering.
type inspectorEffort struct{ announced atomic.Pointer[time.Time] }

func (e *inspectorEffort) set(isWorking bool) {
	if isWorking {
		e.announced.Store(new(time.Now()))
	} else {
		e.announced.Store(nil)
	}
}

func (e *inspectorEffort) isWorking() bool {
	announced := e.announced.Load()
	return announced != nil && time.Since(*announced) < effortTimeout
}
