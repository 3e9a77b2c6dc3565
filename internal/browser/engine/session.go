package engine

import (
	"context"
	"encoding/json"
	"sync/atomic"

	"github.com/mxschmitt/playwright-go"
)

// Params are the parameters of a DevTools command.
type Params = map[string]any

// Session is a DevTools (CDP) session: that of a page, or of a frame that runs in another process.
type Session struct {
	// FrameID is the id of the session's outermost frame. For a page, that is also the id of its target.
	FrameID string

	page               *Page
	target             any
	cdp                playwright.CDPSession
	closed             atomic.Bool
	interceptsChoosers atomic.Bool
	pauses             atomic.Bool
	scripts            scriptList
}

// openSession takes a page or a frame of the driver's.
func (p *Page) openSession(ctx context.Context, target any) (*Session, error) {
	cdp, err := roundTrip(ctx, p, func() (playwright.CDPSession, error) { return p.context.context.NewCDPSession(target) })
	if err != nil {
		return nil, err
	}
	session := &Session{page: p, target: target, cdp: cdp}
	cdp.On("close", func() { session.closed.Store(true) })
	info, err := session.TargetInfo(ctx)
	session.FrameID = info.TargetID
	return session, err
}

// Send runs a command. It decodes the result into reply, unless that is nil.
func (s *Session) Send(ctx context.Context, method string, params Params, reply any) error {
	if params == nil {
		params = Params{}
	}
	result, err := roundTrip(ctx, s.page, func() (any, error) { return s.cdp.Send(method, params) })
	if err != nil || reply == nil {
		return err
	}
	return convert(result, reply)
}

// convert fills a struct from the maps that the driver decodes its messages into.
func convert(from, to any) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, to)
}

// TargetInfo is what the browser knows of a page or frame without asking it.
type TargetInfo struct{ TargetID, URL, Type, OpenerID, ParentFrameID, BrowserContextID string }

// TargetInfo is answered by the browser itself, even while a dialog has stopped the page.
func (s *Session) TargetInfo(ctx context.Context) (TargetInfo, error) {
	var reply struct{ TargetInfo TargetInfo }
	err := s.Send(ctx, "Target.getTargetInfo", nil, &reply)
	return reply.TargetInfo, err
}

// InterceptFileChoosers makes the page send FileChooserOpened in place of opening the system's file dialog, or lets it
// open that dialog again. It sends nothing if interception is on already.
func (s *Session) InterceptFileChoosers(ctx context.Context, on bool) error {
	if on && s.interceptsChoosers.Load() {
		return nil
	}
	s.interceptsChoosers.Store(false)
	// A page's own session has the Page domain on from the start.
	if on && s != s.page.session.Load() {
		if err := s.Send(ctx, "Page.enable", nil, nil); err != nil {
			return err
		}
	}
	err := s.Send(ctx, "Page.setInterceptFileChooserDialog", Params{"enabled": on}, nil)
	s.interceptsChoosers.Store(on && err == nil)
	return err
}

// AnnounceFileChoosers makes the page send FileChooserOpened even when the system's file dialog opens, or ends that.
func (s *Session) AnnounceFileChoosers(ctx context.Context, on bool) error {
	return s.Send(ctx, "Page.enable", Params{"enableFileChooserOpenedEvent": on}, nil)
}

// Detach ends the session, and with it everything that was turned on through it. The page stays open.
func (s *Session) Detach(ctx context.Context) error { return s.page.do(ctx, s.cdp.Detach) }
