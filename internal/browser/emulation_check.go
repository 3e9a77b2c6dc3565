package browser

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // Windows and small containers have no zone files.

	"golang.org/x/text/language"

	"qz/internal/browser/page"
	"qz/internal/fault"
	"qz/internal/words"
)

// madeUpKinds holds what each permission of an Emulation makes up.
var madeUpKinds = map[string]page.PromptKind{
	"clipboard":     page.PromptClipboard,
	"notifications": page.PromptNotifications,
	"passkeys":      page.PromptPasskey,
	"camera":        page.PromptCamera,
	"microphone":    page.PromptMicrophone,
}

// permissionAliases holds the names that the web platform and other tools have for them.
var permissionAliases = map[string]string{
	"clipboard-read": "clipboard", "clipboard-write": "clipboard", "notification": "notifications",
	"passkey": "passkeys", "webauthn": "passkeys", "geolocation": "location",
}

var timeLayouts = []string{
	time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", "2006-01-02T15:04",
	time.DateOnly,
}

func isOff(given string) bool {
	return slices.Contains([]string{"off", "none", "default", "reset"}, strings.ToLower(given))
}

// withSettings checks the part of a change that is not about the screen, and returns what is in force after it.
func (e Emulation) withSettings(change Emulation) (Emulation, error) {
	for _, setting := range []struct {
		now   *string
		given string
		check func(string) (string, error)
	}{
		{&e.Locale, change.Locale, checkLocale},
		{&e.Timezone, change.Timezone, checkTimezone},
		{&e.Time, change.Time, checkTime},
		{&e.Location, change.Location, checkLocation},
		{&e.Network, change.Network, checkNetwork},
	} {
		var err error
		if given := strings.TrimSpace(setting.given); isOff(given) {
			*setting.now = ""
		} else if given != "" {
			*setting.now, err = setting.check(given)
		}
		if err != nil {
			return e, err
		}
	}
	e.CPU = cmp.Or(change.CPU, e.CPU)
	return e.withPermissions(change.Permissions)
}

func checkLocale(given string) (string, error) {
	tag, err := language.Parse(given)
	if _, confidence := tag.Base(); err != nil || confidence != language.Exact {
		return "", fault.New(fault.InvalidArguments, "there is no locale %s.", words.Quote(given)).
			Advise("Give one language tag, such as de, en-GB or pt-BR.")
	}
	return tag.String(), nil
}

func checkTimezone(given string) (string, error) {
	if strings.EqualFold(given, "UTC") {
		return "UTC", nil
	}
	if _, err := time.LoadLocation(given); err != nil || given == "Local" {
		return "", errNoTimezone(given)
	}
	return given, nil
}

func errNoTimezone(given string) error {
	return fault.New(fault.InvalidArguments, "there is no time zone %s.", words.Quote(given)).
		Advise("Give an IANA name with its capitals, such as Europe/Rome, America/New_York or UTC.")
}

func checkTime(given string) (string, error) {
	_, err := parseTime(given, time.UTC)
	return given, err
}

// parseTime reads a time without an offset as one of the zone.
func parseTime(given string, zone *time.Location) (time.Time, error) {
	for _, layout := range timeLayouts {
		if parsed, err := time.ParseInLocation(layout, strings.Replace(given, " ", "T", 1), zone); err == nil {
			return parsed, nil
		}
	}
	return time.Time{}, fault.New(fault.InvalidArguments, "%s is not a date and time that exists in ISO form.",
		words.Quote(given)).
		Advise("Write it like 2030-12-24T18:00, which is in the tab's time zone, or add Z or an offset such as +01:00.")
}

// clockStart fails if no time is emulated.
func (e Emulation) clockStart() (time.Time, error) {
	zone := time.Local
	if named, err := time.LoadLocation(e.Timezone); err == nil && e.Timezone != "" {
		zone = named
	}
	return parseTime(e.Time, zone)
}

