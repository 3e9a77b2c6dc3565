package netlog

import (
	"cmp"
	"slices"

	"qz/internal/words"
)

const messageChars = 2000

// Uncaught is the level of an error that the page did not handle. The other levels are the console's own.
const Uncaught = "uncaught"

type console struct {
	byText         map[string]*message
	errors, others latest[*message]
	added, dropped int
}

type message struct {
	Entry
	order int
}

// IsError reports whether a message of this level is an error.
func IsError(level string) bool { return level == "error" || level == Uncaught || level == "assert" }

// AddMessage adds a console message, or counts it if the log has it already.
func (l *Log) AddMessage(level, text string) {
	text = level + ": " + words.Clip(l.mask(text), messageChars)
	l.mu.Lock()
	defer l.mu.Unlock()
	c := &l.console
	if repeated := c.byText[text]; repeated != nil {
		repeated.Count++
		return
	}
	c.added++
	added := &message{Entry{Text: text, Count: 1, Error: IsError(level)}, c.added}
	c.byText[text] = added
	list := &c.others
	if added.Error {
		list = &c.errors
	}
	if oldest, wasFull := list.add(added); wasFull {
		delete(c.byText, oldest.Text)
		c.dropped++
	}
}

// Messages returns the console messages, oldest first, and how many older ones are no longer kept.
func (l *Log) Messages() (entries []Entry, dropped int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	messages := slices.Concat(l.console.errors, l.console.others)
	slices.SortFunc(messages, func(a, b *message) int { return cmp.Compare(a.order, b.order) })
	for _, each := range messages {
		entries = append(entries, each.Entry)
	}
	return entries, l.console.dropped
}
