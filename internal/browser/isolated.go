package browser

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/mxschmitt/playwright-go"

	"qz/internal/browser/engine/contain"
	"qz/internal/config"
	"qz/internal/fault"
	"qz/policy"
)

// newIsolated makes an empty profile with a proxy of its own.
func (p *Pool) newIsolated(ctx context.Context, options config.Options, network *policy.Network) (*Profile, error) {
	current, how, err := p.prepare(ctx, options)
	if err != nil {
		return nil, err
	}
	profile := &Profile{driver: current, launch: how, network: network, private: true}
	if profile.proxy, err = network.StartProxy(profile.proxyRefused); err != nil {
		return nil, err
	}
	var running *process
	if options.Contain {
		running, err = p.launchContained(ctx, profile, options.Files)
	} else {
		running, err = shared(ctx, p, p.processes, fmt.Sprint(how.program, how.headless), func(ctx context.Context) (*process, error) {
			return profile.startProcess(ctx, how.launchOptions())
		})
	}
	if err == nil {
		profile.context, err = await(ctx, func() (playwright.BrowserContext, error) {
			return running.browser.NewContext(playwright.BrowserNewContextOptions{
				Proxy: &playwright.Proxy{Server: profile.proxy.URL()}, NoViewport: new(true),
				ColorScheme: playwright.ColorSchemeNoOverride, ReducedMotion: playwright.ReducedMotionNoOverride,
			})
		})
		if err != nil {
			err = launchFailure(how, err)
		}
	}
	if err != nil {
		profile.proxy.Close()
		profile.leaveCell()
		return nil, err
	}
	return profile.start(ctx)
}

func (l launch) launchOptions() playwright.BrowserTypeLaunchOptions {
	return playwright.BrowserTypeLaunchOptions{
		ExecutablePath: &l.program, Headless: &l.headless, Env: l.environment(), Args: launchArguments,
		ChromiumSandbox: sandboxed(), Timeout: new(float64(launchTimeoutMs)),
	}
}

func (p *Profile) startProcess(ctx context.Context, options playwright.BrowserTypeLaunchOptions) (*process, error) {
	started, err := await(ctx, func() (playwright.Browser, error) { return p.driver.api.Chromium.Launch(options) })
	if err != nil {
		return nil, launchFailure(p.launch, err)
	}
	return &process{browser: started, driver: p.driver}, nil
}

// cell is a contained profile's own browser, and the folder that it shares with qz.
type cell struct {
	folder  string
	process *process
}

// launchContained starts a browser for one profile alone, whose only way out is that profile's proxy.
func (p *Pool) launchContained(ctx context.Context, profile *Profile, readable string) (*process, error) {
	if err := contain.Check(ctx); err != nil {
		return nil, fault.New(fault.BrowserUnavailable, "%v.", err)
	}
	// A socket's path must be short, which TMPDIR may not be.
	folder, err := os.MkdirTemp("/tmp", "qz-cell")
	if err != nil {
		return nil, err
	}
	profile.cell = &cell{folder: folder}
	plan := contain.Cell{
		Browser: profile.launch.program, Proxy: strings.TrimPrefix(profile.proxy.URL(), "http://"), Folder: folder, Readable: readable, Home: p.home,
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", plan.Socket())
	if err != nil {
		return nil, err
	}
	profile.proxy.Serve(listener)
	options := profile.launch.launchOptions()
	program, variable, value, err := plan.Launcher()
	if err = errors.Join(err, os.Mkdir(plan.Downloads(), 0o700)); err != nil {
		return nil, err
	}
	options.ExecutablePath, options.Env[variable], options.DownloadsPath = &program, value, new(plan.Downloads())
	profile.cell.process, err = profile.startProcess(ctx, options)
	return profile.cell.process, err
}

func (p *Profile) leaveCell() {
	if p.cell == nil {
		return
	}
	if running := p.cell.process; running != nil {
		_ = briefly(context.Background(), closeTimeout, func(ctx context.Context) error {
			return do(ctx, func() error { return running.browser.Close() })
		})
	}
	os.RemoveAll(p.cell.folder)
}
