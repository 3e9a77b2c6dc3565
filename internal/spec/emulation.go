package spec

import (
	"cmp"
	"fmt"
	"time"

	"qz/internal/browser"
)

// deviceOption names the option that spreads a device's options.
const deviceOption = "device"

// scene is what the test emulates.
type scene struct {
	byTab map[string]browser.Emulation
	// isShared is true if an emulation has become an option of the whole test.
	isShared bool
	// hasGranted is true while the test has permissions.
	hasGranted bool
}

func (s *scene) noteNewTab(t *translator) {
	if s.isShared {
		t.note("The device, locale and time zone apply to every tab of the test. In the session they applied to one.")
	}
}

func (t *translator) emulate(change browser.Emulation) {
	page := t.page()
	if t.scene.byTab == nil {
		t.scene.byTab = map[string]browser.Emulation{}
	}
	before := t.scene.byTab[t.entry.Tab]
	next := browser.Emulating(before, change)
	t.scene.byTab[t.entry.Tab] = next
	t.awaitPage()
	// Playwright fixes the device, the locale and the time zone when the test starts.
	if t.test.Checks == 0 && len(t.byAction) == 0 && len(t.pages) == 1 {
		t.emulateFromStart(change, next)
	} else {
		t.emulateMidway(change, before, next)
	}
	if media := mediaOptions(change); media != "" {
		t.add(await(page+".emulateMedia", media))
	}
	if change.Offline != nil {
		t.add(await(t.context()+".setOffline", fmt.Sprint(*change.Offline)))
	}
	if change.Time != "" {
		start := "new Date()"
		if next.Time != "" {
			start = call("new Date", quote(browser.ClockStart(next).Format(time.RFC3339)))
		}
		t.add(await(page+".clock.setSystemTime", start))
	}
	t.grant(change, next)
	if change.Network != "" || change.CPU != 0 {
		latency, down, up := browser.NetworkSpeed(next)
		const format = "{ cpu: %g, latency: %g, downloadThroughput: %.0f, uploadThroughput: %.0f }"
		t.add(await(t.helper("slowDown"), page, fmt.Sprintf(format, max(next.CPU, 1), latency, down, up)))
	}
}

func viewportOf(e browser.Emulation) string {
	return fmt.Sprintf("{ width: %d, height: %d }", cmp.Or(e.Width, 1280), cmp.Or(e.Height, 800))
}

func (t *translator) device(e browser.Emulation) string {
	return call(t.helper("deviceNamed"), quote(e.Device))
}

func (t *translator) emulateFromStart(change, next browser.Emulation) {
	if change.Device != "" {
		t.dropOption(deviceOption)
		t.setOption("viewport", viewportOf(next))
	}
	if change.Device != "" && next.Device != "" {
		t.dropOption("viewport")
		t.setOption(deviceOption, t.device(next))
	}
	if change.Width+change.Height > 0 {
		t.setOption("viewport", viewportOf(next))
	}
	for _, each := range []option{{"locale", next.Locale}, {"timezoneId", next.Timezone}} {
		if t.dropOption(each.name); each.code != "" {
			t.setOption(each.name, quote(each.code))
		}
	}
	t.scene.isShared = next.Device+next.Locale+next.Timezone != ""
}

func (t *translator) emulateMidway(change, before, next browser.Emulation) {
	if next.Locale != before.Locale || next.Timezone != before.Timezone {
		t.cannot("changes the locale or the time zone midway, so the rest belongs in a test of its own")
	}
	if next.Device != before.Device {
		t.note("Step %d changes the device midway. The test changes only the size, not touch or the user agent.",
			t.entry.Step)
	}
	if change.Width+change.Height > 0 || (change.Device != "" && next.Device == "") {
		t.add(await(t.page()+".setViewportSize", viewportOf(next)))
	} else if change.Device != "" {
		t.add(await(t.page()+".setViewportSize", t.device(next)+".viewport"))
	}
}

func mediaOptions(change browser.Emulation) string {
	motion := ""
	if change.ReducedMotion != nil {
		motion = cmp.Or(onlyIf(*change.ReducedMotion, "reduce"), "no-preference")
	}
	return object(
		onlyIf(change.ColorScheme != "", "colorScheme: "+quote(change.ColorScheme)),
		onlyIf(change.Media != "", "media: "+quote(change.Media)),
		onlyIf(motion != "", "reducedMotion: "+quote(motion)),
	)
}

// grant gives the location and the permissions that are in force after a change to either.
func (t *translator) grant(change, next browser.Emulation) {
	if change.Location == "" && change.Permissions == nil {
		return
	}
	var granted []string
	for _, name := range *cmp.Or(next.Permissions, new([]string)) {
		switch name {
		case "clipboard":
			granted = append(granted, "clipboard-read", "clipboard-write")
		case "notifications":
			granted = append(granted, name)
		default:
			t.cannot("makes up %s, which Playwright's permissions do not", name)
		}
	}
	if place := browser.Place(next); place != nil {
		granted = append(granted, "geolocation")
		coordinates := fmt.Sprintf("{ latitude: %g, longitude: %g }", place.Latitude, place.Longitude)
		t.add(await(t.context()+".setGeolocation", coordinates))
	}
	if t.scene.hasGranted {
		t.add(await(t.context() + ".clearPermissions"))
	}
	if t.scene.hasGranted = len(granted) > 0; t.scene.hasGranted {
		t.add(await(t.context()+".grantPermissions", list(granted, quote)))
	}
}
