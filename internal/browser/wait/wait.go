// Package wait holds the small helpers for waiting with a deadline that the browser packages share.
package wait

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// For adds a deadline to a blocking call that takes no context. If ctx ends first, the call runs on unobserved.
func For[T any](ctx context.Context, call func() (T, error)) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	var none T
	if FreshErr(ctx) != nil {
		return none, context.Cause(ctx)
	}
	done := make(chan outcome, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- outcome{err: fmt.Errorf("a library panicked: %v", cause)}
			}
		}()
		value, err := call()
		done <- outcome{value, err}
	}()
	select {
	case result := <-done:
		return result.value, result.err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}

// Do is For for a call that returns only an error.
func Do(ctx context.Context, call func() error) error {
	_, err := For(ctx, func() (struct{}, error) { return struct{}{}, call() })
	return err
}

// Detached runs work for at most limit, even if ctx has ended. It is for clean-up, which must be tried and must not
// hang.
func Detached(ctx context.Context, limit time.Duration, work func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit)
	defer cancel()
	return work(ctx)
}

// Sleep returns early, with the cause, if ctx ends.
func Sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Until waits for a channel to close. It returns early, with the cause, if ctx ends.
func Until(ctx context.Context, signal <-chan struct{}) error {
	select {
	case <-signal:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// IsClosed reports whether a channel has been closed, without waiting.
func IsClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// IsDeadline reports whether err means that time ran out.
func IsDeadline(err error) bool { return errors.Is(err, context.DeadlineExceeded) }
