package browser

import (
	"context"
	"fmt"
	"time"

	"qz/internal/browser/wait"
	"qz/internal/fault"
	"qz/internal/words"
)

// optionalWait is how long the element of an optional step has to appear. A banner often comes just after its page.
const optionalWait = 700 * time.Millisecond

// skipIfAbsent reports whether an optional step's element is absent, and says so in the receipt.
func (r *run) skipIfAbsent(ctx context.Context, step Step) (isAbsent bool, err error) {
	for end := endOfWait(ctx, optionalWait); ; {
		var found *Matches
		err := r.tab.acrossNavigations(ctx, func() (err error) {
			found, err = r.tab.search(ctx, step.Query, searching{action: step.Action, limit: 1})
			return err
		})
		isStale := fault.Is(err, fault.StaleElement)
		if isStale {
			found = &Matches{}
		} else if err != nil || found.rowToHover != nil || (len(found.Elements) > 0 && !found.Elements[0].hidden) {
			return false, err
		}
		if isStale || time.Now().After(end) {
			r.noteSkipped(step, found)
			return true, nil
		}
		if err := wait.Sleep(ctx, longestRetryDelay); err != nil {
			return false, err
		}
	}
}

func (r *run) noteSkipped(step Step, found *Matches) {
	which := "Skipped"
	if r.steps > 1 {
		which = fmt.Sprintf("Skipped step %d", r.step)
	}
	sentence := words.Join(" ", fmt.Sprintf("%s: nothing visible matches %s.", which, step.Query), found.Absence())
	r.did("%s", sentence)
	if r.steps > 1 {
		r.note("%s", sentence)
	}
	r.receipt.Skipped = append(r.receipt.Skipped, r.step)
}
