package engine

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/mxschmitt/playwright-go"

	"qz/internal/browser/wait"
)

// errNoWindow means that a context has no window in which to open a tab.
var errNoWindow = errors.New("the context has no page")

// NewBackgroundPage is NewPage for a browser with a window. The driver's own new page raises the window, which takes
// the keyboard from whatever the person is typing in. Only a context's first window cannot be opened quietly.
func (c *Context) NewBackgroundPage(ctx context.Context) (*Page, error) {
	// The driver does not say which page belongs to which target, so the page is known by its address.
	address := "about:blank#" + rand.Text()
	if err := wait.Do(ctx, func() error { return c.createBackgroundTarget(address) }); err != nil {
		return c.NewPage(ctx)
	}
	for {
		for _, opened := range c.context.Pages() {
			if opened.URL() == address {
				return c.wrap(opened), nil
			}
		}
		if err := wait.Sleep(ctx, newPageInterval); err != nil {
			return nil, err
		}
	}
}

func (c *Context) createBackgroundTarget(address string) error {
	pages := c.context.Pages()
	if len(pages) == 0 {
		return errNoWindow
	}
	session, err := c.context.NewCDPSession(pages[0])
	if err != nil {
		return err
	}
	// Detaching waits for the page, which a dialog may have stopped.
	defer func() { go func() { _ = session.Detach() }() }()
	params, err := c.targetPlace(session)
	if err != nil {
		return err
	}
	params["url"], params["background"] = address, true
	_, err = session.Send("Target.createTarget", params)
	return err
}

// targetPlace returns the parameters that put a new target into the context of a session's page.
func (c *Context) targetPlace(session playwright.CDPSession) (Params, error) {
	if c.isPersistent {
		return Params{}, nil
	}
	result, err := session.Send("Target.getTargetInfo", Params{})
	if err != nil {
		return nil, err
	}
	var reply struct {
		TargetInfo struct{ BrowserContextID string }
	}
	err = convert(result, &reply)
	return Params{"browserContextId": reply.TargetInfo.BrowserContextID}, err
}
