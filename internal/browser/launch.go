package browser

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/mxschmitt/playwright-go"

	"qz/internal/config"
	"qz/internal/fault"
	"qz/policy"
)

const (
	launchTimeoutMs = 60_000
	// profileHandover is how long the browser of a daemon that died may take to let go of the profile.
	profileHandover = 5 * time.Second
)

// launchArguments leave the proxy as the only way out, and stop the browser's own requests.
var launchArguments = []string{
	"--disable-quic",
	"--webrtc-ip-handling-policy=disable_non_proxied_udp",
	"--host-resolver-rules=MAP * ^NOTFOUND, EXCLUDE 127.0.0.1",
	"--disable-background-networking",
	"--disable-domain-reliability",
	// These three services ignore the switch above. The proxy refuses .invalid without a lookup.
	"--gaia-url=https://accounts.invalid",
	"--autofill-server-url=https://autofill.invalid",
	"--component-updater=url-source=https://update.invalid",
	"--disable-smooth-scrolling",
	"--hide-crash-restore-bubble",
	"--disable-features=" + strings.Join(disabledFeatures, ","),
}

var disabledFeatures = []string{
	// Only the last --disable-features counts, so Playwright's are repeated.
	"AvoidUnnecessaryBeforeUnloadCheckSync", "DestroyProfileOnBrowserClose", "DialMediaRouteProvider", "GlobalMediaControls", "HttpsUpgrades", "LensOverlay",
	"MediaRouter", "PaintHolding", "ThirdPartyStoragePartitioning", "BlockOriginHeaderModificationOnRedirect", "AvoidCorsURLLoaderRestartOnRedirect", "Translate",
	"AutoDeElevate", "OptimizationHints", "NetworkTimeServiceQuerying", "AimEnabled", "msForceBrowserSignIn", "msEdgeUpdateLaunchServicesPreferredVersion",
	// Each window would draw its address bar's popup ahead of time, in a process of its own.
	"WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "PreloadTopChromeWebUI",
	// After a click, the page's own tasks would wait for the next frame.
	"DeferRendererTasksAfterInput",
}

// launch is what a browser was started with.
type launch struct {
	program  string
	headless bool
	display  map[string]string
}

func wantsHeadless(options config.Options) bool {
	noDisplay := options.Display["DISPLAY"] == "" && options.Display["WAYLAND_DISPLAY"] == ""
	// A display server would be a way out of a contained browser.
	return options.Headless || options.Contain || (runtime.GOOS == "linux" && noDisplay)
}

func (p *Pool) prepare(ctx context.Context, options config.Options) (*driver, launch, error) {
	current := p.currentDriver()
	api, err := current.wait(ctx)
	if err != nil {
		return nil, launch{}, err
	}
	program, err := findOrFetch(ctx, api, options.Browser, p.progress)
	return current, launch{program: program, headless: wantsHeadless(options), display: options.Display}, err
}

func (l launch) environment() map[string]string {
	variables := map[string]string{}
	for _, each := range os.Environ() {
		name, value, _ := strings.Cut(each, "=")
		variables[name] = value
	}
	maps.Copy(variables, l.display)
	return variables
}

// sandboxed is false only for root, as whom Chromium's sandbox refuses to run.
func sandboxed() *bool { return new(os.Geteuid() != 0) }

func (p *Pool) launchLasting(ctx context.Context, options config.Options, network *policy.Network) (*Profile, error) {
	current, how, err := p.prepare(ctx, options)
	if err != nil {
		return nil, err
	}
	proxy, err := network.StartProxy(nil)
	if err != nil {
		return nil, err
	}
	open := func() (playwright.BrowserContext, error) {
		return current.api.Chromium.LaunchPersistentContext(lastingFolder(p.home), playwright.BrowserTypeLaunchPersistentContextOptions{
			ExecutablePath: &how.program, Headless: &how.headless, Env: how.environment(), Args: launchArguments,
			ChromiumSandbox: sandboxed(), Timeout: new(float64(launchTimeoutMs)),
			Proxy: &playwright.Proxy{Server: proxy.URL()}, NoViewport: new(true),
			ColorScheme: playwright.ColorSchemeNoOverride, ReducedMotion: playwright.ReducedMotionNoOverride,
		})
	}
	opened, err := await(ctx, open)
	for began := time.Now(); err != nil && isProfileInUse(err) && time.Since(began) < profileHandover; {
		if err = sleep(ctx, 250*time.Millisecond); err == nil {
			opened, err = await(ctx, open)
		}
	}
	if err != nil {
		proxy.Close()
		return nil, launchFailure(how, err)
	}
	profile := &Profile{context: opened, driver: current, proxy: proxy, network: network, launch: how}
	// With a window, the first page stays: the browser would quit with its last tab.
	if pages := opened.Pages(); how.headless && len(pages) == 1 {
		profile.spare = pages[0]
	}
	return profile.start(ctx)
}

func lastingFolder(home string) string { return filepath.Join(home, "profile") }

func isProfileInUse(err error) bool {
	text := err.Error()
	return strings.Contains(text, "ProcessSingleton") || strings.Contains(text, "existing browser session") ||
		strings.Contains(text, "already in use")
}

func launchFailure(how launch, err error) error {
	text := err.Error()
	switch {
	case isProfileInUse(err):
		return fault.New(fault.BrowserUnavailable, "another browser has qz's profile open.").
			Advise("Close the window of `qz login`, then call again.")
	case strings.Contains(text, "XServer") || strings.Contains(text, "X server"):
		return fault.New(fault.BrowserUnavailable, "the browser cannot open a window on this display.").
			Advise("Start qz with --headless.")
	case strings.Contains(text, "sandbox") && *sandboxed() && strings.Contains(text, "sandboxing failed"):
		return fault.New(fault.BrowserUnavailable, "%s cannot start its sandbox here.", how.program).
			Advise("Install the browser from its package (on Debian: chromium and chromium-sandbox), or allow user namespaces.")
	}
	fmt.Fprintln(os.Stderr, text)
	return fault.New(fault.BrowserUnavailable, "%s did not start as a browser: %s.", how.program, firstLine(err)).
		Advise("Its output is in daemon.log, in the folder that `qz status` names. Another can be chosen with --browser PATH.")
}
