package schedule

import (
	"context"
	"errors"
	"fmt"
	"html"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
)

// mostTriggers is Task Scheduler's own limit for a task.
const mostTriggers = 48

const taskDefinition = `<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Triggers>
    %s
  </Triggers>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
  </Settings>
  <Actions>
    <Exec>
      <Command>%s</Command>
      <Arguments>%s</Arguments>
    </Exec>
  </Actions>
</Task>
`

// backslashesBeforeQuote matches the backslashes that a Windows program takes for escapes.
var backslashesBeforeQuote = regexp.MustCompile(`(\\*)("|$)`)

// taskScheduler installs a task of the present Windows user.
type taskScheduler struct{}

func (taskScheduler) Check(_ context.Context, job Job) error {
	if count := len(taskTriggers(job.When, time.Now())); count > mostTriggers {
		return fmt.Errorf("these times are more than Task Scheduler can express: they need %d triggers, and a task "+
			"has up to %d; space them evenly, or add two schedules", count, mostTriggers)
	}
	if line := strings.Join(job.Command, " "); strings.Count(line, "%") > 1 || strings.Contains(line, "$(") {
		return fmt.Errorf("the command %s has %%…%% or $(…), which Task Scheduler would take for a variable", line)
	}
	if _, err := exec.LookPath("schtasks"); err != nil {
		return fmt.Errorf("this computer has no timer that qz can use: %w", err)
	}
	return checkText(job.Command)
}

func (taskScheduler) Install(ctx context.Context, job Job) error {
	var arguments []string
	for _, word := range job.Command[1:] {
		arguments = append(arguments, quoteForWindows(word))
	}
	definition := fmt.Sprintf(taskDefinition, strings.Join(taskTriggers(job.When, time.Now()), "\n    "),
		html.EscapeString(quoteForWindows(job.Command[0])), html.EscapeString(strings.Join(arguments, " ")))
	encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(definition)
	if err != nil {
		return err
	}
	file, err := os.CreateTemp("", "qz-task-*.xml")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(encoded)
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	return control(ctx, "schtasks", "/Create", "/F", "/TN", job.Name, "/XML", file.Name())
}

func (t taskScheduler) Remove(ctx context.Context, name string) error {
	if err := control(ctx, "schtasks", "/Delete", "/F", "/TN", name); err != nil && t.IsActive(ctx, name) {
		return err
	}
	return nil
}

func (taskScheduler) IsActive(ctx context.Context, name string) bool {
	return control(ctx, "schtasks", "/Query", "/TN", name) == nil
}

func (taskScheduler) Caveat() string { return "Task Scheduler runs it while you are logged in." }

func quoteForWindows(word string) string {
	return `"` + strings.ReplaceAll(backslashesBeforeQuote.ReplaceAllString(word, "$1$1$2"), `"`, `\"`) + `"`
}

// series is evenly spaced times within a day, in minutes. A single time has no step.
type series struct{ first, last, step int }

// seriesOf covers the times of a day with few series: in their order, or one for each minute of the hour.
func seriesOf(when Cron) []series {
	var times []int
	for _, hour := range when.hours {
		for _, minute := range when.minutes {
			times = append(times, 60*hour+minute)
		}
	}
	var byMinute []series
	for _, minute := range when.minutes {
		for _, hours := range evenRuns(when.hours) {
			byMinute = append(byMinute, series{60*hours.first + minute, 60*hours.last + minute, 60 * hours.step})
		}
	}
	if inOrder := evenRuns(times); len(inOrder) <= len(byMinute) {
		return inOrder
	}
	return byMinute
}

func evenRuns(sorted []int) (runs []series) {
	for _, value := range sorted {
		if len(runs) > 0 {
			if run := &runs[len(runs)-1]; run.step == 0 || run.step == value-run.last {
				run.step, run.last = value-run.last, value
				continue
			}
		}
		runs = append(runs, series{first: value, last: value})
	}
	return runs
}

func taskTriggers(when Cron, today time.Time) (triggers []string) {
	for _, rule := range when.dayRules() {
		for _, times := range seriesOf(when) {
			repetition := ""
			if times.step > 0 {
				// A repetition also starts the task at the very end of its duration.
				repetition = fmt.Sprintf("<Repetition><Interval>PT%dM</Interval><Duration>PT%dM</Duration></Repetition>",
					times.step, times.last-times.first)
			}
			triggers = append(triggers, fmt.Sprintf(
				"<CalendarTrigger><StartBoundary>%sT%02d:%02d:00</StartBoundary>%s%s</CalendarTrigger>",
				today.Format(time.DateOnly), times.first/60, times.first%60, repetition, taskDays(rule, when.months)))
		}
	}
	return triggers
}

func taskDays(rule dayRule, months []int) string {
	list := func(name string, values []int, item func(int) string) string {
		items := ""
		for _, value := range values {
			items += item(value)
		}
		return fmt.Sprintf("<%s>%s</%[1]s>", name, items)
	}
	inMonths := list("Months", months, func(month int) string { return "<" + time.Month(month).String() + "/>" })
	weekdays := list("DaysOfWeek", rule.weekdays, func(day int) string { return "<" + time.Weekday(day).String() + "/>" })
	switch {
	case rule.weekdays != nil && len(months) == 12:
		return "<ScheduleByWeek><WeeksInterval>1</WeeksInterval>" + weekdays + "</ScheduleByWeek>"
	case rule.weekdays != nil:
		const weeks = "<Weeks><Week>1</Week><Week>2</Week><Week>3</Week><Week>4</Week><Week>Last</Week></Weeks>"
		return "<ScheduleByMonthDayOfWeek>" + weeks + weekdays + inMonths + "</ScheduleByMonthDayOfWeek>"
	case rule.days == nil && len(months) == 12:
		return "<ScheduleByDay><DaysInterval>1</DaysInterval></ScheduleByDay>"
	case rule.days == nil:
		for day := range 31 {
			rule.days = append(rule.days, day+1)
		}
	}
	days := list("DaysOfMonth", rule.days, func(day int) string { return fmt.Sprintf("<Day>%d</Day>", day) })
	return "<ScheduleByMonth>" + days + inMonths + "</ScheduleByMonth>"
}
