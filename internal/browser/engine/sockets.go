package engine

import (
	"time"

	"github.com/mxschmitt/playwright-go"

	"qz/internal/browser/netlog"
)

// SocketTraffic is an event on one of the page's WebSockets.
type SocketTraffic struct{ netlog.Traffic }

func (p *Page) forwardSocket(socket playwright.WebSocket) {
	emit := func(direction netlog.Direction, data string) {
		p.emit(SocketTraffic{netlog.Traffic{URL: socket.URL(), Direction: direction, Data: data, Time: time.Now()}})
	}
	emit(netlog.Opened, "")
	socket.OnFrameSent(func(data []byte) { emit(netlog.Sent, netlog.BodyText(data)) })
	socket.OnFrameReceived(func(data []byte) { emit(netlog.Received, netlog.BodyText(data)) })
	socket.OnSocketError(func(cause string) { emit(netlog.Failed, cause) })
	socket.OnClose(func(playwright.WebSocket) { emit(netlog.Closed, "") })
}
