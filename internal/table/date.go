package table

import (
	"regexp"
	"strings"
	"time"
)

const longestDate = 48

var (
	// writtenDate splits off the day: the year first, or a month by its English name.
	writtenDate = regexp.MustCompile(`^(?:(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*,? )?` +
		`(?:(\d{4})[-/.](\d\d?)[-/.](\d\d?)|(\d\d?)(?:ST|ND|RD|TH|\.)?[ -]([A-Z]{3,9})[.,]?[ -](\d{4})|([A-Z]{3,9})\.? (\d\d?)(?:ST|ND|RD|TH)?,? (\d{4}))` +
		`(?:(?:T|,? |,? AT )(\d.*))?$`)
	// dayOrMonthFirst is a date that Europe and America read differently.
	dayOrMonthFirst = regexp.MustCompile(`^\d\d?(/\d\d?/\d\d(\d\d)?|[-.]\d\d?[-.]\d{4})($|[ ,])`)

	clockLayouts = []string{"15:04:05Z07:00", "15:04Z07:00", "15:04:05", "15:04", "3:04PM", "3:04:05PM", "3PM"}
)

// date is a day, or a moment of one. One without a zone counts as UTC.
type date struct {
	day, moment time.Time
	hasClock    bool
}

func (v Value) date() (date, bool) {
	if !v.IsText() || len(v) > longestDate {
		return date{}, false
	}
	parts := writtenDate.FindStringSubmatch(strings.ToUpper(strings.TrimSpace(oddSpaces.Replace(v.String()))))
	if parts == nil {
		return date{}, false
	}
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
	for _, layout := range []string{"2006 1 2", "2006 Jan 2", "2006 January 2"} {
		if found, err := time.Parse(layout, year+" "+strings.Replace(month+" ", "SEPT ", "SEP ", 1)+day); err == nil {
			return found, true
		}
	}
	return time.Time{}, false
}

// compare takes a bound without a time of day for its whole day.
func (d date) compare(bound date) int {
	if !bound.hasClock {
		return d.day.Compare(bound.day)
	}
	return d.moment.Compare(bound.moment)
}

func (v Value) isAmbiguousDate() bool { return v.IsText() && dayOrMonthFirst.MatchString(v.String()) }
