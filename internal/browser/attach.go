package browser

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mxschmitt/playwright-go"

	"qz/internal/browser/engine/relay"
	"qz/internal/config"
	"qz/internal/fault"
)

// consentTimeout leaves the person time to press Allow in their browser.
const consentTimeout = 2 * time.Minute

// profileFolders says where each browser keeps its data, below the platform's folder for that.
var profileFolders = map[string]map[string][]string{
	"linux":   {"chrome": {"google-chrome", "chromium"}, "edge": {"microsoft-edge"}},
	"darwin":  {"chrome": {"Google/Chrome", "Chromium"}, "edge": {"Microsoft Edge"}},
	"windows": {"chrome": {"Google/Chrome/User Data", "Chromium/User Data"}, "edge": {"Microsoft/Edge/User Data"}},
}

func (p *Pool) attach(ctx context.Context, options config.Options) (*Profile, error) {
	endpoint, err := endpointOf(options.Attach)
	if err != nil {
		return nil, err
	}
	current := p.currentDriver()
	api, err := current.wait(ctx)
	if err != nil {
		return nil, err
	}
	p.progress("Connecting to the running browser; if it asks, press Allow")
	consent, cancel := context.WithTimeout(ctx, consentTimeout)
	defer cancel()
	line, err := relay.Dial(consent, endpoint)
	if err != nil {
		return nil, notAttachable(options.Attach, fmt.Sprintf("the browser at %s did not let qz in: %s.", endpoint.Host, firstLine(err)))
	}
	attached, err := await(ctx, func() (playwright.Browser, error) {
		return api.Chromium.ConnectOverCDP(line.URL, playwright.BrowserTypeConnectOverCDPOptions{NoDefaults: new(true)})
	})
	if err != nil || len(attached.Contexts()) == 0 {
		line.Close()
		return nil, notAttachable(options.Attach, fmt.Sprintf("what answers at %s is no browser that qz can work in.", endpoint.Host))
	}
	profile := &Profile{context: attached.Contexts()[0], driver: current, attached: &attachment{Relay: line, pool: p, turn: make(chan struct{}, 1)}}
	return profile.start(ctx)
}

// attachment is the way into a browser that qz did not start, and that is behind no proxy.
type attachment struct {
	*relay.Relay
	pool *Pool
	// turn lets one tab at a time be shown to the driver, which does not say which page is which.
	turn chan struct{}
}

func endpointOf(attach string) (*url.URL, error) {
	folders, named := profileFolders[runtime.GOOS][strings.ToLower(attach)]
	if !named {
		if !strings.Contains(attach, "://") {
			attach = "http://" + attach
		}
		endpoint, err := url.Parse(attach)
		if err != nil || (endpoint.Port() == "" && !strings.Contains(endpoint.Host, ".")) {
			return nil, fault.New(fault.BrowserUnavailable, "--attach takes chrome, edge, or a URL such as http://localhost:9222.")
		}
		return endpoint, nil
	}
	base, err := os.UserConfigDir()
	if runtime.GOOS == "windows" {
		base, err = os.UserCacheDir()
	}
	for _, folder := range folders {
		// Chrome serves no /json/version in this mode, so this file is the only source of its socket.
		written, readErr := os.ReadFile(filepath.Join(base, filepath.FromSlash(folder), "DevToolsActivePort"))
		if lines := strings.Fields(string(written)); err == nil && readErr == nil && len(lines) == 2 {
			if _, err := strconv.ParseUint(lines[0], 10, 16); err == nil {
				return &url.URL{Scheme: "ws", Host: "127.0.0.1:" + lines[0], Path: lines[1]}, nil
			}
		}
	}
	return nil, notAttachable(attach, fmt.Sprintf("no running %s allows remote debugging.", attach))
}

func notAttachable(attach, message string) error {
	failure := fault.New(fault.BrowserUnavailable, "%s", message)
	if _, named := profileFolders[runtime.GOOS][strings.ToLower(attach)]; named {
		return failure.Advise("Ask the person to open %s://inspect/#remote-debugging, turn it on and press Allow; then call again.", strings.ToLower(attach))
	}
	return failure.Advise("Check that the browser is running with remote debugging at that address.")
}

// show gives the driver one of an attached browser's tabs, and returns its page.
func (p *Profile) show(ctx context.Context, target string) (playwright.Page, error) {
	select {
	case p.attached.turn <- struct{}{}:
		defer func() { <-p.attached.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	before := slices.Clone(p.context.Pages())
	err := p.attached.Show(ctx, target)
	for ; err == nil; err = sleep(ctx, pollInterval) {
		for _, page := range p.context.Pages() {
			if opener, _ := page.Opener(); opener == nil && !slices.Contains(before, page) {
				return page, nil
			}
		}
	}
	_ = briefly(ctx, time.Second, func(ctx context.Context) error { return p.attached.Hide(ctx, target) })
	return nil, err
}

func (p *Profile) newBackgroundPage(ctx context.Context) (playwright.Page, error) {
	target, err := p.attached.NewTab(ctx)
	if err != nil {
		return nil, err
	}
	page, err := p.show(ctx, target)
	if err != nil {
		_ = briefly(ctx, time.Second, func(ctx context.Context) error { return p.attached.CloseTab(ctx, target) })
	}
	return page, err
}

// holdsTarget reports whether a tab is some session's, through any connection to its browser.
func (p *Pool) holdsTarget(target string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, entry := range p.profiles {
		if isClosed(entry.done) && entry.err == nil && entry.value.attached != nil && entry.value.attached.IsShown(target) {
			return true
		}
	}
	return false
}

// Foreign is a tab of an attached browser that belongs to no session.
type Foreign struct {
	relay.Target

	profile *Profile
}

// Foreign lists the person's own tabs without touching them.
func (p *Profile) Foreign(ctx context.Context) ([]Foreign, error) {
	targets, err := p.attached.Tabs(ctx)
	var foreign []Foreign
	for _, target := range targets {
		if strings.HasPrefix(target.URL, "http") && !p.attached.pool.holdsTarget(target.TargetID) {
			foreign = append(foreign, Foreign{target, p})
		}
	}
	return foreign, err
}

// Borrow makes the person's tab one of a session's, under the id with which it was listed.
func (f Foreign) Borrow(call context.Context, id string, owner Owner) (*Tab, error) {
	pool := f.profile.attached.pool
	if pool.holdsTarget(f.TargetID) {
		return nil, ClosedError(id, "another session has it")
	}
	ctx, cancel := context.WithTimeout(call, patience(call, elementPatience))
	defer cancel()
	page, err := f.profile.show(ctx, f.TargetID)
	if isDeadline(err) {
		return nil, fault.New(fault.ToolTimeout, "the person's tab %s does not answer: it is asleep, frozen or has a dialog open.", id).
			Advise("Ask the person to look at it, then list the tabs again; or open its URL in a tab of your own.")
	} else if err != nil {
		return nil, ClosedError(id, "the person closed it")
	}
	tab := f.profile.register(page, id, owner, nil)
	tab.borrowed = f.TargetID
	if _, err = owner.Network().CheckURL(ctx, page.URL()); err == nil {
		err = tab.attend(ctx, 0, tab.connect)
	}
	if err != nil {
		tab.Leave(ctx)
		return nil, err
	}
	owner.Adopt(tab)
	return tab, nil
}
