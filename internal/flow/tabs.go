package flow

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"qz/internal/store"
	"qz/internal/words"
)

// Navigation repeats a call that opens, moves, names or closes a tab.
type Navigation struct {
	// Action is "open", "goto", "back", "forward", "reload" or "close". Any other adds no step.
	Action string
	URL    string
	// Alias is the name that the call gave to the tab, if any.
	Alias string
}

func (n Navigation) compile(c *compiler, entry store.Entry, _ arguments) {
	if entry.Tab == "" {
		return
	}
	if entry.Facts.Download {
		entry.Tab = ""
		c.addCall(entry, arguments(rowOf("url", n.URL)), "Download "+placeOf(n.URL)).effect = Proves
		return
	}
	switch n.Action {
	case "open":
		c.tabs[entry.Tab] = &tab{known: []string{entry.Tab}}
		c.addOpen(entry, n.URL)
	case "goto":
		if c.beginsAt(entry, n.URL) {
			break
		}
		added := c.add(entry, "Go to "+placeOf(n.URL))
		added.urls = []string{entry.URL}
		added.shape = fmt.Sprintf("%s.goto(%s)", tabHole, added.text("url", n.URL))
	case "close":
		c.add(entry, "Close the tab").shape = tabHole + ".close()"
	case "back", "forward":
		c.addCall(entry, arguments(rowOf("action", n.Action)), "Go "+n.Action)
	case "reload":
		c.addCall(entry, arguments(rowOf("action", n.Action)), "Reload")
	}
	if n.Alias != "" {
		named := c.tabOf(entry)
		named.known = append(named.known, n.Alias)
	}
}

// beginsAt opens a tab at an address, if the kept steps have not used the page that it showed before. It returns false
// if a step to go there is still needed.
func (c *compiler) beginsAt(entry store.Entry, address string) bool {
	known := c.tabs[entry.Tab]
	if known == nil && c.byAction[tabAction{entry.Opener, entry.OpenedBy}] == nil {
		c.tabs[entry.Tab] = &tab{known: []string{entry.Tab}}
		entry.From = ""
		c.addOpen(entry, address)
		return true
	}
	if known == nil || known.guessedOpen == nil {
		return false
	}
	// Only a mock or an emulation came before, and that needs a tab.
	isWork := func(one *op) bool { return one.tab == known && one.effect != Prepares && one.effect != Looks }
	if open := known.guessedOpen; !slices.ContainsFunc(c.ops, isWork) {
		open.leaves[0].text, open.label = address, []any{"Open " + placeOf(address)}
		for _, one := range c.ops {
			if one.tab == known {
				one.urls = nil
			}
		}
	}
	known.guessedOpen = nil
	return false
}

// tabOf returns an entry's tab. If no step has opened that tab, it adds a step that does.
func (c *compiler) tabOf(entry store.Entry) *tab {
	if known := c.tabs[entry.Tab]; known != nil {
		return known
	}
	found := &tab{known: []string{entry.Tab}}
	c.tabs[entry.Tab] = found
	if opener := c.byAction[tabAction{entry.Opener, entry.OpenedBy}]; opener != nil && opener.opens == nil {
		opener.opens = found
	} else {
		c.addOpen(entry, cmp.Or(entry.From, entry.URL))
		found.guessedOpen = c.ops[len(c.ops)-1]
	}
	return found
}

func (c *compiler) addOpen(entry store.Entry, address string) {
	added := c.add(entry, "Open "+placeOf(address))
	added.opens = added.tab
	added.shape = fmt.Sprintf("qz.openTab({ url: %s, tabAlias: %s.tabRef })", added.text("url", address), tabHole)
}

// placeOf returns a short name for a URL, for use in a step's name.
func placeOf(address string) string {
	if parsed, err := url.Parse(address); err == nil && parsed.Host != "" {
		return cmp.Or(strings.Trim(words.Clip(parsed.Path, 50), "/"), "the start page")
	}
	return words.Clip(address, 50)
}
