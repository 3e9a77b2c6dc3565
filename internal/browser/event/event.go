// Package event holds what a page does besides changing its content: events, and work that is still pending.
// Programs read the typed fields. The Text fields are English for readers, and may quote the page.
package event

import "fmt"

// Kind says what happened. Journals store these strings.
type Kind string

// The kinds of event.
const (
	Navigated      Kind = "navigated"
	Popup          Kind = "popup"
	PopupRefused   Kind = "popupRefused"
	Closed         Kind = "closed"
	Dialog         Kind = "dialog"
	FileChooser    Kind = "fileChooser"
	Downloaded     Kind = "downloaded"
	DownloadFailed Kind = "downloadFailed"
	ConsoleError   Kind = "consoleError"
	Uncaught       Kind = "uncaught"
	RequestFailed  Kind = "requestFailed"
	RequestRefused Kind = "requestRefused"
	// RequestHeld says that a write waits for approval, or what has become of it.
	RequestHeld Kind = "requestHeld"
	// Mocked is a request that a mock answered, and MockRefused one that a mock matched and was not allowed to answer.
	Mocked      Kind = "mocked"
	MockRefused Kind = "mockRefused"
	// Certificate says that a bad certificate was accepted.
	Certificate Kind = "certificate"
	// DialogGone is a dialog that closed without an answer, because its frame was removed.
	DialogGone Kind = "dialogGone"
	// OtherApplication is a link, such as a mailto link, that is for a program other than the browser.
	OtherApplication Kind = "otherApplication"
	// Prompt is one of the browser's own prompts, such as for a passkey or a permission. It does not stop the page.
	Prompt Kind = "prompt"
	// Copied is a write to the emulated clipboard.
	Copied Kind = "copied"
	// Notification is one that a page showed under an emulated permission.
	Notification Kind = "notification"
	// ErrorPage is a page with a status of 400 or more that the tab showed during a call, and then left.
	ErrorPage Kind = "errorPage"
	// HotUpdate says that a dev server has changed the page's code, or could not build it, and what came of that.
	HotUpdate Kind = "hotUpdate"
	// StillPending says that a wait ended before the page's work did.
	StillPending Kind = "stillPending"
	// Detail is a line of page content that belongs to an error.
	Detail Kind = "detail"
	// Omitted stands for the events that did not fit into the list.
	Omitted Kind = "omitted"
)

// Event is one thing that happened in a tab.
type Event struct {
	Kind Kind   `json:"kind"`
	Text string `json:"text"`
	// URL is the address of a navigation, a popup or a request.
	URL string `json:"url,omitempty"`
	// Status is the HTTP status of a failed request, an error page or a popup's page, if there was a response.
	Status int `json:"status,omitempty"`
	// Path is where a download was saved.
	Path string `json:"path,omitempty"`
	// Repeats counts the times that the same thing happened again.
	Repeats int `json:"repeats,omitempty"`
}

func (e Event) String() string {
	if e.Repeats > 0 {
		return fmt.Sprintf("%s (×%d)", e.Text, e.Repeats+1)
	}
	return e.Text
}

// List is a list of events, oldest first.
type List []Event

// Lines returns a line of English for each event.
func (l List) Lines() []string {
	var lines []string
	for _, each := range l {
		lines = append(lines, each.String())
	}
	return lines
}

// Activity is all that a page did during a call, besides changing its content.
type Activity struct {
	Events  List
	Pending Pending
}

// Lines returns a line of English for each event, and one for the pending work.
func (a Activity) Lines() []string {
	lines := a.Events.Lines()
	if len(a.Pending) > 0 {
		lines = append(lines, a.Pending.Line())
	}
	return lines
}

// Texts returns the events and the pending work as a tool's value has them: a string for each.
func (a Activity) Texts() (events, pending []string) {
	for _, work := range a.Pending {
		pending = append(pending, work.Text)
	}
	return a.Events.Lines(), pending
}
