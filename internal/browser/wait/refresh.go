package wait

import "context"

type refreshKey struct{}

// WithRefresh is for a context that should end for a reason which it may hear of late, such as a client that has gone.
// refresh must look at that reason now and, if it holds, return only once the context has ended. Any refresh that ctx
// has already runs first.
func WithRefresh(ctx context.Context, refresh func()) context.Context {
	return context.WithValue(ctx, refreshKey{}, func() {
		runRefresh(ctx)
		refresh()
	})
}

// FreshErr is ctx.Err, after a look at the reasons given to WithRefresh. Use it before work that cannot be undone.
func FreshErr(ctx context.Context) error {
	runRefresh(ctx)
	return ctx.Err()
}

func runRefresh(ctx context.Context) {
	if refresh, ok := ctx.Value(refreshKey{}).(func()); ok {
		refresh()
	}
}
