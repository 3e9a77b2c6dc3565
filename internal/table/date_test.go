package table

import (
	"testing"
	"time"
)

func TestDatesAreReadAsPagesWriteThem(t *testing.T) {
	for text, want := range map[string]string{
		"2026-03-09":                     "2026-03-09 00:00:00",
		"2026/3/9":                       "2026-03-09 00:00:00",
		"2026-03-09T14:30:05.250+02:00":  "2026-03-09 12:30:05",
		"2026-03-09 14:30 UTC":           "2026-03-09 14:30:00",
		"Monday, March 9th, 2026 at 2pm": "2026-03-09 14:00:00",
		"Sept. 9, 2026, 12:05\u202fAM":   "2026-09-09 00:05:00",
		"9 September 2026":               "2026-09-09 00:00:00",
		"09-Mar-2026":                    "2026-03-09 00:00:00",
		"03/09/2026":                     "",
		"2026-02-30":                     "",
		"2026-03-09 5 items":             "",
		"Room 9, 2026":                   "",
	} {
		got := ""
		if found, ok := Text(text).date(); ok {
			got = found.moment.UTC().Format(time.DateTime)
		}
		if got != want {
			t.Errorf("%q is read as %q, not %q", text, got, want)
		}
	}
}
