package browser

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"qz/internal/browser/engine"
	"qz/internal/browser/page"
	"qz/internal/browser/wait"
	"qz/internal/fault"
)

// unaskedTimeout outlasts a slow navigation, during which the browser holds commands back.
const unaskedTimeout = 30 * time.Second

// networkProfile has a latency in milliseconds, and rates in bytes a second.
type networkProfile struct {
	name              string
	latency, down, up float64
}

// networks holds the figures of the presets in Chrome's DevTools.
var networks = map[string]networkProfile{
	"slow": {"slow 4G", 562.5, 180_000, 84_375},
	"fast": {"fast 4G", 165, 1_012_500, 168_750},
	"":     {"", 0, -1, -1},
}

// overrides is all that is set in each process of a tab.
type overrides struct {
	userAgent, locale, timezone, network string
	offline                              bool
	// slowdown is the extra time that work takes, as a multiple of its usual time.
	slowdown float64
	scene    page.Scene
}

// emulator keeps the processes of a tab at the overrides that are wanted.
type emulator struct {
	mu     sync.Mutex
	wanted overrides
	main   *emulatedProcess
	frames map[*emulatedProcess]bool
	// framesGone counts the frames that have gone. A process has its locale, time zone and CPU rate from one of its
	// frames, and loses them with that frame.
	framesGone int

	// These belong to the call that holds the tab's queue.
	holdsFrames, hasAuthenticator bool
	beginHolding                  func(context.Context) error
}

// emulatedProcess is a tab's page, or a frame that runs in another process.
type emulatedProcess struct {
	engine.Commander
	isFrame bool
	// mayBeShared is true if the person's tabs may run in the same process.
	mayBeShared bool

	// turn guards the rest.
	turn    chan struct{}
	applied overrides
	// framesGone is the emulator's count at the latest update.
	framesGone int
	// wasCutShort is true if the latest update ran out of time, and so any of its commands may or may not have run.
	wasCutShort bool
	// language is what navigator and Accept-Language have been given.
	language string
	scriptID string
}

func (e *emulator) current() overrides {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.wanted
}

func (e *emulator) change(change func(*overrides)) {
	e.mu.Lock()
	defer e.mu.Unlock()
	change(&e.wanted)
}

// wantEmulation leaves what is not a part of an emulation as it is: the clipboard's content, and approvals.
func (t *Tab) wantEmulation(e Emulation, clockOffset page.Milliseconds) {
	userAgent := cmp.Or(t.profile.driver.Device(e.Device), &engine.Device{}).UserAgent
	t.emulator.change(func(o *overrides) {
		o.userAgent, o.locale, o.scene.Locale, o.timezone = userAgent, e.Locale, e.Locale, e.Timezone
		o.network, o.offline, o.slowdown = e.Network, isOn(e.Offline), max(e.CPU-1, 0)
		o.scene.ClockOffset, o.scene.Position, o.scene.MadeUp = clockOffset, parsePosition(e.Location), e.madeUp()
		if !e.grants("clipboard") {
			o.scene.Clipboard = nil
		}
	})
}

// applyOverrides brings the page and its frames up to date. It counts the frames that did not answer.
func (t *Tab) applyOverrides(ctx context.Context) (silentFrames int, err error) {
	e := &t.emulator
	e.mu.Lock()
	if e.main == nil {
		e.main = &emulatedProcess{Commander: t.session, turn: make(chan struct{}, 1)}
	}
	main, frames := e.main, slices.Collect(maps.Keys(e.frames))
	e.mu.Unlock()
	if err := main.update(ctx, e); err != nil {
		return 0, err
	}
	failures := make([]error, len(frames))
	var updating sync.WaitGroup
	for at, frame := range frames {
		updating.Go(func() { failures[at] = frame.updateFrame(ctx, e, frameTimeout) })
	}
	updating.Wait()
	isFine := func(err error) bool { return err == nil || errors.Is(err, engine.ErrGone) }
	return len(slices.DeleteFunc(failures, isFine)), nil
}

// setForProcess ignores that another of the tab's frames has been first to set it.
func (p *emulatedProcess) setForProcess(ctx context.Context, method string, params engine.Params) error {
	err := p.Send(ctx, method, params, nil)
	if p.isFrame && isAlreadyInEffect(err) {
		return nil
	}
	return err
}

func isAlreadyInEffect(err error) bool {
	return err != nil && strings.Contains(err.Error(), "already in effect")
}

func (p *emulatedProcess) updateFrame(ctx context.Context, e *emulator, timeout time.Duration) error {
	return wait.Detached(ctx, timeout, func(ctx context.Context) error { return p.update(ctx, e) })
}

