package catalog

import (
	"context"
	"fmt"
	"regexp"
	"time"

	"qz/internal/fault"
	"qz/internal/session"
	"qz/internal/words"
)

// personMark is in no other part of a result, so that nothing can pass for the person's words.
var personMark = regexp.MustCompile(`(?i)<(\s*/?\s*from.?the.?person)`)

func disarmed(text string) string { return personMark.ReplaceAllString(text, "‹$1") }

func fromThePerson(notes []string) (text string) {
	for _, note := range notes {
		text = words.Join("\n", text, fmt.Sprintf("<from-the-person>%s</from-the-person>", disarmed(note)))
	}
	return text
}

// Proceed returns once the person lets the session's calls run.
func (g gate) Proceed(ctx context.Context) error {
	for {
		state, changed := g.call.Session.State()
		// What the person has said of an agent's own session holds in the others that it names.
		if own := g.call.Caller.Own(); own != nil && state == session.Active {
			state, changed = own.State()
		}
		switch state {
		case session.Active:
			return nil
		case session.Stopped:
			return errStopped()
		}
		g.call.Progress("the person has paused this session")
		if resumed, err := g.awaitPerson(ctx, changed, nil); err != nil {
			return err
		} else if !resumed {
			return fault.New(fault.Aborted, "the person has paused this session.").Advise("Send what is left again, with a long timeout: it waits until they resume.")
		}
	}
}

func errStopped() *fault.Error {
	return fault.New(fault.Aborted, "the person has stopped this session.").Advise("Do not go on, here or in another session, until they tell you to.")
}

// awaitPerson reports whether `done` came before `givenUp` and the deadline. Unless the caller
// gave a timeout, the wait is not taken from the call's time, and the call of a script or task waits as long as that may.
func (g gate) awaitPerson(ctx context.Context, done, givenUp <-chan struct{}) (bool, error) {
	deadline, _ := ctx.Deadline()
	if outer, limited := g.clock.Context.Deadline(); (g.call.Nested() || g.call.turn.Driver != nil) && !g.patient && limited {
		deadline = outer
	}
	limit := time.Until(deadline)
	limit -= min(answerMargin, limit/3)
	if !g.patient {
		g.clock.move(limit)
		defer func(began time.Time) { g.clock.move(time.Since(began) - limit) }(time.Now())
	}
	select {
	case <-done:
		return true, nil
	case <-givenUp:
	case <-time.After(limit):
	case <-ctx.Done():
		if cause := context.Cause(ctx); !fault.Is(fault.From(cause), fault.ToolTimeout) {
			return false, cause
		}
	}
	return false, nil
}
