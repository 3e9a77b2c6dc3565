package browser

import (
	"context"
	"reflect"

	"qz/internal/browser/engine"
)

// reachFrames has the overrides set in each frame of another process, before that frame's scripts run.
func (t *Tab) reachFrames(ctx context.Context) error {
	e := &t.emulator
	if e.holdsFrames || reflect.ValueOf(e.current()).IsZero() {
		return nil
	}
	if e.beginHolding == nil {
		e.beginHolding = t.listenForFrames()
	}
	err := e.beginHolding(ctx)
	e.holdsFrames = err == nil
	return err
}

func (t *Tab) listenForFrames() (begin func(context.Context) error) {
	e := &t.emulator
	e.mu.Lock()
	e.frames = map[*emulatedProcess]bool{}
	e.mu.Unlock()
	return t.session.HoldFrames(func(frame *engine.HeldFrame) {
		process := &emulatedProcess{Commander: frame, isFrame: true, turn: make(chan struct{}, 1)}
		// A browser that qz starts gives no tab's process to the frames of another tab.
		process.mayBeShared = t.profile.attached != nil
		e.mu.Lock()
		e.frames[process] = true
		e.mu.Unlock()
		frame.WhenGone(func() { t.frameGone(process) })
		timeout := frameTimeout
		if frame.IsNew {
			timeout = parseTimeout // Its process may still be starting.
		}
		_ = process.updateFrame(context.Background(), e, timeout) // The next update tries again, and reports a failure.
	})
}

func (t *Tab) frameGone(process *emulatedProcess) {
	e := &t.emulator
	e.mu.Lock()
	delete(e.frames, process)
	e.framesGone++
	e.mu.Unlock()
	t.applyOverridesUnasked(context.Background(), unaskedTimeout)
}
