package rig

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/coder/websocket"
)

// sendTicks calls send with a numbered text every ?tick= milliseconds, until ctx ends.
func sendTicks(ctx context.Context, r *http.Request, send func(string)) {
	interval, _ := strconv.Atoi(r.URL.Query().Get("tick"))
	if interval <= 0 {
		return
	}
	for count := 1; pause(ctx, interval); count++ {
		send(fmt.Sprint("tick ", count))
	}
}

// pause returns false if ctx ends first.
func pause(ctx context.Context, milliseconds int) bool {
	select {
	case <-time.After(time.Duration(milliseconds) * time.Millisecond):
		return true
	case <-ctx.Done():
		return false
	}
}

// serveEndlessEvents sends one event, and then ticks or nothing, for as long as the page listens.
func serveEndlessEvents(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(text string) {
		_, _ = fmt.Fprintf(w, "data: %s\n\n", text)
		_ = http.NewResponseController(w).Flush()
	}
	send("subscribed")
	sendTicks(r.Context(), r, send)
	<-r.Context().Done()
}

// serveSocket answers a message such as "0:busy 300:done" with each word, after that many milliseconds more.
func serveSocket(w http.ResponseWriter, r *http.Request) {
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = socket.CloseNow() }()
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	send := func(text string) { _ = socket.Write(ctx, websocket.MessageText, []byte(text)) }
	go sendTicks(ctx, r, send)
	for {
		_, message, err := socket.Read(ctx)
		if err != nil {
			return
		}
		for part := range strings.FieldsSeq(string(message)) {
			delay, reply, isAsked := strings.Cut(part, ":")
			if milliseconds, _ := strconv.Atoi(delay); isAsked && pause(ctx, milliseconds) {
				send(reply)
			}
		}
	}
}
