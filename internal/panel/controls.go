package panel

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"qz/internal/browser"
	"qz/internal/session"
	"qz/internal/store"
	"qz/internal/words"
	"qz/policy"
)

const (
	longestNote   = 400
	touchPatience = 10 * time.Second
)

var errEnded = errors.New("that session has ended")

// order is what the page sends for any control.
type order struct {
	Session, ID string
	State       session.State
	Verdict     policy.Verdict
	Note        string
	Touch       browser.Touch
}

// orderFor reads an order that concerns a live session.
func (p *Panel) orderFor(r *http.Request) (given order, live *session.Session, err error) {
	if err := json.NewDecoder(r.Body).Decode(&given); err != nil {
		return given, nil, err
	} else if live = p.Sessions.Find(given.Session); live == nil {
		return given, nil, errEnded
	}
	return given, live, nil
}

// noteDeed puts what the person did among a session's steps.
func noteDeed(live *session.Session, deed string) {
	live.Note(store.Entry{Tool: "person", Text: deed})
}

func (p *Panel) control(_ http.ResponseWriter, r *http.Request) error {
	given, live, err := p.orderFor(r)
	deed := map[session.State]string{session.Active: "resumed the session", session.Paused: "paused the session", session.Stopped: "stopped the session"}[given.State]
	if err != nil {
		return err
	} else if deed == "" {
		return errors.New("there is no such state")
	}
	noteDeed(live, deed)
	if live.SetState(given.State); given.State == session.Stopped {
		p.Sessions.Approvals.Forget(live.ID, false)
	}
	return nil
}

func (p *Panel) steer(_ http.ResponseWriter, r *http.Request) error {
	given, live, err := p.orderFor(r)
	note := strings.Join(strings.Fields(given.Note), " ")
	if err != nil {
		return err
	} else if note == "" || words.Len(note) > longestNote {
		return fmt.Errorf("a note has 1 to %d characters", longestNote)
	} else if live.Driver() != nil {
		return p.callTask(r.Context(), live, map[string]string{"action": "steer", "message": note, "clientMessageId": given.ID})
	} else if err := live.Steer(live.Secrets().Mask(note)); err != nil {
		return err
	}
	noteDeed(live, "said: "+note)
	return nil
}

func (p *Panel) answer(_ http.ResponseWriter, r *http.Request) error {
	var given order
	if err := json.NewDecoder(r.Body).Decode(&given); err != nil {
		return err
	} else if !slices.Contains([]policy.Verdict{policy.ApprovedOnce, policy.ApprovedSite, policy.Denied}, given.Verdict) {
		return errors.New("there is no such answer")
	}
	held, err := p.Sessions.Approvals.Answer(given.ID, given.Verdict)
	if live := p.Sessions.Find(held.Session); live != nil && err == nil && held.Handover {
		noteDeed(live, map[bool]string{false: "did as asked: ", true: "could not: "}[given.Verdict == policy.Denied]+held.What)
	} else if live != nil && err == nil {
		verb := map[policy.Verdict]string{policy.ApprovedOnce: "approved", policy.ApprovedSite: "approved the whole site, to", policy.Denied: "denied"}[given.Verdict]
		noteDeed(live, verb+": "+held.String())
	}
	return err
}

func (p *Panel) touch(_ http.ResponseWriter, r *http.Request) error {
	given, live, err := p.orderFor(r)
	if err != nil {
		return err
	}
	tab := live.LatestTab()
	if tab == nil || !isHandedOver(live) {
		return errors.New("pause the session before you use its page")
	}
	ctx, cancel := context.WithTimeout(r.Context(), touchPatience)
	defer cancel()
	// Any input but more text may send a form, and put its password into a URL.
	if given.Touch.Kind != "text" && given.Touch.Key != "Backspace" {
		for _, password := range tab.TypedPasswords(ctx) {
			live.RememberPassword(password)
		}
	}
	return tab.Touch(ctx, given.Touch)
}
