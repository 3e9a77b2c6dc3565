package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/mxschmitt/playwright-go"

	"qz/internal/fault"
	"qz/internal/words"
)

const usualPhone = "Pixel 7"

// Emulation is how a tab pretends to be shown. In a change, an empty field keeps what is in force.
type Emulation struct {
	Device        string `json:"device,omitempty"`
	Width         int    `json:"width,omitempty"`
	Height        int    `json:"height,omitempty"`
	ColorScheme   string `json:"colorScheme,omitempty"`
	Media         string `json:"media,omitempty"`
	ReducedMotion *bool  `json:"reducedMotion,omitempty"`
	Offline       *bool  `json:"offline,omitempty"`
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
	return cmp.Or(words.Join(", ", parts...), "nothing")
}

// Emulate changes what is emulated, and tells what the page then changed.
func (t *Tab) Emulate(call context.Context, change Emulation) (*Receipt, error) {
	next, err := t.merged(change)
	if err != nil {
		return nil, err
	}
	ctx, done := t.begin(call)
	defer done()
	r := t.newRun()
	if err := t.steadily(ctx, func() error { return r.watch(ctx, nil) }); err != nil {
		return nil, err
	}
	r.sent = true
	err = t.attend(ctx, 0, func(ctx context.Context) error {
		return errors.Join(t.applyScreen(ctx, next), t.applyMedia(ctx, next), t.applyOffline(ctx, next))
	})
	if err == nil {
		if next.Device != t.emulation.Device {
			r.note("The server sees the new device from the next load; reload if it serves each its own page.")
		}
		t.emulation, t.shot = next, nil
		r.did("Emulating %s.", next)
		err = r.settleAs(ctx, nil, true)
	}
	receipt, err := r.conclude(ctx, err)
	receipt.NoChange = false
	return receipt, err
}

func (t *Tab) merged(change Emulation) (Emulation, error) {
	next := t.emulation
	if change.Device != "" {
		name, device, err := t.device(change.Device)
		if err != nil {
			return next, err
		}
		next.Device, next.Width, next.Height = name, 0, 0
		if device != nil {
			next.Width, next.Height = device.Viewport.Width, device.Viewport.Height
		}
	}
	if change.Width > 0 || change.Height > 0 {
		next.Width, next.Height = cmp.Or(change.Width, next.Width, viewportWidth), cmp.Or(change.Height, next.Height, viewportHeight)
	}
	next.ColorScheme, next.Media = cmp.Or(change.ColorScheme, next.ColorScheme), cmp.Or(change.Media, next.Media)
	next.ReducedMotion, next.Offline = cmp.Or(change.ReducedMotion, next.ReducedMotion), cmp.Or(change.Offline, next.Offline)
	return next, nil
}

// device returns no descriptor for "desktop", which is the browser as it is.
func (t *Tab) device(name string) (string, *playwright.DeviceDescriptor, error) {
	switch strings.ToLower(name) {
	case "desktop", "":
		return "desktop", nil, nil
	case "mobile":
		name = usualPhone
	}
	devices := t.profile.driver.api.Devices
	var similar []string
	family, _, _ := strings.Cut(strings.ToLower(name), " ")
	for _, known := range slices.Sorted(maps.Keys(devices)) {
		if strings.EqualFold(known, name) {
			return known, devices[known], nil
		}
		if strings.Contains(strings.ToLower(known), family) && !strings.HasSuffix(known, "landscape") {
			similar = append(similar, known)
		}
	}
	if len(similar) == 0 {
		similar = []string{"iPhone 15", usualPhone, "iPad Mini"}
	}
	return "", nil, fault.New(fault.InvalidArguments, "there is no device %s.", words.Quote(name)).
		Advise("Use mobile, desktop, width and height, or a name such as %s.", words.Clip(strings.Join(similar, ", "), 300))
}

func (t *Tab) applyScreen(ctx context.Context, e Emulation) error {
	metrics := params{"width": cmp.Or(e.Width, viewportWidth), "height": cmp.Or(e.Height, viewportHeight), "deviceScaleFactor": 1, "mobile": false}
	metrics["screenWidth"], metrics["screenHeight"] = metrics["width"], metrics["height"]
	agent, touch := "", false
	if _, device, _ := t.device(e.Device); device != nil {
		metrics["deviceScaleFactor"], metrics["mobile"] = device.DeviceScaleFactor, device.IsMobile
		agent, touch = device.UserAgent, device.HasTouch
	}
	var err error
	if e.Width == 0 && !t.profile.launch.headless {
		err = t.cdp.send(ctx, "Emulation.clearDeviceMetricsOverride", nil, nil)
	} else {
		err = t.cdp.send(ctx, "Emulation.setDeviceMetricsOverride", metrics, nil)
	}
	if e.Device == "" {
		return err
	}
	return errors.Join(err,
		t.cdp.send(ctx, "Emulation.setUserAgentOverride", params{"userAgent": agent}, nil),
		t.cdp.send(ctx, "Emulation.setTouchEmulationEnabled", params{"enabled": touch}, nil),
	)
}

// applyMedia goes through the driver, which also reaches frames in other processes.
func (t *Tab) applyMedia(ctx context.Context, e Emulation) error {
	options := playwright.PageEmulateMediaOptions{}
	if e.ColorScheme != "" {
		options.ColorScheme = new(playwright.ColorScheme(e.ColorScheme))
	}
	if e.Media != "" {
		options.Media = new(playwright.Media(e.Media))
	}
	if e.ReducedMotion != nil {
		options.ReducedMotion = map[bool]*playwright.ReducedMotion{true: playwright.ReducedMotionReduce, false: playwright.ReducedMotionNoPreference}[*e.ReducedMotion]
	}
	return do(ctx, func() error { return t.page.EmulateMedia(options) })
}

// applyOffline is for this tab alone: the driver's own switch would cut off every session of the profile.
func (t *Tab) applyOffline(ctx context.Context, e Emulation) error {
	if isOn(e.Offline) == isOn(t.emulation.Offline) {
		return nil
	}
	conditions := params{"offline": isOn(e.Offline), "latency": 0, "downloadThroughput": -1, "uploadThroughput": -1}
	err := errors.Join(t.cdp.send(ctx, "Network.enable", nil, nil), t.cdp.send(ctx, "Network.emulateNetworkConditions", conditions, nil))
	if err != nil || isOn(e.Offline) {
		return err
	}
	return t.cdp.send(ctx, "Network.disable", nil, nil)
}
