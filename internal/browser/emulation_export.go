package browser

import (
	"cmp"
	"strings"
	"time"

	"qz/internal/browser/page"
)

// Emulating returns what is in force after a change that a tab has accepted, for an exported test. The device's name is
// as it was given, and empty for the desktop. A size is set only if it was given.
func Emulating(before, change Emulation) Emulation {
	next, _ := before.withSettings(change)
	switch strings.ToLower(change.Device) {
	case "":
	case "desktop", "off":
		next.Device, next.Width, next.Height = "", 0, 0
	case "mobile":
		next.Device, next.Width, next.Height = usualPhone, 0, 0
	default:
		next.Device, next.Width, next.Height = change.Device, 0, 0
	}
	next.Width, next.Height = cmp.Or(change.Width, next.Width), cmp.Or(change.Height, next.Height)
	return next
}

// ClockStart returns the time at which an emulation starts the clock.
func ClockStart(e Emulation) time.Time {
	start, _ := e.clockStart()
	return start
}

// Place returns an emulation's location, or nil.
func Place(e Emulation) *page.Coordinates { return parsePosition(e.Location) }

// NetworkSpeed returns an emulation's latency in milliseconds, and its rates in bytes a second, or -1 for no limit.
func NetworkSpeed(e Emulation) (latency, down, up float64) {
	profile := networks[e.Network]
	return profile.latency, profile.down, profile.up
}
