package browser

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/mxschmitt/playwright-go"

	"qz/internal/config"
	"qz/internal/fault"
	"qz/internal/words"
	"qz/policy"
)

// Owner is the session to which a tab, and every tab that it opens, belongs.
type Owner interface {
	// NextTabID gives an id that has never been used.
	NextTabID() (string, error)
	// Adopt is told of each new tab.
	Adopt(*Tab)
	// Save keeps a download and returns its path.
	Save(name string, content io.Reader) (string, error)
	// Network holds the rules for where its tabs may go.
	Network() *policy.Network
	// Secrets may be nil.
	Secrets() *policy.Secrets
}

// Profile is a set of cookies and storage in a running browser.
type Profile struct {
	context playwright.BrowserContext
	driver  *driver
	launch  launch
	proxy   *policy.Proxy
	network *policy.Network

	// attached is nil for a browser that qz started.
	attached *attachment
	// private is true for one session's own profile, and cell is set if that is contained.
	private bool
	cell    *cell

	ended chan struct{}

	mu      sync.Mutex
	loss    string
	spare   playwright.Page
	tabs    map[playwright.Page]*Tab
	dialogs dialogBook
}

func (p *Profile) start(ctx context.Context) (*Profile, error) {
	p.ended = make(chan struct{})
	p.mu.Lock()
	p.tabs = map[playwright.Page]*Tab{}
	p.mu.Unlock()
	err := do(ctx, func() error {
		p.context.OnClose(func(playwright.BrowserContext) { go p.lose("the browser was closed or crashed") })
		// With no listener, Playwright would dismiss every dialog.
		p.context.OnDialog(p.dialogOpened)
		p.context.On("dialogclosed", p.dialogClosed)
		// These start with a popup's first byte, before qz has heard of it.
		p.listen()
		return p.context.AddInitScript(playwright.Script{Content: new(trackerScript("undefined"))})
	})
	if err != nil {
		p.close(ctx)
		return nil, fault.New(fault.BrowserUnavailable, "the browser closed as it started: %s.", firstLine(err))
	}
	go func() {
		select {
		case <-p.driver.exited:
			p.lose("the browser's driver was killed")
		case <-p.ended:
		}
	}()
	return p, nil
}

func (p *Profile) alive() bool { return !isClosed(p.ended) && !p.driver.hasEnded() }

func (p *Profile) lose(reason string) {
	p.mu.Lock()
	if p.loss != "" {
		p.mu.Unlock()
		return
	}
	p.loss = reason
	tabs := p.tabs
	p.tabs = map[playwright.Page]*Tab{}
	p.mu.Unlock()
	close(p.ended)
	for _, tab := range tabs {
		tab.end(reason, true)
	}
	if p.attached != nil {
		p.attached.Close()
	} else {
		p.proxy.Close()
	}
	p.leaveCell()
}

func (p *Profile) close(ctx context.Context) {
	if p.attached == nil {
		_ = briefly(ctx, closeTimeout, func(ctx context.Context) error {
			return do(ctx, func() error { return p.context.Close() })
		})
	}
	p.lose("qz closed the browser")
	p.leaveCell() // The browser's own news of its closing may have begun this, and not yet ended.
}

// Differs says how the running browser differs from the one that options ask for, or returns "".
func (p *Profile) Differs(options config.Options) string {
	if p.attached != nil {
		return ""
	}
	var inForce []string
	if wantsHeadless(options) != p.launch.headless {
		inForce = append(inForce, map[bool]string{true: "is headless", false: "has a window"}[p.launch.headless])
	}
	if wanted, _ := FindInstalled(options.Browser); options.Browser != "" && wanted != p.launch.program {
		inForce = append(inForce, "is "+p.launch.program)
	}
	if len(inForce) == 0 {
		return ""
	}
	return fmt.Sprintf("The shared browser was started by another client and %s; `qz stop` or --isolated gives you your own.", strings.Join(inForce, " and "))
}

// Browser names the program and its version.
func (p *Profile) Browser() string {
	if running := p.context.Browser(); running != nil {
		return words.Join(" ", p.launch.program, running.Version())
	}
	return p.launch.program
}

// NewTab opens a blank tab.
func (p *Profile) NewTab(ctx context.Context, owner Owner) (*Tab, error) {
	id, err := owner.NextTabID()
	if err != nil {
		return nil, err
	}
	page, err := p.newPage(ctx)
	if err == nil {
		tab := p.register(page, id, owner, nil)
		if err = tab.connect(ctx); err == nil {
			owner.Adopt(tab)
			return tab, nil
		}
		tab.Close(ctx)
	}
	if ctx.Err() != nil {
		return nil, stillStarting(ctx, "the browser")
	}
	return nil, fault.New(fault.BrowserUnavailable, "the browser could not open a tab: %s.", firstLine(err)).Advise("Call again.")
}

func (p *Profile) newPage(ctx context.Context) (playwright.Page, error) {
	if p.attached != nil {
		return p.newBackgroundPage(ctx)
	}
	p.mu.Lock()
	spare := p.spare
	p.spare = nil
	p.mu.Unlock()
	if spare != nil {
		return spare, nil
	}
	return await(ctx, func() (playwright.Page, error) {
		page, err := p.context.NewPage()
		if err == nil && ctx.Err() != nil {
			return nil, page.Close() // Nobody is waiting for it any more.
		}
		return page, err
	})
}

// register does not block, so that an event handler may call it.
func (p *Profile) register(page playwright.Page, id string, owner Owner, opener *Tab) *Tab {
	tab := newTab(p, page, id, owner, opener)
	p.mu.Lock()
	p.tabs[page] = tab
	p.mu.Unlock()
	page.OnClose(func(playwright.Page) { go tab.pageClosed() })
	page.OnCrash(func(playwright.Page) { go tab.crash() })
	page.OnPageError(tab.log.addUncaught)
	page.OnPopup(tab.popupOpened)
	page.OnDownload(tab.downloadBegan)
	return tab
}

func (p *Profile) tabOf(page playwright.Page) *Tab {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.tabs[page]
}

func (p *Profile) forget(page playwright.Page) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.tabs, page)
	delete(p.dialogs.open, page)
}

// failureAt gives the proxy's reason for a failed connection, or nil.
func (p *Profile) failureAt(address string) error {
	if p.proxy == nil {
		return nil
	}
	return p.proxy.Failure(address)
}

// HasDied waits a moment for the news that the browser is gone, which may trail a failed call.
func (p *Profile) HasDied(ctx context.Context) bool {
	select {
	case <-p.ended:
	case <-ctx.Done():
	case <-time.After(probePatience):
	}
	return !p.alive()
}
