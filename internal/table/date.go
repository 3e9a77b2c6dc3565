package table

import (
	"regexp"
	"strings"
	"time"
)

const maxDateBytes = 48

var (
	// writtenDate matches an upper-case date that has its year first or an English month name. The time is group 10.
	writtenDate = regexp.MustCompile(`^(?:(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*,? )?` +
		`(?:(\d{4})[-/.](\d\d?)[-/.](\d\d?)` + // 2026-03-09
		`|(\d\d?)(?:ST|ND|RD|TH|\.)?[ -]([A-Z]{3,9})[.,]?[ -](\d{4})` + // 9 MARCH 2026
		`|([A-Z]{3,9})\.? (\d\d?)(?:ST|ND|RD|TH)?,? (\d{4}))` + // MARCH 9, 2026
		`(?:(?:T|,? |,? AT )(\d.*))?$`)
	// dayOrMonthFirst matches a date such as 03/09/2026, which Europe and America read differently.
	dayOrMonthFirst = regexp.MustCompile(`^\d\d?(/\d\d?/\d\d(\d\d)?|[-.]\d\d?[-.]\d{4})($|[ ,])`)

	clockLayouts = []string{"15:04:05Z07:00", "15:04Z07:00", "15:04:05", "15:04", "3:04PM", "3:04:05PM", "3PM"}
)

// date is a day with an optional time of day. A time without a zone counts as UTC.
type date struct {
	day, moment time.Time
	hasClock    bool
}

func (v Value) date() (date, bool) {
	if !v.IsText() || len(v) > maxDateBytes {
		return date{}, false
	}
	parts := writtenDate.FindStringSubmatch(strings.ToUpper(strings.TrimSpace(oddSpaces.Replace(v.String()))))
	if parts == nil {
		return date{}, false
	}
	// Only one of the three forms has matched, so the groups of the other two are empty.
	day, ok := readDay(parts[1]+parts[6]+parts[9], parts[2]+parts[5]+parts[7], parts[3]+parts[4]+parts[8])
	clock := strings.TrimSuffix(strings.ReplaceAll(parts[10], " ", ""), "UTC")
	if !ok || clock == "" {
		return date{day: day, moment: day}, ok
	}
	for _, layout := range clockLayouts {
		if moment, err := time.Parse(time.DateOnly+" "+layout, day.Format(time.DateOnly)+" "+clock); err == nil {
			return date{day, moment, true}, true
		}
	}
	return date{}, false
}

func readDay(year, month, day string) (time.Time, bool) {
	text := year + " " + strings.Replace(month+" ", "SEPT ", "SEP ", 1) + day
	for _, layout := range []string{"2006 1 2", "2006 Jan 2", "2006 January 2"} {
		if found, err := time.Parse(layout, text); err == nil {
			return found, true
		}
	}
	return time.Time{}, false
}

// compare orders a date against a bound. A bound without a time of day covers its whole day.
func (d date) compare(bound date) int {
	if !bound.hasClock {
		return d.day.Compare(bound.day)
	}
	return d.moment.Compare(bound.moment)
}

func (v Value) isAmbiguousDate() bool { return v.IsText() && dayOrMonthFirst.MatchString(v.String()) }