// update sends only what differs.
func (p *emulatedProcess) update(ctx context.Context, e *emulator) error {
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	e.mu.Lock()
	next, now, mayHaveLost := e.wanted, &p.applied, p.framesGone != e.framesGone
	p.framesGone = e.framesGone
	e.mu.Unlock()
	if p.mayBeShared {
		next.locale, next.timezone, next.slowdown = "", "", 0
	}
	var err error
	isDue := func(differs bool) bool { return (differs || p.wasCutShort) && err == nil }
	if isDue(next.timezone != now.timezone || (mayHaveLost && next.timezone != "")) {
		now.timezone = next.timezone
		err = p.setForProcess(ctx, "Emulation.setTimezoneOverride", engine.Params{"timezoneId": next.timezone})
	}
	if isDue(next.locale != now.locale || (mayHaveLost && next.locale != "")) {
		now.locale = next.locale
		err = p.setForProcess(ctx, "Emulation.setLocaleOverride", engine.Params{"locale": next.locale})
	}
	if isDue(next.userAgent != now.userAgent || next.scene.Locale != p.language) {
		now.userAgent, p.language = next.userAgent, next.scene.Locale
		identity := engine.Params{"userAgent": next.userAgent, "acceptLanguage": acceptedLanguages(p.language)}
		err = p.Send(ctx, "Emulation.setUserAgentOverride", identity, nil)
	}
	if isDue(next.network != now.network || next.offline != now.offline) {
		now.network, now.offline = next.network, next.offline
		err = p.applyNetwork(ctx)
	}
	if isDue(!reflect.DeepEqual(next.scene, now.scene)) {
		now.scene = next.scene
		err = p.applyScene(ctx)
	}
	if isDue(next.slowdown != now.slowdown || (mayHaveLost && next.slowdown > 0)) {
		now.slowdown = next.slowdown
		err = p.Send(ctx, "Emulation.setCPUThrottlingRate", engine.Params{"rate": 1 + next.slowdown}, nil)
	}
	p.wasCutShort = err != nil && ctx.Err() != nil
	return err
}

// acceptedLanguages adds the plain language, as a browser's settings do.
func acceptedLanguages(locale string) string {
	if plain, _, hasMore := strings.Cut(locale, "-"); hasMore {
		return locale + "," + plain
	}
	return locale
}

// applyNetwork is for this tab alone. The driver's own switch would cut off every session of the profile.
func (p *emulatedProcess) applyNetwork(ctx context.Context) error {
	profile, offline := networks[p.applied.network], p.applied.offline
	conditions := engine.Params{
		"offline": offline, "latency": profile.latency, "downloadThroughput": profile.down, "uploadThroughput": profile.up,
	}
	err := errors.Join(
		p.Send(ctx, "Network.enable", nil, nil),
		p.Send(ctx, "Network.emulateNetworkConditions", conditions, nil),
	)
	if err != nil || offline || p.applied.network != "" {
		return err
	}
	return p.Send(ctx, "Network.disable", nil, nil)
}

// applyScene adds the new script before it removes the old, so that no document starts without one.
func (p *emulatedProcess) applyScene(ctx context.Context) error {
	// The browser runs a session's scripts only while its Page domain is on.
	if err := p.Send(ctx, "Page.enable", nil, nil); err != nil {
		return err
	}
	var added struct{ Identifier string }
	err := p.Send(ctx, "Page.addScriptToEvaluateOnNewDocument", engine.Params{
		"source": page.SceneScript(p.applied.scene), "worldName": page.SceneWorld, "runImmediately": true,
	}, &added)
	if err != nil {
		return err
	}
	old := p.scriptID
	if p.scriptID = added.Identifier; old == "" {
		return nil
	}
	return p.Send(ctx, "Page.removeScriptToEvaluateOnNewDocument", engine.Params{"identifier": old}, nil)
}

// applyPasskeys gives the tab a virtual authenticator, which hides the real ones from it and its frames.
func (t *Tab) applyPasskeys(ctx context.Context, wanted bool) error {
	if wanted == t.emulator.hasAuthenticator {
		return nil
	}
	if t.emulator.hasAuthenticator = wanted; !wanted {
		return t.session.Send(ctx, "WebAuthn.disable", nil, nil)
	}
	if err := t.session.Send(ctx, "WebAuthn.enable", nil, nil); err != nil {
		return err
	}
	return t.session.Send(ctx, "WebAuthn.addVirtualAuthenticator", engine.Params{"options": engine.Params{
		"protocol": "ctap2", "ctap2Version": "ctap2_1", "transport": "internal", "hasPrf": true,
		"hasResidentKey": true, "hasUserVerification": true, "isUserVerified": true,
	}}, nil)
}

// explainOverride puts the browser's refusals into words.
func explainOverride(err error, e Emulation) error {
	switch {
	case err == nil:
		return nil
	case strings.Contains(err.Error(), "Invalid timezone"):
		return errNoTimezone(e.Timezone)
	case isAlreadyInEffect(err):
		return fault.New(fault.InvalidArguments,
			"the tab shares its process with a popup or its opener, which has set the locale or time zone for both.").
			Advise("Change it in that tab, or open this page with tabs action=open.")
	}
	return err
}

// applyOverridesUnasked is for a change that no call reports on. If it fails, the tab is frozen or gone.
func (t *Tab) applyOverridesUnasked(ctx context.Context, timeout time.Duration) {
	_ = wait.Detached(ctx, timeout, func(ctx context.Context) error {
		_, err := t.applyOverrides(ctx)
		return err
	})
}

// endScene is for a tab that goes back to the person. Its documents would keep their scene until they are left.
func (t *Tab) endScene(ctx context.Context) {
	if t.session != nil {
		t.emulator.change(func(o *overrides) { *o = overrides{} })
		t.applyOverridesUnasked(ctx, frameTimeout)
	}
}

// slowed returns how long something may take in the tab, if it may take `usual` at full speed.
func (t *Tab) slowed(usual time.Duration) time.Duration {
	return usual + time.Duration(float64(usual)*t.emulator.current().slowdown)
}
