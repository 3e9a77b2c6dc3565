package schedule

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	cron "github.com/netresearch/go-cron"

	"qz/internal/words"
)

// cronParser reads five fields. As in cron, a day counts if either its day of the month or its weekday is named.
var cronParser = cron.MustNewParser(
	cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor | cron.DowOrDom)

var cronFields = []string{"minute", "hour", "day of the month", "month", "day of the week"}

// Cron is a parsed cron expression, in the computer's time zone.
type Cron struct {
	spec *cron.SpecSchedule
	// Each list is sorted. Weekdays count from Sunday as 0.
	minutes, hours, days, months, weekdays []int
}

// dayRule picks days by their number or by their weekday. With neither, it picks every day.
type dayRule struct{ days, weekdays []int }

// ParseCron reads an expression such as "30 8 * * mon-fri" or "@daily".
func ParseCron(expression string) (Cron, error) {
	parsed, err := parseCron(strings.TrimSpace(expression))
	if err != nil {
		return parsed, fmt.Errorf("the cron expression %s is wrong: %w", words.Quote(expression), err)
	}
	return parsed, nil
}

func parseCron(expression string) (Cron, error) {
	fields := strings.Fields(expression)
	switch {
	case strings.Contains(expression, "TZ="):
		return Cron{}, errors.New("the system's timer uses this computer's time zone, so it cannot name one")
	case strings.HasPrefix(expression, "@"):
	case len(fields) != len(cronFields):
		return Cron{}, fmt.Errorf("it has %s, and needs 5: %s. For example, \"30 8 * * mon-fri\"",
			words.Count(len(fields), "field"), strings.Join(cronFields, ", "))
	default:
		if err := checkFields(fields); err != nil {
			return Cron{}, err
		}
	}
	parsed, _ := cronParser.Parse(expression)
	spec, isSpec := parsed.(*cron.SpecSchedule)
	if !isSpec {
		return Cron{}, errors.New("the names with @ are @hourly, @daily, @weekly, @monthly and @yearly")
	}
	// Two 29ths of February can be eight years apart.
	spec.MaxSearchYears = 9
	if spec.Next(time.Now()).IsZero() {
		return Cron{}, errors.New("no date fits it, so it would never run")
	}
	return Cron{
		spec: spec, minutes: setBits(spec.Minute, 0, 59), hours: setBits(spec.Hour, 0, 23),
		days: setBits(spec.Dom, 1, 31), months: setBits(spec.Month, 1, 12), weekdays: setBits(spec.Dow, 0, 6),
	}, nil
}

// checkFields parses each field alone, so that an error can name it.
func checkFields(fields []string) error {
	for at, field := range fields {
		alone := slices.Repeat([]string{"*"}, len(fields))
		alone[at] = field
		_, err := cronParser.Parse(strings.Join(alone, " "))
		switch {
		case slices.Contains(strings.Split(field, ","), ""):
			return fmt.Errorf("its %s has a comma with no value beside it", cronFields[at])
		case err != nil && strings.ContainsAny(strings.ToUpper(field), "LW#") && (at == 2 || strings.Contains(field, "#")):
			return fmt.Errorf("its %s is %s, and L, W and # are not known to every system's timer", cronFields[at], field)
		case err != nil:
			return fmt.Errorf("in its %s, %w", cronFields[at], err)
		}
	}
	day, weekday := fields[2], fields[4]
	isAny := func(field string) bool { return field == "*" || field == "?" }
	if !isAny(day) && !isAny(weekday) && strings.ContainsAny(day+weekday, "*?") {
		return errors.New("with a * inside one of the two day fields, some crons run when either fits and some only " +
			"when both do; write the days as a range, such as 1-31/2, to run when either fits")
	}
	return nil
}

func setBits(bits uint64, first, last int) (set []int) {
	for value := first; value <= last; value++ {
		if bits&(1<<value) != 0 {
			set = append(set, value)
		}
	}
	return set
}

// Next returns the first time after the given one.
func (c Cron) Next(after time.Time) time.Time { return c.spec.Next(after.Local()) }

// dayRules returns the rules of which any one makes a day count. systemd would take two fields in one rule as "both".
func (c Cron) dayRules() []dayRule {
	// The parser marks a field that was written as * with the highest bit.
	const star = 1 << 63
	isAnyDay, isAnyWeekday := c.spec.Dom&star != 0, c.spec.Dow&star != 0
	var rules []dayRule
	if !isAnyDay {
		rules = append(rules, dayRule{days: c.days})
	}
	if !isAnyWeekday {
		rules = append(rules, dayRule{weekdays: c.weekdays})
	}
	isEveryDay := func(rule dayRule) bool { return len(rule.days) == 31 || len(rule.weekdays) == 7 }
	if rules == nil || slices.ContainsFunc(rules, isEveryDay) {
		return []dayRule{{}}
	}
	return rules
}

// unlessAll returns nil for a list that has all the values that there are.
func unlessAll(values []int, all int) []int {
	if len(values) == all {
		return nil
	}
	return values
}
