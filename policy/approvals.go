package policy

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"qz/internal/words"
)

const (
	approvalLife  = 30 * time.Minute
	mostApprovals = 200
)

// Action is something that needs a person's consent.
type Action struct {
	// Site is an origin, and Page the URL, of the frame in which it would happen. Consent to a Skill has neither.
	Site string `json:"site"`
	Page string `json:"page"`
	// Script is true for running code in the page, which is held once for each site.
	Script bool `json:"script,omitempty"`
	// Handover asks the person to do something themselves, which What then says.
	Handover bool `json:"handover,omitempty"`
	// Picture shows what would be pressed.
	Picture []byte `json:"-"`
	// What is like `press button "Pay"`. Row and Shown help the person to judge it.
	What  string   `json:"what"`
	Row   string   `json:"row,omitempty"`
	Shown []string `json:"shown,omitempty"`
	// Values is all that the form would send, passwords included. It is only ever hashed.
	Values string `json:"-"`
}

// Same reports whether consent to one action is consent to the other.
func (a Action) Same(other Action) bool { return a.digest() == other.digest() }

func (a Action) digest() [sha256.Size]byte {
	if a.Script {
		return sha256.Sum256([]byte(a.Site))
	}
	return sha256.Sum256(fmt.Appendf(nil, "%q", []string{a.Site, a.Page, a.What, a.Row, a.Values}))
}

// String is the action on one line, with the page's words in quotes.
func (a Action) String() string {
	row := ""
	if a.Row != "" {
		row = "at " + words.Quote(a.Row)
	}
	return words.Join(" on ", words.Join(" ", a.What, row), a.Site)
}

// NeedsApproval reports whether a --confirm mode applies on a site. `loggedIn` is true of a profile with the person's logins.
func NeedsApproval(mode string, loggedIn bool, site string) bool {
	if mode == "always" || mode == "never" {
		return mode == "always"
	}
	host, _, err := destination(site)
	return loggedIn && site != "about:blank" && (err != nil || !isLoopbackHost(host))
}

// Verdict is a person's answer.
type Verdict string

// The answers. ApprovedSite holds for all that the session goes on to do on that site.
const (
	Unanswered   Verdict = ""
	ApprovedOnce Verdict = "once"
	ApprovedSite Verdict = "site"
	Denied       Verdict = "denied"
)

// Approval is a held action.
type Approval struct {
	ID string `json:"id"`
	Action
	Session string    `json:"session"`
	Asked   time.Time `json:"asked"`
	Verdict Verdict   `json:"verdict,omitempty"`

	asker string
	// orphan is true once its session has ended.
	orphan   bool
	digest   [sha256.Size]byte
	answered chan struct{}
}

// Answered is closed once there is a verdict.
func (a Approval) Answered() <-chan struct{} { return a.answered }

// Approvals holds the actions that wait for a person, and the answers that wait for their action. No tool reaches Answer.
type Approvals struct {
	mu   sync.Mutex
	held []*Approval
	// sites holds, for each session, the sites on which scripts (false) or all actions (true) are approved.
	sites map[string]map[string]bool
}

func (b *Approvals) expire() {
	b.held = slices.DeleteFunc(b.held, func(held *Approval) bool { return time.Since(held.Asked) > approvalLife })
}

// Claim uses up an action's approval, if there is one. One whose session has ended serves another of the
// same `asker`, as each run of a script has a session of its own.
func (b *Approvals) Claim(session, asker string, action Action) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	held := b.find(session, asker, action)
	if held != nil && held.Verdict != Unanswered && held.Verdict != Denied {
		held.Session = session
		b.extend(held)
		b.held = slices.DeleteFunc(b.held, func(other *Approval) bool { return other == held })
		return true
	}
	everything, known := b.sites[session][action.Site]
	return (everything || (known && action.Script)) && (held == nil || held.Verdict != Denied)
}

// Held returns the request for an action's approval, and makes one if need be.
func (b *Approvals) Held(session, asker string, action Action) Approval {
	b.mu.Lock()
	defer b.mu.Unlock()
	held := b.find(session, asker, action)
	if held == nil {
		held = &Approval{ID: b.newID(), Action: action, Asked: time.Now(), asker: asker, digest: action.digest(), answered: make(chan struct{})}
		held.Values = ""
		b.held = append(b.held[max(0, len(b.held)+1-mostApprovals):], held)
	}
	held.Session, held.orphan = session, false
	return *held
}

func (b *Approvals) find(session, asker string, action Action) *Approval {
	b.expire()
	digest := action.digest()
	if at := slices.IndexFunc(b.held, func(held *Approval) bool {
		return held.asker == asker && held.digest == digest && (held.orphan || held.Session == session)
	}); at >= 0 {
		return b.held[at]
	}
	return nil
}

func (b *Approvals) extend(held *Approval) {
	if held.Verdict != ApprovedSite && (!held.Script || held.Verdict != ApprovedOnce) {
		return
	}
	if b.sites == nil {
		b.sites = map[string]map[string]bool{}
	}
	if b.sites[held.Session] == nil {
		b.sites[held.Session] = map[string]bool{}
	}
	b.sites[held.Session][held.Site] = b.sites[held.Session][held.Site] || held.Verdict == ApprovedSite
}

func (b *Approvals) newID() string {
	for {
		id := "ap_" + strings.ToLower(rand.Text()[:6])
		if !slices.ContainsFunc(b.held, func(held *Approval) bool { return held.ID == id }) {
			return id
		}
	}
}

// Answer gives the person's verdict, or changes one that has not been used yet.
func (b *Approvals) Answer(id string, verdict Verdict) (Approval, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.expire()
	at := slices.IndexFunc(b.held, func(held *Approval) bool { return held.ID == id })
	if at < 0 {
		return Approval{}, fmt.Errorf("nothing is held under %s: it has been used, or is over %.0f minutes old", words.Quote(id), approvalLife.Minutes())
	}
	held := b.held[at]
	if held.Site == "" && verdict == ApprovedSite {
		verdict = ApprovedOnce
	}
	switch held.Verdict {
	case Unanswered:
		close(held.answered)
	case ApprovedSite:
		delete(b.sites[held.Session], held.Site)
	}
	if held.Verdict = cmp.Or(verdict, Denied); verdict == ApprovedSite {
		b.extend(held)
		b.approveSiblings(held)
	}
	return *held, nil
}

// approveSiblings answers the session's other actions on a site that has been approved as a whole.
func (b *Approvals) approveSiblings(approved *Approval) {
	for _, held := range b.held {
		if held.Session == approved.Session && held.Site == approved.Site && held.Verdict == Unanswered {
			held.Verdict = ApprovedSite
			close(held.answered)
		}
	}
}

// List returns what is held, answered or not, oldest first.
func (b *Approvals) List() []Approval {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.expire()
	all := make([]Approval, len(b.held))
	for at, held := range b.held {
		all[at] = *held
	}
	return all
}

// Forget ends what was approved for the rest of a session and, unless its work may be run again, what it has held.
func (b *Approvals) Forget(session string, mayRunAgain bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.sites, session)
	b.held = slices.DeleteFunc(b.held, func(held *Approval) bool { return held.Session == session && (!mayRunAgain || held.Verdict == Denied) })
	for _, held := range b.held {
		held.orphan = held.orphan || held.Session == session
	}
}
