package event

import (
	"cmp"
	"net/url"

	"qz/internal/words"
)

const keyChars = 200

// TroubleKind says what went wrong with a page. Journals and manifests store these strings.
type TroubleKind string

// The kinds of trouble.
const (
	UncaughtError TroubleKind = "uncaught"
	ServerError   TroubleKind = "serverError"
	BlankPage     TroubleKind = "blankPage"
	// SignInPage is a page that asks for a sign-in, on which a run landed and did nothing.
	SignInPage TroubleKind = "signInPage"
)

// Trouble is a sign that a page is broken, whatever became of the step that met it.
type Trouble struct {
	Kind TroubleKind `json:"kind"`
	// Key is what stays the same when the trouble comes again: an error's message, a request's method and path, or a
	// page's path.
	Key  string `json:"key"`
	Text string `json:"text"`
}

// PageTrouble returns the trouble for a page that is blank or asks for a sign-in.
func PageTrouble(kind TroubleKind, address string) Trouble {
	text := words.Clip(address, keyChars) + " is a blank page"
	if kind == SignInPage {
		text = "landed on a sign-in page, " + words.Clip(address, keyChars)
	}
	return Trouble{Kind: kind, Key: PathOf(address), Text: text}
}

// PathOf returns a URL's path, which stays the same on another copy of the site.
func PathOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return words.Clip(address, keyChars)
	}
	return words.Clip(cmp.Or(parsed.Path, "/"), keyChars)
}

// Effects are what a page has done, apart from changing its content, since they were last taken.
type Effects struct {
	Troubles []Trouble `json:"troubles,omitempty"`
	// Origins are those that the page asked for something, and had not asked before.
	Origins []string `json:"origins,omitempty"`
	// Fetched is true if the page asked for another page or for data, in any way.
	Fetched bool `json:"fetched,omitempty"`
	// Wrote is true if the page sent a request other than a GET, which its server has not refused, or a socket's message.
	Wrote bool `json:"wrote,omitempty"`
	// WriteRefused is true if the server answered such a request with an error.
	WriteRefused bool `json:"writeRefused,omitempty"`
}

// Masked returns a copy in which `mask` has been applied to every text.
func (e Effects) Masked(mask func(string) string) Effects {
	masked := Effects{Fetched: e.Fetched, Wrote: e.Wrote, WriteRefused: e.WriteRefused}
	for _, each := range e.Troubles {
		masked.Troubles = append(masked.Troubles, Trouble{each.Kind, mask(each.Key), mask(each.Text)})
	}
	for _, origin := range e.Origins {
		masked.Origins = append(masked.Origins, mask(origin))
	}
	return masked
}
