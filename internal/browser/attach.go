package browser

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/mxschmitt/playwright-go"

	"qz/internal/config"
	"qz/internal/fault"
)

// consentTimeoutMs leaves the person time to press Allow in their browser.
const consentTimeoutMs = 120_000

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
	isLocal := endpoint.Hostname() == "127.0.0.1" || endpoint.Hostname() == "localhost" || endpoint.Hostname() == "::1"
	p.progress("Connecting to the running browser; if it asks, press Allow")
	attached, err := await(ctx, func() (playwright.Browser, error) {
		return api.Chromium.ConnectOverCDP(endpoint.String(), playwright.BrowserTypeConnectOverCDPOptions{
			NoDefaults: new(true), IsLocal: &isLocal, Timeout: new(float64(consentTimeoutMs)),
		})
	})
	if err != nil {
		// An endpoint's path or query may hold a key.
		reason := strings.ReplaceAll(firstLine(err), endpoint.String(), endpoint.Host)
		return nil, notAttachable(options.Attach, fmt.Sprintf("the browser at %s did not let qz in: %s.", endpoint.Host, reason))
	}
	session, err := await(ctx, attached.NewBrowserCDPSession)
	if err != nil || len(attached.Contexts()) == 0 {
		_ = do(ctx, func() error { return attached.Close() })
		return nil, notAttachable(options.Attach, fmt.Sprintf("the browser at %s offers no profile to work in.", endpoint.Host))
	}
	profile := &Profile{context: attached.Contexts()[0], driver: current, network: p.network, attached: attached, browserCDP: newCDP(session)}
	attached.OnDisconnected(func(playwright.Browser) { go profile.lose("the attached browser was closed or disconnected") })
	return profile.start(ctx)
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

// newBackgroundPage opens a tab without taking the person's focus. The address is only there
// to tell it from tabs that the person opens at the same moment.
func (p *Profile) newBackgroundPage(ctx context.Context, mark string) (playwright.Page, error) {
	address := "about:blank#" + mark
	var created struct{ TargetID string }
	if err := p.browserCDP.send(ctx, "Target.createTarget", params{"url": address, "background": true}, &created); err != nil {
		return nil, err
	}
	for {
		for _, page := range p.context.Pages() {
			if page.URL() == address {
				return page, nil
			}
		}
		if err := sleep(ctx, pollInterval); err != nil {
			_ = briefly(ctx, closeTimeout, func(ctx context.Context) error {
				return p.browserCDP.send(ctx, "Target.closeTarget", params{"targetId": created.TargetID}, nil)
			})
			return nil, err
		}
	}
}

// Foreign is a tab of an attached browser that belongs to no session.
type Foreign struct {
	URL, Title string

	profile *Profile
	page    playwright.Page
}

// Same reports whether two listings are of one tab.
func (f Foreign) Same(other Foreign) bool { return f.page == other.page }

// Foreign lists the person's own tabs without touching them.
func (p *Profile) Foreign(ctx context.Context) ([]Foreign, error) {
	var listed struct{ TargetInfos []struct{ URL, Title string } }
	if err := p.browserCDP.send(ctx, "Target.getTargets", nil, &listed); err != nil {
		return nil, err
	}
	titles := map[string]string{}
	for _, target := range listed.TargetInfos {
		titles[target.URL] = target.Title
	}
	var foreign []Foreign
	for _, page := range p.context.Pages() {
		if address := page.URL(); p.tabOf(page) == nil && strings.HasPrefix(address, "http") {
			foreign = append(foreign, Foreign{URL: address, Title: titles[address], profile: p, page: page})
		}
	}
	return foreign, nil
}

// Borrow makes the person's tab one of a session's, under the id with which it was listed.
func (f Foreign) Borrow(ctx context.Context, id string, owner Owner) (*Tab, error) {
	if f.page.IsClosed() || f.profile.tabOf(f.page) != nil {
		return nil, ClosedError(id, "the person closed it, or another session has it")
	}
	if _, err := f.profile.network.CheckURL(ctx, f.page.URL()); err != nil {
		return nil, err
	}
	tab := f.profile.register(f.page, id, owner, nil)
	tab.borrowed = true
	if err := tab.attend(ctx, 0, tab.connect); err != nil {
		tab.end("it could not be reached", false)
		return nil, err
	}
	owner.Adopt(tab)
	return tab, nil
}
