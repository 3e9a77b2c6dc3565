package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"qz/internal/browser/engine"
	"qz/internal/browser/page"
	"qz/internal/browser/wait"
	"qz/internal/fault"
	"qz/internal/words"
)

const (
	usualWidth  = 1280
	usualHeight = 800
	usualPhone  = "Pixel 7"
)

// Emulation is how a tab pretends to be shown. In a change, an empty field keeps what is in force.
type Emulation struct {
	Device        string `json:"device,omitempty"`
	Width         int    `json:"width,omitempty"`
	Height        int    `json:"height,omitempty"`
	ColorScheme   string `json:"colorScheme,omitempty"`
	Media         string `json:"media,omitempty"`
	ReducedMotion *bool  `json:"reducedMotion,omitempty"`
	Offline       *bool  `json:"offline,omitempty"`
	// In a change, "off" ends one of these five.
	Locale   string `json:"locale,omitempty"`
	Timezone string `json:"timezone,omitempty"`
	Time     string `json:"time,omitempty"`
	Location string `json:"location,omitempty"`
	Network  string `json:"network,omitempty"`
	// CPU is how many times slower the page runs.
	CPU float64 `json:"cpu,omitempty"`
	// In a change, Permissions are added to those in force, and an empty list ends them all.
	Permissions *[]string `json:"permissions,omitempty"`
}

func isOn(setting *bool) bool { return setting != nil && *setting }

func (e Emulation) String() string {
	parts := []string{e.Device, e.ColorScheme, e.Media}
	if e.Width > 0 {
		parts[0] = words.Join(" ", e.Device, fmt.Sprintf("%d×%d", e.Width, e.Height))
	}
	if isOn(e.ReducedMotion) {
		parts = append(parts, "reduced motion")
	}
	if isOn(e.Offline) {
		parts = append(parts, "offline")
	}
	parts = append(parts, e.Locale, e.Timezone)
	if e.Time != "" {
		parts = append(parts, "a clock started at "+e.Time)
	}
	if e.Location != "" {
		parts = append(parts, "location "+e.Location)
	}
	parts = append(append(parts, e.permissions()...), networks[e.Network].name)
	if e.CPU > 1 {
		parts = append(parts, fmt.Sprintf("a CPU %g× slower", e.CPU))
	}
	return cmp.Or(words.Join(", ", parts...), "nothing")
}

// Emulate changes what is emulated, and reports what the page then changed.
func (t *Tab) Emulate(call context.Context, change Emulation) (*Receipt, error) {
	next, err := t.emulationAfter(change)
	if err == nil {
		err = t.refuseEmulation(next)
	}
	if err != nil {
		return nil, err
	}
	ctx, done := t.begin(call)
	defer done()
	r := t.newRun()
	if err := t.acrossNavigations(ctx, func() error { return r.watch(ctx, nil) }); err != nil {
		return nil, err
	}
	r.delivery.markSent()
	err = r.applyEmulation(ctx, change, next)
	if err == nil {
		if next.Device != t.emulation.Device {
			r.note("The server sees the new device from the next load; reload if it serves each its own page.")
		}
		t.emulation, t.lastShot = next, nil
		r.did("Emulating %s.", next)
		err = r.settleAndPaint(ctx, nil)
	}
	if err == nil && (change.Device != "" || change.Width > 0) {
		r.noteMisfit(ctx)
	}
	receipt, err := r.conclude(ctx, err)
	receipt.NoChange = false
	return receipt, err
}

// applyEmulation first sets what the browser or the page may refuse, and takes all of that back if they do.
func (r *run) applyEmulation(ctx context.Context, change, next Emulation) error {
	t := r.tab
	earlierOffset := t.emulator.current().scene.ClockOffset
	offset := earlierOffset
	if change.Time != "" {
		offset = next.clockOffset()
	}
	err := t.unlessFrozen(ctx, 0, func(ctx context.Context) error { return r.applySettings(ctx, next, offset) })
	if err == nil {
		err = r.readEmulationBack(ctx, change, next)
	}
	// A dialog is the page's answer to its new settings.
	if t.isInterruption(err) {
		t.emulation = t.emulation.withSettingsOf(next)
		return err
	}
	if err != nil {
		_ = wait.Detached(ctx, frameTimeout, func(ctx context.Context) error {
			return r.applySettings(ctx, t.emulation, earlierOffset) // The first failure is the one to report.
		})
		return fault.From(explainOverride(err, next)).Surround("", " The tab emulates what it did before.")
	}
	media := engine.Media{Type: next.Media, ColorScheme: next.ColorScheme, ReducedMotion: next.ReducedMotion}
	return t.unlessFrozen(ctx, 0, func(ctx context.Context) error {
		return errors.Join(t.applyScreen(ctx, next), t.page.EmulateMedia(ctx, media))
	})
}

