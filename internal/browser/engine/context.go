package engine

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/mxschmitt/playwright-go"

	"qz/internal/browser/wait"
)

// Context is one set of cookies and storage in a browser, and the pages that use it.
type Context struct {
	context playwright.BrowserContext
	// isPersistent is true for the default context of a browser that qz started on a folder.
	isPersistent bool
	// isAttached is true for the default context of a browser that qz did not start.
	isAttached bool
	// hadResponse is true if a response, which may set a cookie, has come since the cookies were saved.
	hadResponse atomic.Bool

	mu    sync.Mutex
	pages map[playwright.Page]*Page
	// unusedPage is the blank page that the browser started with, until NewPage hands it out.
	unusedPage playwright.Page
}

// ContextHandlers are told of the events that belong to no one page. They must not block.
type ContextHandlers struct {
	Closed func()
	// DialogOpened gets a nil page for a popup that opens a dialog before the driver has made it a page.
	DialogOpened func(*Page, Dialog)
	// DialogClosed may come before DialogOpened, which runs on a goroutine of its own.
	DialogClosed func(Dialog)
}

func newContext(opened playwright.BrowserContext) *Context {
	return &Context{context: opened, pages: map[playwright.Page]*Page{}}
}

// Start subscribes to the context's events, and has a script run in every new document before the page's own.
func (c *Context) Start(ctx context.Context, handlers ContextHandlers, script string) error {
	return wait.Do(ctx, func() error {
		c.context.OnClose(func(playwright.BrowserContext) { handlers.Closed() })
		// Without a listener, Playwright dismisses every dialog.
		c.context.OnDialog(func(dialog playwright.Dialog) { handlers.DialogOpened(c.wrap(dialog.Page()), Dialog{dialog}) })
		c.context.On("dialogclosed", func(dialog playwright.Dialog) { handlers.DialogClosed(Dialog{dialog}) })
		c.forwardLogs()
		return c.context.AddInitScript(playwright.Script{Content: &script})
	})
}

// forwardLogs listens on the context and not on each page, so that a popup's first requests are not missed.
func (c *Context) forwardLogs() {
	c.context.On("console", func(message playwright.ConsoleMessage) {
		c.emit(message.Page(), consoleMessage(message))
	})
	c.context.On("request", func(request playwright.Request) {
		c.emit(pageOf(request), RequestBegan{Request{request}})
	})
	c.context.On("response", func(response playwright.Response) {
		c.hadResponse.Store(true)
		if challenge := challengeOf(response); challenge != "" {
			c.emit(pageOf(response.Request()), SignInAsked{Request{response.Request()}, challenge})
		}
		answered := RequestAnswered{Request{response.Request()}, response.Status(), response.Headers()["content-type"]}
		c.emit(pageOf(response.Request()), answered)
	})
	c.context.On("requestfinished", func(request playwright.Request) {
		c.emit(pageOf(request), RequestFinished{Request{request}})
	})
	c.context.On("requestfailed", func(request playwright.Request) {
		cause := "failed"
		if err := request.Failure(); err != nil {
			cause = err.Error()
		}
		c.emit(pageOf(request), RequestFailed{Request{request}, cause, strings.HasSuffix(cause, "ERR_ABORTED")})
	})
}

// pageOf returns nil for a request that is not worth reporting.
func pageOf(request playwright.Request) playwright.Page {
	frame := request.Frame()
	if frame == nil || strings.HasPrefix(request.URL(), "data:") || strings.HasSuffix(request.URL(), "/favicon.ico") {
		return nil
	}
	// The browser's PDF viewer loads a hundred files of its own.
	if strings.HasPrefix(request.URL(), pdfViewer) || strings.HasPrefix(request.URL(), "chrome://") {
		return nil
	}
	return frame.Page()
}

func (c *Context) emit(from playwright.Page, event Event) {
	c.mu.Lock()
	page := c.pages[from]
	c.mu.Unlock()
	if page != nil {
		page.emit(event)
	}
}

// wrap returns the one Page for a page of the driver's.
func (c *Context) wrap(opened playwright.Page) *Page {
	if opened == nil {
		return nil
	}
	c.mu.Lock()
	page, known := c.pages[opened]
	if !known {
		page = newPage(c, opened)
		c.pages[opened] = page
	}
	c.mu.Unlock()
	if !known {
		page.forwardEvents()
	}
	return page
}

func (c *Context) forget(closed playwright.Page) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.pages, closed)
}

// Pages returns the open pages, whoever opened them.
func (c *Context) Pages() (pages []*Page) {
	for _, opened := range c.context.Pages() {
		pages = append(pages, c.wrap(opened))
	}
	return pages
}

// NewPage opens a blank page.
func (c *Context) NewPage(ctx context.Context) (*Page, error) {
	c.mu.Lock()
	unused := c.unusedPage
	c.unusedPage = nil
	c.mu.Unlock()
	if unused != nil {
		return c.wrap(unused), nil
	}
	return wait.For(ctx, func() (*Page, error) {
		opened, err := c.context.NewPage()
		if err != nil {
			return nil, err
		}
		if ctx.Err() != nil {
			_ = opened.Close() // Nobody is waiting for it any more.
			return nil, context.Cause(ctx)
		}
		return c.wrap(opened), nil
	})
}

// Version returns the browser's version, or "" if the driver does not know it.
func (c *Context) Version() string {
	if browser := c.context.Browser(); browser != nil {
		return browser.Version()
	}
	return ""
}

// Close closes the context's pages. A persistent context's browser saves its cookies and quits.
func (c *Context) Close(ctx context.Context) error {
	return wait.Do(ctx, func() error { return c.context.Close() })
}
