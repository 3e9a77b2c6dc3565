package session

import (
	"context"
	"crypto/rand"
	"time"

	"qz/internal/browser"
	"qz/internal/browser/wait"
	"qz/policy"
)

const (
	// LongestRecording is a little less than the time for which the request to the person can be answered.
	LongestRecording = 29 * time.Minute
	windowInterval   = 100 * time.Millisecond
)

// Recording is the person's turn in a session, in which qz records what they do. It outlasts the call that began it.
type Recording struct {
	// Request is what the person answers to end the recording.
	Request policy.Action
	// ApprovalID is that of the request.
	ApprovalID string
	// Pages gets the address of each page that the recording reaches.
	Pages <-chan string
	// Ended is closed once the steps are in the journal. The fields below are set before that.
	Ended chan struct{}
	// Result is nil if the person has declined, or has stopped the session.
	Result   any
	TimedOut bool
}

// RecordingOf returns the session's recording, or nil if it has none whose result is still to be collected.
func RecordingOf(s *Session) *Recording { return s.recording.Load() }

// IsRecording reports whether the person is being recorded in a session.
func IsRecording(s *Session) bool {
	recording := s.recording.Load()
	return recording != nil && !wait.IsClosed(recording.Ended)
}

// ForgetRecording is for a recording whose result has been collected.
func ForgetRecording(s *Session, recording *Recording) {
	s.Claim(recording.Request)
	s.recording.CompareAndSwap(recording, nil)
}

// StartRecording records until the person answers the request or closes the session's tabs. `keep` then gets the steps,
// and returns the Result. If the session has a recording already, StartRecording returns that.
func StartRecording(ctx context.Context, s *Session, message string, keep func(browser.Recording) any) *Recording {
	// Values sets the request apart from that of an earlier recording, which the person may have declined.
	request := policy.Action{Handover: true, What: message, Values: rand.Text()}
	s.startingToRecord.Lock()
	defer s.startingToRecord.Unlock()
	if other := s.recording.Load(); other != nil {
		return other
	}
	recorder, held := browser.Record(ctx, s), s.Held(request)
	recording := &Recording{Request: request, ApprovalID: held.ID, Pages: recorder.Pages, Ended: make(chan struct{})}
	s.recording.Store(recording)
	ctx, leave := context.WithoutCancel(ctx), s.Occupy()
	go func() {
		defer leave()
		defer close(recording.Ended)
		if s.awaitRecordingEnd(recording, held) {
			recording.Result = keep(recorder.Finish(ctx))
		} else {
			recorder.Abandon(ctx)
		}
	}()
	return recording
}

// awaitRecordingEnd returns whether the steps are wanted. Closing the window answers the request.
func (s *Session) awaitRecordingEnd(recording *Recording, held policy.Approval) bool {
	for began := time.Now(); ; {
		select {
		case <-held.Answered():
			verdict, _ := s.VerdictOn(held.ID)
			return verdict != policy.Denied && !wait.IsClosed(s.closing)
		case <-s.closing:
			return false
		case <-time.After(windowInterval):
		}
		if _, isOpen := s.VerdictOn(held.ID); !isOpen && !wait.IsClosed(held.Answered()) {
			return false
		}
		recording.TimedOut = time.Since(began) > LongestRecording
		if len(s.Tabs()) == 0 || recording.TimedOut {
			_ = s.Approve(held.ID, false) // If the request has gone, the next round finds that.
		}
	}
}
