package catalog

import (
	"context"
	"strings"
	"sync"

	"qz/internal/browser"
	"qz/internal/fault"
	"qz/internal/session"
	"qz/internal/store"
	"qz/internal/words"
)

// latestPage is the tab that the calls of a script have used last. A check of the script's own is about that page.
type latestPage struct {
	mu  sync.Mutex
	tab *browser.Tab
	// pictures serve every check until the next call, so that a loop of checks takes one picture and not hundreds.
	pictures map[*browser.Tab][]byte
}

// notePage tells the calls that made this one which tab it has used.
func (c *Call) notePage(err error) {
	// After a page that did not open, the page before it is not the place of a failure.
	if c.Tab == nil && (c.role != store.RoleNavigation || err == nil) {
		return
	}
	for outer := c.request.parent; outer != nil; outer = outer.request.parent {
		outer.latestPage.mu.Lock()
		outer.latestPage.tab, outer.latestPage.pictures = c.Tab, nil
		outer.latestPage.mu.Unlock()
	}
}

// RecordCheck adds a script's own check to the journal. One that failed gets a picture of its page.
func (c *Call) RecordCheck(check store.Check) {
	entry := store.Entry{Kind: store.KindCheck, Parent: c.step, Stage: c.storedStage(check.Stage)}
	entry.Text = c.Mask(words.Join(": ", check.Name, check.Seen))
	if !check.Failed {
		c.Session.Note(entry)
		return
	}
	entry.Code, entry.Facts.Headline = string(fault.ExpectationFailed), c.Mask(check.Name)
	if check.Seen != "" {
		entry.Facts.Details = strings.Split(c.Mask(check.Seen), "\n")
	}
	tab, picture := c.pictureOfPage(check.Tab)
	if tab != nil {
		entry.URL = c.Mask(tab.Info().URL)
	}
	session.NoteWithPicture(c.Session, entry, picture)
}

// pictureOfPage returns the tab with a name, or without one the latest, and a picture of it. Either may be nil.
func (c *Call) pictureOfPage(name string) (*browser.Tab, []byte) {
	latest := c.latestPage
	latest.mu.Lock()
	defer latest.mu.Unlock()
	for _, tab := range c.Session.Tabs() {
		isNamed := name != "" && (tab.ID == name || c.Session.AliasOf(tab) == name)
		if !isNamed && (name != "" || tab != latest.tab) {
			continue
		}
		if latest.pictures == nil {
			latest.pictures = map[*browser.Tab][]byte{}
		}
		if _, wasTried := latest.pictures[tab]; !wasTried {
			latest.pictures[tab], _ = tab.Peek(context.Background()) // A page that is frozen gives no picture.
		}
		return tab, latest.pictures[tab]
	}
	return nil, nil
}
