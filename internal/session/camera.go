package session

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"qz/internal/browser"
	"qz/internal/fault"
	"qz/internal/film"
)

const (
	frameInterval = 200 * time.Millisecond
	// filmedAfterStep is how long the camera goes on after a step, for the animations that the step began.
	filmedAfterStep = time.Second
)

// camera films the tab that the latest call used. A Skill's or a subtask's session uses its parent's camera.
type camera struct {
	// taking is held while a frame is taken, so that the frames stay in order.
	taking sync.Mutex

	mu      sync.Mutex
	footage Footage
	// pending holds the frames of the calls that are at work. A call tells only at its end that it has typed a password.
	pending film.Film
	calls   int
	tab     *browser.Tab
	step    int
	// until is when frames are no longer taken between the ends of steps. isRolling is true while a goroutine takes them.
	until     time.Time
	isRolling bool
}

// Footage is what a session's camera has filmed.
type Footage struct {
	film.Film
	// StoppedAt is the step at which filming stopped for good, or 0. WhyStopped says how a secret could have shown.
	StoppedAt  int
	WhyStopped string
	// Missed counts the steps after which the tab gave no picture, as when a dialog was open.
	Missed int
}

// WhyNotFilm says how a secret could show in a video of the session. It is empty if none could.
func WhyNotFilm(s *Session) string {
	switch why := s.options.WhyNotFilm(); {
	case why != "":
		return why
	case len(s.about.Secrets) > 0:
		return "the session had the secret " + s.about.Secrets[0] + ", which a page could show"
	case len(s.Passwords()) > 0 || len(URLPasswords(s)) > 0:
		return "a password was entered, which a page could show"
	}
	return ""
}

// CreateFilmed is Create for a session that is filmed.
func CreateFilmed(c Caller, title string, isolated bool) (Summary, error) {
	client := *c.client
	client.Options.Video, c.client = true, &client
	if why := client.Options.WhyNotFilm(); why != "" {
		return Summary{}, fault.New(fault.Blocked, "no video can be made: %s.", why).Advise("Leave video out.")
	}
	return c.Create(title, isolated)
}

// FootageOf returns what has been filmed so far. isFilmed is false for a session without a camera.
func FootageOf(s *Session) (footage Footage, isFilmed bool) {
	camera := &s.root().camera
	camera.mu.Lock()
	defer camera.mu.Unlock()
	footage = camera.footage
	footage.Frames = slices.Clone(footage.Frames)
	return footage, s.root().options.Video && !s.past
}

// Film films a step, if the session has a camera. With `isMoving` it takes frames while the step is at work, and
// otherwise only one at its end. `tab` is nil if the step has none yet. The caller must call end with the step's tab.
func Film(ctx context.Context, s *Session, step int, tab *browser.Tab, isMoving bool) (end func(*browser.Tab)) {
	if !s.root().options.Video {
		return func(*browser.Tab) {}
	}
	c := &s.root().camera
	if tab != nil {
		c.aim(s, step, tab, 1, isMoving, time.Hour)
	}
	return func(last *browser.Tab) {
		if last == nil {
			return
		}
		if tab == nil {
			c.aim(s, step, last, 1, false, 0)
		}
		if !errors.Is(ctx.Err(), context.Canceled) {
			c.take(s, last, true)
		}
		c.aim(s, step, last, -1, isMoving, filmedAfterStep)
	}
}

// aim points the camera at a tab, as a call begins or ends. With `roll` it takes frames for some time.
func (c *camera) aim(s *Session, step int, tab *browser.Tab, calls int, roll bool, length time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tab, c.step, c.calls, c.until = tab, step, c.calls+calls, time.Time{}
	c.keepPending(s)
	if !roll || c.footage.StoppedAt > 0 {
		return
	}
	c.until = time.Now().Add(length)
	if !c.isRolling {
		c.isRolling = true
		go c.roll(s.root())
	}
}

func (c *camera) roll(s *Session) {
	for {
		isClosing := false
		select {
		case <-s.closing:
			isClosing = true
		case <-time.After(frameInterval):
		}
		c.mu.Lock()
		tab, goesOn := c.tab, !isClosing && time.Now().Before(c.until)
		c.isRolling = goesOn
		c.mu.Unlock()
		if !goesOn {
			return
		}
		c.take(s, tab, false)
	}
}

func (c *camera) take(s *Session, tab *browser.Tab, endsStep bool) {
	c.taking.Lock()
	defer c.taking.Unlock()
	if WhyNotFilm(s) != "" {
		return
	}
	picture, err := browser.FilmFrame(context.Background(), tab)
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil {
		c.pending.Add(film.Frame{Picture: picture, Taken: time.Now(), Step: c.step, EndsStep: endsStep})
	} else if endsStep && tab.Ending() == nil {
		c.footage.Missed++
	}
	c.keepPending(s)
}

// keepPending adds the pending frames to the film once no call is at work. If a secret could show by now, it drops them
// and stops the camera. The caller holds the lock.
func (c *camera) keepPending(s *Session) {
	footage := &c.footage
	if footage.WhyStopped = cmp.Or(footage.WhyStopped, WhyNotFilm(s)); footage.WhyStopped != "" {
		footage.StoppedAt, c.pending, c.until = cmp.Or(footage.StoppedAt, c.step), film.Film{}, time.Time{}
	}
	if c.calls > 0 {
		return
	}
	for _, frame := range c.pending.Frames {
		footage.Add(frame)
	}
	footage.IsCut, c.pending = footage.IsCut || c.pending.IsCut, film.Film{}
}