// withSettingsOf returns `other` with the screen and media of e.
func (e Emulation) withSettingsOf(other Emulation) Emulation {
	other.Device, other.Width, other.Height = e.Device, e.Width, e.Height
	other.ColorScheme, other.Media, other.ReducedMotion = e.ColorScheme, e.Media, e.ReducedMotion
	return other
}

func (r *run) applySettings(ctx context.Context, e Emulation, clockOffset page.Milliseconds) error {
	t := r.tab
	t.wantEmulation(e, clockOffset)
	if err := errors.Join(t.applyPasskeys(ctx, e.grants("passkeys")), t.reachFrames(ctx)); err != nil {
		return err
	}
	silentFrames, err := t.applyOverrides(ctx)
	if silentFrames > 0 {
		r.note("%s of other sites did not take it.", words.Count(silentFrames, "frame"))
	}
	return err
}

func (t *Tab) emulationAfter(change Emulation) (Emulation, error) {
	next := t.emulation
	if change.Device != "" {
		name, err := t.deviceName(change.Device)
		if err != nil {
			return next, err
		}
		next.Device, next.Width, next.Height = name, 0, 0
		if device := t.profile.driver.Device(name); device != nil {
			next.Width, next.Height = device.Width, device.Height
		}
	}
	if change.Width > 0 || change.Height > 0 {
		next.Width = cmp.Or(change.Width, next.Width, usualWidth)
		next.Height = cmp.Or(change.Height, next.Height, usualHeight)
	}
	next.ColorScheme = cmp.Or(change.ColorScheme, next.ColorScheme)
	next.Media = cmp.Or(change.Media, next.Media)
	next.ReducedMotion = cmp.Or(change.ReducedMotion, next.ReducedMotion)
	next.Offline = cmp.Or(change.Offline, next.Offline)
	return next.withSettings(change)
}

// deviceName returns the driver's name for a device, or "desktop", which is the browser as it is.
func (t *Tab) deviceName(given string) (string, error) {
	switch strings.ToLower(given) {
	case "desktop", "off":
		return "desktop", nil
	case "mobile":
		return usualPhone, nil
	}
	var similar []string
	family, _, _ := strings.Cut(strings.ToLower(given), " ")
	for _, known := range t.profile.driver.DeviceNames() {
		if strings.EqualFold(known, given) {
			return known, nil
		}
		if strings.Contains(strings.ToLower(known), family) && !strings.HasSuffix(known, "landscape") {
			similar = append(similar, known)
		}
	}
	if len(similar) == 0 {
		similar = []string{"iPhone 15", usualPhone, "iPad Mini"}
	}
	return "", fault.New(fault.InvalidArguments, "there is no device %s.", words.Quote(given)).
		Advise("Use mobile, desktop, width and height, or a name such as %s.", words.Clip(strings.Join(similar, ", "), 300))
}

func (t *Tab) applyScreen(ctx context.Context, e Emulation) error {
	device := cmp.Or(t.profile.driver.Device(e.Device), &engine.Device{PixelRatio: 1})
	width, height := cmp.Or(e.Width, usualWidth), cmp.Or(e.Height, usualHeight)
	var err error
	if e.Width == 0 && !t.profile.launch.Headless {
		err = t.session.Send(ctx, "Emulation.clearDeviceMetricsOverride", nil, nil)
	} else {
		err = t.session.Send(ctx, "Emulation.setDeviceMetricsOverride", engine.Params{
			"width":             width,
			"height":            height,
			"screenWidth":       width,
			"screenHeight":      height,
			"deviceScaleFactor": device.PixelRatio,
			"mobile":            device.Mobile,
		}, nil)
	}
	if e.Device == "" {
		return err
	}
	touch := engine.Params{"enabled": device.Touch}
	return errors.Join(err, t.session.Send(ctx, "Emulation.setTouchEmulationEnabled", touch, nil))
}
