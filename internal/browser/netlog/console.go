package netlog

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"qz/internal/browser/source"
	"qz/internal/words"
)

const (
	// listedChars is how much of a message a list shows, and keptChars how much there is of it on request.
	listedChars = 2000
	keptChars   = 8000
	// listedRepeats is how often a page's message is listed in its place. Later repeats are only counted.
	listedRepeats = 10
)

// The levels that are not the console's own.
const (
	// Uncaught is an error that the page did not handle.
	Uncaught = "uncaught"
	// HotUpdate marks the moment at which a dev server changed the page's code.
	HotUpdate = "hot update"
)

// terminalColour matches the codes with which a compiler colours its messages.
var terminalColour = regexp.MustCompile(`\x1b\[[\d;]*m`)

// Logged is a console message or an uncaught error, as the driver reports it.
type Logged struct {
	// Text includes the stacks of the errors in it.
	Level, Text string
	// Stamp is the browser's time of a console message, which tells it from others.
	Stamp float64
	// IsOpaque is true for a thrown value that is no error. Its Text, such as "Object", may not say what it holds.
	IsOpaque bool
	// Action counts the tab's actions up to the message.
	Action int
}

// Message is a message in the log.
type Message struct {
	Logged
	Number, Count int
	// Page counts the tab's pages up to the one that wrote the message.
	Page  int
	Trace Trace
}

// Trace is what the page could add to a message.
type Trace struct {
	// Text replaces the message's own in a list, unless it is empty.
	Text string
	// Place is the first frame in the app's own code, or else the first of all.
	Place *source.Place
	Parts []Part
}

// Part is a piece of a message that may have a stack: its text, an error in it, or such an error's cause.
type Part struct {
	Text   string
	Frames []source.Frame
}

type console struct {
	errors, others latest[*Message]
	last           *Message
	// repeats holds, for each text of the present page, the messages that have it.
	repeats        map[Logged][]*Message
	added, dropped int
}

// IsError reports whether a message of this level is an error.
func IsError(level string) bool { return level == "error" || level == Uncaught || level == "assert" }

// hidesItsPlace is true for an error whose text has no stack. The same text may come from another place.
func (l Logged) hidesItsPlace() bool {
	return IsError(l.Level) && !strings.Contains(l.Text, "\n    at ")
}

// repeatKey is the same for messages that may repeat each other.
func (l Logged) repeatKey() Logged {
	key := Logged{Level: l.Level, Text: l.Text}
	if l.hidesItsPlace() {
		key.Action = l.Action
	}
	return key
}

// Summary returns a message's text with its source in place of its stack. The text has at most `chars` characters.
func (m Message) Summary(chars int) string {
	text := words.Clip(cmp.Or(m.Trace.Text, source.WithoutFrames(m.Text)), chars)
	if m.Trace.Place != nil {
		return text + " at " + m.Trace.Place.String()
	}
	// The page could not be asked, so the served line has to do.
	if frames := source.ParseStack(m.Text); len(frames) > 0 && IsError(m.Level) {
		served := source.Served(frames[0], "")
		served.Unmapped = "as served"
		return text + " at " + served.String()
	}
	return text
}

// Line is Summary on one line.
func (m Message) Line(chars int) string { return strings.Join(strings.Fields(m.Summary(chars)), " ") }

// AddMessage adds a message, or counts it as a repeat. It returns the number of the message, or of the one that it
// repeats.
func (l *Log) AddMessage(logged Logged) (number int, isNew bool) {
	logged.Text = words.Clip(l.Mask(terminalColour.ReplaceAllString(logged.Text, "")), keptChars)
	l.mu.Lock()
	defer l.mu.Unlock()
	c := &l.console
	key := logged.repeatKey()
	same := c.repeats[key]
	if len(same) > 0 {
		earlier := same[len(same)-1]
		if (earlier == c.last && !logged.hidesItsPlace()) || len(same) >= listedRepeats {
			earlier.Count++
			l.untaken.addMessage(earlier)
			return earlier.Number, false
		}
	}
	c.added++
	c.last = &Message{Logged: logged, Number: c.added, Count: 1, Page: l.page}
	c.repeats[key] = append(same, c.last)
	l.untaken.addMessage(c.last)
	list := &c.others
	if IsError(logged.Level) {
		list = &c.errors
	}
	if oldest, wasFull := list.add(c.last); wasFull {
		delete(c.repeats, oldest.repeatKey())
		c.dropped++
	}
	return c.added, true
}

// AddHotUpdate marks a hot update. The same text may come from another place afterwards, so it is no repeat.
func (l *Log) AddHotUpdate(files string) (number int) {
	number, _ = l.AddMessage(Logged{Level: HotUpdate, Text: files})
	l.mu.Lock()
	defer l.mu.Unlock()
	clear(l.console.repeats)
	return number
}

func (c *console) find(number int) *Message {
	for _, list := range []latest[*Message]{c.errors, c.others} {
		byNumber := func(each *Message, number int) int { return cmp.Compare(each.Number, number) }
		if at, found := slices.BinarySearchFunc(list, number, byNumber); found {
			return list[at]
		}
	}
	return nil
}

// Message returns the message that has a number, if the log still has it.
func (l *Log) Message(number int) (Message, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if found := l.console.find(number); found != nil {
		return *found, true
	}
	return Message{}, false
}

// Masked returns a trace with secrets hidden, and cut to the size that the log keeps.
func (l *Log) Masked(trace Trace) Trace {
	trace.Text = words.Clip(l.Mask(trace.Text), listedChars)
	trace.Parts = slices.Clone(trace.Parts)
	left := 2 * keptChars
	for at, part := range trace.Parts {
		trace.Parts[at].Text = words.Clip(l.Mask(part.Text), max(left, 200))
		left -= len(part.Text)
	}
	return trace
}

// SetTrace adds to a message what the page knows of it.
func (l *Log) SetTrace(number int, trace Trace) {
	trace = l.Masked(trace)
	l.mu.Lock()
	defer l.mu.Unlock()
	if found := l.console.find(number); found != nil {
		found.Trace = trace
	}
}

// Errors returns the error messages of one page, oldest first.
func (l *Log) Errors(page int) []Message {
	l.mu.Lock()
	defer l.mu.Unlock()
	var errors []Message
	for _, each := range l.console.errors {
		if each.Page == page {
			errors = append(errors, *each)
		}
	}
	return errors
}

// Messages returns the console messages, oldest first, and how many older ones are no longer kept.
func (l *Log) Messages() (entries []Entry, dropped int) {
	l.mu.Lock()
	var messages []Message
	for _, each := range slices.Concat(l.console.errors, l.console.others) {
		messages = append(messages, *each)
	}
	page, dropped := l.page, l.console.dropped
	l.mu.Unlock()
	slices.SortFunc(messages, func(a, b Message) int { return cmp.Compare(a.Number, b.Number) })
	for _, each := range messages {
		entry := Entry{
			Message:  each.Number,
			Text:     words.Join(": ", each.Level, each.Summary(listedChars)),
			Count:    each.Count,
			Error:    IsError(each.Level),
			Uncaught: each.Level == Uncaught,
			Earlier:  each.Page != page,
			Source:   each.Trace.Place,
		}
		last := len(entries) - 1
		if last >= 0 && entries[last].Text == entry.Text && entries[last].Earlier == entry.Earlier {
			entries[last].Count += entry.Count
		} else {
			entries = append(entries, entry)
		}
	}
	return entries, dropped
}
