package browser

import (
	"errors"

	"qz/internal/fault"
)

func (r *run) wasCutShort(err error) bool {
	ending := r.tab.Ending()
	return fault.Is(err, fault.DialogOpen) || (fault.Is(err, fault.TabClosed) && ending != nil && ending.Unasked && r.tab.profile.alive())
}

func (r *run) explainCut(err error, steps int) error {
	failure := fault.From(err)
	failure.Details = r.receipt.Report()
	progress := r.progress(steps)
	progress.Interrupted = true
	return failure.At(progress)
}

// explain adds to a failure whether anything was done, and where to go on.
func (r *run) explain(err error, steps int) error {
	failure := fault.From(err)
	if errors.Is(err, errGone) {
		failure = fault.New(fault.ElementNotReady, "the page navigated in the middle of the action.").Because(fault.PageNavigated)
	}
	if _, saysItself := errors.AsType[errUndone](err); !saysItself {
		failure = failure.At(r.progress(steps))
	}
	if report := r.receipt.Report(); len(report) > 0 && !fault.Is(err, fault.DialogOpen) {
		if len(failure.Details) > 0 {
			failure.Show("Changes so far:")
		}
		failure.Show(report...)
	}
	return failure
}

func (r *run) progress(steps int) fault.Progress {
	progress := fault.Progress{Step: r.step, Steps: steps, Sent: fault.SentNothing}
	if r.sent && r.toCome > 0 {
		progress.Sent = fault.SentPart
	} else if r.sent {
		progress.Sent = fault.SentAll
	}
	return progress
}
