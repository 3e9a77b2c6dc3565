package fault

import "fmt"

// Sent says how much of a step's input has reached the page.
type Sent string

// A step begins at SentNothing. Journals store these strings.
const (
	SentNothing Sent = "nothing"
	// SentPart means that the step had more input to send.
	SentPart Sent = "part"
	SentAll  Sent = "all"
)

// Progress is how far a call had come when it failed.
type Progress struct {
	// Step counts from 1, and Steps is how many the call has. Both are 0 for a call that never began.
	Step  int  `json:"step,omitempty"`
	Steps int  `json:"steps,omitempty"`
	Sent  Sent `json:"sent"`
	// Interrupted is true if the step itself did not fail: its input opened a dialog, or closed the tab.
	Interrupted bool `json:"interrupted,omitempty"`
}

// At records how far the call had come, and adds that to the message.
func (e *Error) At(progress Progress) *Error {
	e.Progress = &progress
	if progress.Interrupted {
		return e.Surround(progress.describeInterruption())
	}
	return e.Surround(progress.describeFailure())
}

// describeInterruption returns the words that go before and after the cause.
func (p Progress) describeInterruption() (before, after string) {
	switch {
	case p.Steps <= 1:
		return "", " Only part of the action's input was sent."
	case p.Sent == SentPart:
		return fmt.Sprintf("in step %d of %d, ", p.Step, p.Steps),
			" Only part of its input was sent, and no later step was run."
	}
	return fmt.Sprintf("after step %d of %d, ", p.Step, p.Steps),
		fmt.Sprintf(" Afterwards, go on from step %d.", p.Step+1)
}

// describeFailure returns the words that go before and after the cause.
func (p Progress) describeFailure() (before, after string) {
	if p.Steps > 1 {
		before = fmt.Sprintf("step %d of %d: ", p.Step, p.Steps)
	}
	earlier := fmt.Sprintf("Steps 1 to %d were done", p.Step-1)
	if p.Step == 2 {
		earlier = "Step 1 was done"
	}
	switch {
	case p.Step <= 1 && p.Sent == SentNothing:
		return before, " Nothing was sent."
	case p.Step <= 1:
		return before, " Input was sent and may have taken effect."
	case p.Sent == SentNothing:
		return before, fmt.Sprintf(" This step sent nothing. %s; go on from step %d.", earlier, p.Step)
	}
	return before, fmt.Sprintf(" %s. This step's input was sent and may have taken effect.", earlier)
}
