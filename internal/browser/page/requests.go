package page

import (
	"context"
	"strconv"
	"strings"
)

// Resume has the tracker follow again the work of its latest action, whose call has ended.
var Resume = signal("resume")

type actionKey struct{}

// DuringAction returns a context whose commands tell the page which action its next input belongs to. From then on,
// the document announces its requests.
func DuringAction(ctx context.Context, number int) context.Context {
	return context.WithValue(ctx, actionKey{}, number)
}

func actionOf(ctx context.Context) int {
	number, _ := ctx.Value(actionKey{}).(int)
	return number
}

// Announcement says which action caused a request that the page is about to send.
type Announcement struct {
	// Action is 0 if none did.
	Action int
	// URL is empty for a form, whose handlers may still change where it goes.
	Method, URL string
}

// ReadAnnouncement recognises the console messages of inspector/watch/requests.js. A page cannot write them, since it
// does not know the channel.
func ReadAnnouncement(message string) (announced Announcement, isOne bool) {
	text, isOne := strings.CutPrefix(message, channel+":sends ")
	if !isOne {
		return announced, false
	}
	number, request, _ := strings.Cut(text, " ")
	announced.Action, _ = strconv.Atoi(number)
	announced.Method, announced.URL, _ = strings.Cut(request, " ")
	return announced, true
}
