package browser

import (
	"context"
	"math"
	"slices"
	"strings"

	"qz/internal/browser/page"
	"qz/internal/fault"
)

const (
	// clockTolerance allows for a pause between the page's two looks at the time.
	clockTolerance page.Milliseconds = 1000
	// The browser adds up to a tenth to the latency that it shows a page, and rounds it to 50 ms.
	latencyNoise, latencyStep = 0.1, 50
)

// readEmulationBack returns an error if the page does not have what a change has set.
func (r *run) readEmulationBack(ctx context.Context, change, next Emulation) error {
	if change.CPU > 1 {
		r.note("The browser took the CPU rate, which a page cannot report.")
		r.receipt.Unverified = true
	}
	setsScene := change.Time != "" || change.Location != "" || change.Permissions != nil
	if !setsScene && change.Locale == "" && change.Timezone == "" && change.Network == "" {
		return nil
	}
	var seen page.SceneSeen
	err := r.tab.acrossNavigations(ctx, func() error {
		main, err := r.tab.mainDocument(ctx)
		if err == nil {
			seen, err = page.ReadScene(ctx, main, next.Timezone)
		}
		return err
	})
	if err != nil {
		return err
	}
	if missing := missingSettings(seen, next, r.tab.emulator.current().scene); len(missing) > 0 {
		return fault.New(fault.ValueMismatch, "the page did not take the emulated %s.", strings.Join(missing, " and ")).
			Advise("Emulate in a new tab, and then go to the page.")
	}
	plain := func(locale string) string { return strings.Split(locale, "-")[0] }
	if change.Locale != "" && next.Locale != "" && plain(seen.FormatLocale) != plain(next.Locale) {
		r.note("The browser has no formats for %s, so Intl uses %s.", next.Locale, seen.FormatLocale)
	}
	hasPage := strings.HasPrefix(r.tab.Info().URL, "http") && r.tab.navState().unreachable == ""
	switch {
	case setsScene && seen.Tracked == nil:
		r.note("This page runs no scripts, so the clock, location and permissions could not be read back.")
		r.receipt.Unverified = true
	case setsScene && hasPage && !seen.IsSecure && len(next.madeUp()) > 0:
		r.note("This page is neither https nor localhost, so the browser keeps the location and permissions from it.")
	}
	if ended := r.tab.emulation.Locale; ended != "" && next.Locale == "" && seen.Language == ended {
		r.note("navigator.language stays %s until the next load.", ended)
	} else if hasPage && change.Locale+change.Timezone+change.Time != "" {
		r.note("Reload if the page read its locale or time as it loaded.")
	}
	return nil
}

func missingSettings(seen page.SceneSeen, e Emulation, scene page.Scene) (missing []string) {
	check := func(name string, isMissing bool) {
		if isMissing {
			missing = append(missing, name)
		}
	}
	latency := networks[e.Network].latency
	isOtherLatency := math.Abs(float64(seen.Latency)-latency) > latency*latencyNoise+latencyStep
	check("time zone", !seen.HasTimeZone)
	check("locale", e.Locale != "" && seen.Language != e.Locale)
	check("network", e.Network != "" && !isOn(e.Offline) && isOtherLatency)
	if seen.Tracked == nil {
		return missing
	}
	drift := seen.Tracked.ClockOffset - scene.ClockOffset
	check("time", e.Time != "" && max(drift, -drift) > clockTolerance)
	check("location or permissions", !slices.Equal(seen.Tracked.MadeUp, scene.MadeUp))
	check("passkeys", e.grants("passkeys") && seen.IsSecure && !seen.HasAuthenticator)
	return missing
}