// clockOffset returns how far ahead a clock is that now shows the emulation's time.
func (e Emulation) clockOffset() page.Milliseconds {
	start, err := e.clockStart()
	if err != nil {
		return 0 // No time is emulated.
	}
	// A Duration holds only 292 years.
	return page.Milliseconds(start.UnixMilli() - time.Now().UnixMilli())
}

func checkLocation(given string) (string, error) {
	position := parsePosition(given)
	if position == nil {
		return "", fault.New(fault.InvalidArguments, "%s is not a location.", words.Quote(given)).
			Advise(`Give "lat,lon" in degrees, from -90 to 90 and from -180 to 180, such as "48.86,2.35".`)
	}
	return strings.ReplaceAll(given, " ", ""), nil
}

// parsePosition returns nil for text that is no place on earth.
func parsePosition(given string) *page.Coordinates {
	north, east, _ := strings.Cut(given, ",")
	degrees := func(text string) float64 {
		number, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if err != nil {
			return math.NaN()
		}
		return number
	}
	position := page.Coordinates{Latitude: degrees(north), Longitude: degrees(east)}
	if math.Abs(position.Latitude) <= 90 && math.Abs(position.Longitude) <= 180 {
		return &position
	}
	return nil
}

func checkNetwork(given string) (string, error) {
	if _, isKnown := networks[given]; !isKnown {
		return "", fault.New(fault.InvalidArguments, "network is slow, fast or off, not %s.", words.Quote(given))
	}
	return given, nil
}

func (e Emulation) permissions() []string {
	if e.Permissions == nil {
		return nil
	}
	return *e.Permissions
}

func (e Emulation) grants(permission string) bool {
	return slices.Contains(e.permissions(), permission)
}

// withPermissions adds to those in force. An empty list, or "off", takes them all back.
func (e Emulation) withPermissions(given *[]string) (Emulation, error) {
	if given == nil {
		return e, nil
	}
	names := strings.Fields(strings.ToLower(strings.ReplaceAll(strings.Join(*given, " "), ",", " ")))
	var granted []string
	if len(names) > 0 && !slices.ContainsFunc(names, isOff) {
		granted = slices.Clone(e.permissions())
	}
	for _, name := range slices.DeleteFunc(names, isOff) {
		switch name = cmp.Or(permissionAliases[name], name); {
		case name == "location" && e.Location == "":
			return e, fault.New(fault.InvalidArguments, "the permission for the location needs a place to make up.").
				Advise(`Give location="lat,lon", which also grants it.`)
		case name == "location" || slices.Contains(granted, name):
		case madeUpKinds[name] == "":
			return e, fault.New(fault.InvalidArguments, "qz cannot make up %s.", words.Quote(name)).
				Advise("The permissions are clipboard, notifications, passkeys, camera and microphone.")
		default:
			granted = append(granted, name)
		}
	}
	e.Permissions = &granted
	return e, nil
}

// madeUp lists what the tracker makes up.
func (e Emulation) madeUp() (kinds []page.PromptKind) {
	for _, name := range e.permissions() {
		kinds = append(kinds, madeUpKinds[name])
	}
	if e.Location != "" {
		kinds = append(kinds, page.PromptLocation)
	}
	return kinds
}

// isForWholeProcess reports whether the browser applies some of it to every tab that shares the page's process.
func (e Emulation) isForWholeProcess() bool { return e.Locale != "" || e.Timezone != "" || e.CPU > 1 }

// refuseEmulation returns an error for what would reach the person's tabs, or weaken a guardrail.
func (t *Tab) refuseEmulation(next Emulation) error {
	if len(t.secrets.Names()) > 0 && next.grants("clipboard") {
		return errNoClipboard()
	}
	if t.borrowed != "" && next.isForWholeProcess() {
		return fault.New(fault.Blocked, "%s is the person's own tab, and its locale, time zone and CPU rate may be "+
			"shared with their other tabs.", t.ID).Advise("Open the page in a tab of your own, and emulate there.")
	}
	return nil
}
