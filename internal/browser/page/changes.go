package page

import (
	"time"

	"qz/internal/browser/event"
)

// The commands that follow what an action causes, in the order of their use.
var (
	// TakeBaseline remembers the tree, and begins to watch the document for changes.
	TakeBaseline = survey[None, None]("takeBaseline")
	// Arm makes the tracker follow the work that the next input causes.
	Arm = signal("arm")
	// Settle waits for that work to finish. It can also end the press before it, and do the FollowUp after it.
	Settle = command[SettleRequest, Settled]("settle")
	// Paint waits for two frames.
	Paint = signal("paint")
	// Compare lists what differs from the baseline.
	Compare = survey[CompareRequest, Changes]("changes")
	// Release ends a call. What changes from then on is the page's own doing.
	Release = signal("release")
)

// SettleRequest is the request of Settle.
type SettleRequest struct {
	// Limit is the longest time to wait.
	Limit Milliseconds `json:"limit"`
	// Loading is true if the work is the loading of the document, and not an action's.
	Loading bool `json:"loading"`
	// Paint also waits for a frame in which nothing new starts.
	Paint bool `json:"paint"`
	// NoteMessages notes the messages that come and go during the wait.
	NoteMessages bool `json:"noteMessages"`
	// EndPress first ends the guarded press. Unless that hit, nothing else is done.
	EndPress bool     `json:"endPress"`
	FollowUp FollowUp `json:"followUp"`
}

func (r SettleRequest) waits() time.Duration { return r.Limit.Duration() }

// Settled is the reply of Settle.
type Settled struct {
	Press PressOutcome `json:"press,omitempty"`
	// Pending is the work that had not finished at the limit.
	Pending event.Pending `json:"pending"`
	// LateTimer is the time until a timer fires that was too long to wait for.
	LateTimer Milliseconds `json:"lateTimer"`
	Answers   Answers      `json:"answers"`
}

// CompareRequest lists the fields that the call has set, by the number of their document. The caller knows their new
// values, so those are not reported as changes.
type CompareRequest struct {
	Fields map[int][]Expected `json:"fields"`
}

// ChangedLine is a line of the tree that came (+), went (-) or changed (~).
type ChangedLine struct {
	Sign string `json:"sign"`
	Text string `json:"text"`
	// Urgent is true for a line in a dialog, an alert, a status or an open menu.
	Urgent bool `json:"urgent"`
}

// Changes is the reply of Compare.
type Changes struct {
	Lines []ChangedLine `json:"lines"`
	// Reordered are the lines whose order changed, as they are now.
	Reordered []string `json:"reordered"`
	// Passed are the messages that came and went.
	Passed []string `json:"passed"`
	// Looks are changes of class or style. They are listed only if no line changed.
	Looks []string `json:"looks"`
	// Reset are the fields that the call set, and that the page then put back as they were.
	Reset []string `json:"reset"`
	// Expected counts the lines that are left out because they differ only in the fields of the request.
	Expected int `json:"expected"`
	// Title is set if the action changed it.
	Title string      `json:"title"`
	Focus FocusChange `json:"focus,omitempty"`
	// LongestTask is the length of the longest task that the action may have caused, if one took 50 ms or more.
	LongestTask Milliseconds `json:"longestTask,omitempty"`
}
