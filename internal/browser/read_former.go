package browser

import (
	"context"

	"qz/internal/browser/durable"
	"qz/internal/fault"
)

type formerNamesKey struct{}

// WithFormerNames is for a Skill that may have been saved by the first release, which named some elements differently.
// Its queries find what they found then, and fail where they would now find another element.
func WithFormerNames(ctx context.Context, isFormer bool) context.Context {
	return context.WithValue(ctx, formerNamesKey{}, isFormer)
}

func usesFormerNames(ctx context.Context) bool { return ctx.Value(formerNamesKey{}) == true }

func renamedError(q Query, line string) error {
	return fault.New(fault.AmbiguousElement,
		"%s now matches an element that an earlier qz named differently, so the Skill may mean another one.", q).
		Show(line).
		Advise("Save the Skill again. Or check each name in its flow.js, and add the line `%s`.", durable.NamesMark)
}
