package browser

import (
	"errors"
	"fmt"

	"qz/internal/fault"
)

func (r *run) wasCutShort(err error) bool {
	ending := r.tab.Ending()
	return fault.Is(err, fault.DialogOpen) || (fault.Is(err, fault.TabClosed) && ending != nil && ending.Unasked && r.tab.profile.alive())
}

func (r *run) explainCut(err error, steps int) error {
	failure := fault.From(err)
	failure.Details = r.receipt.Report()
	switch {
	case steps == 1:
		failure.Message += " Only part of the action's input was sent."
	case r.toCome > 0:
		failure.Message = fmt.Sprintf("in step %d of %d, %s Only part of its input was sent, and no later step was run.", r.step, steps, failure.Message)
	default:
		failure.Message = fmt.Sprintf("after step %d of %d, %s Afterwards, go on from step %d.", r.step, steps, failure.Message, r.step+1)
	}
	return failure
}

// explain adds to a failure whether anything was done, and where to go on.
func (r *run) explain(err error, steps int) error {
	failure := fault.From(err)
	if errors.Is(err, errGone) {
		failure = fault.New(fault.ElementNotReady, "the page navigated in the middle of the action.")
	}
	if _, saysItself := errors.AsType[errUndone](err); !saysItself {
		if steps > 1 {
			failure.Message = fmt.Sprintf("step %d of %d: %s", r.step, steps, failure.Message)
		}
		failure.Message += " " + r.effect()
	}
	if report := r.receipt.Report(); len(report) > 0 && !fault.Is(err, fault.DialogOpen) {
		if len(failure.Details) > 0 {
			failure.Show("Changes so far:")
		}
		failure.Show(report...)
	}
	return failure
}

func (r *run) effect() string {
	earlier := fmt.Sprintf("Steps 1 to %d were done", r.step-1)
	if r.step == 2 {
		earlier = "Step 1 was done"
	}
	switch {
	case r.step <= 1 && r.sent:
		return "Input was sent and may have taken effect."
	case r.step <= 1:
		return "Nothing was sent."
	case r.sent:
		return earlier + ". This step's input was sent and may have taken effect."
	}
	return fmt.Sprintf("This step sent nothing. %s; go on from step %d.", earlier, r.step)
}
