package schedule

import (
	"context"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"strings"
)

// mostIntervals keeps a property list small. launchd has no lists or steps, so each time is an entry of its own.
const mostIntervals = 2000

// The daemon that a run starts may come to serve other clients, so AbandonProcessGroup leaves it running.
const propertyList = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>
  <string>%s</string>
  <key>ProgramArguments</key>
  <array>
%s  </array>
  <key>StartCalendarInterval</key>
  <array>
%s  </array>
  <key>AbandonProcessGroup</key>
  <true/>
</dict>
</plist>
`

// launchd installs an agent in the user's login session.
type launchd struct{}

func loginDomain() string { return fmt.Sprintf("gui/%d", os.Getuid()) }

func agentPath(name string) (string, error) {
	home, err := os.UserHomeDir()
	return filepath.Join(home, "Library", "LaunchAgents", name+".plist"), err
}

func (launchd) Check(ctx context.Context, job Job) error {
	if count := len(calendarIntervals(job.When)); count > mostIntervals {
		return fmt.Errorf("launchd cannot express these times well: it needs an entry for each of %d, and qz writes "+
			"up to %d; put * in more fields", count, mostIntervals)
	}
	if err := control(ctx, "launchctl", "print", loginDomain()); err != nil {
		return fmt.Errorf("this computer has no timer that qz can use, since launchd has no login session for this "+
			"user (%w); log in at the screen", err)
	}
	return checkText(job.Command)
}

func (launchd) Install(ctx context.Context, job Job) error {
	var command, times strings.Builder
	for _, word := range job.Command {
		fmt.Fprintf(&command, "    <string>%s</string>\n", html.EscapeString(word))
	}
	for _, interval := range calendarIntervals(job.When) {
		fmt.Fprintf(&times, "    <dict>%s</dict>\n", interval)
	}
	path, err := agentPath(job.Name)
	if err == nil {
		err = writeFile(path, fmt.Sprintf(propertyList, job.Name, command.String(), times.String()))
	}
	if err == nil {
		err = control(ctx, "launchctl", "bootstrap", loginDomain(), path)
	}
	return err
}

func (l launchd) Remove(ctx context.Context, name string) error {
	if err := control(ctx, "launchctl", "bootout", loginDomain()+"/"+name); err != nil && l.IsActive(ctx, name) {
		return err
	}
	path, err := agentPath(name)
	if err != nil {
		return err
	}
	return removeFile(path)
}

func (launchd) IsActive(ctx context.Context, name string) bool {
	return control(ctx, "launchctl", "print", loginDomain()+"/"+name) == nil
}

func (launchd) Caveat() string {
	return "launchd runs it while you are logged in, and on waking if the Mac slept through its time."
}

// calendarIntervals returns the content of a dictionary for each time. A key that is left out matches any value.
func calendarIntervals(when Cron) (all []string) {
	for _, rule := range when.dayRules() {
		intervals := combine([]string{""}, "Month", unlessAll(when.months, 12))
		intervals = combine(intervals, "Day", rule.days)
		intervals = combine(intervals, "Weekday", rule.weekdays)
		intervals = combine(intervals, "Hour", unlessAll(when.hours, 24))
		all = append(all, combine(intervals, "Minute", unlessAll(when.minutes, 60))...)
	}
	return all
}

// combine returns each interval once for each of a key's values.
func combine(intervals []string, key string, values []int) (combined []string) {
	if values == nil {
		return intervals
	}
	for _, interval := range intervals {
		for _, value := range values {
			combined = append(combined, fmt.Sprintf("%s<key>%s</key><integer>%d</integer>", interval, key, value))
		}
	}
	return combined
}
