package schedule

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// The daemon that a run starts may come to serve other clients, so KillMode leaves it running.
const (
	serviceUnit = `[Unit]
Description=Scheduled run of a qz Skill (%s)

[Service]
Type=oneshot
KillMode=process
ExecStart=%s
`
	timerUnit = `[Unit]
Description=Schedule of a qz Skill (%s)

[Timer]
OnCalendar=%s
AccuracySec=1s

[Install]
WantedBy=timers.target
`
)

// systemd installs a service and a timer among the user's own units.
type systemd struct{}

func systemctl(ctx context.Context, args ...string) error {
	return control(ctx, "systemctl", append([]string{"--user"}, args...)...)
}

// unitPath returns the path of a job's units, without their ending.
func unitPath(name string) (string, error) {
	folder, err := os.UserConfigDir()
	return filepath.Join(folder, "systemd", "user", name), err
}

func (systemd) Check(ctx context.Context, job Job) error {
	if strings.ContainsAny(job.Command[0], `"'\`) {
		return fmt.Errorf("systemd starts no program whose path has a quote or a backslash, as %s has", job.Command[0])
	}
	if err := systemctl(ctx, "show-environment"); err != nil {
		return fmt.Errorf("this computer has no timer that qz can use, since no systemd runs for this user (%w); "+
			"put `qz run` into cron or your CI's schedule", err)
	}
	return checkText(job.Command)
}

func (systemd) Install(ctx context.Context, job Job) error {
	path, err := unitPath(job.Name)
	if err != nil {
		return err
	}
	err = errors.Join(
		writeFile(path+".service", fmt.Sprintf(serviceUnit, job.Name, execStart(job.Command))),
		writeFile(path+".timer", fmt.Sprintf(timerUnit, job.Name, strings.Join(onCalendar(job.When), "\nOnCalendar="))))
	if err == nil {
		err = systemctl(ctx, "daemon-reload")
	}
	if err == nil {
		err = systemctl(ctx, "enable", "--now", job.Name+".timer")
	}
	return err
}

func (s systemd) Remove(ctx context.Context, name string) error {
	path, err := unitPath(name)
	if err != nil {
		return err
	}
	// This also fails for a unit whose file is gone, and where systemd does not run at present.
	if err := systemctl(ctx, "disable", "--now", name+".timer"); err != nil && s.IsActive(ctx, name) {
		if err := systemctl(ctx, "stop", name+".timer"); err != nil {
			return err
		}
	}
	enabled := filepath.Join(filepath.Dir(path), "timers.target.wants", name+".timer")
	err = errors.Join(removeFile(enabled), removeFile(path+".timer"), removeFile(path+".service"))
	_ = systemctl(ctx, "daemon-reload") // The timer is stopped and gone, whether or not systemd hears of it now.
	return err
}

func (systemd) IsActive(ctx context.Context, name string) bool {
	return systemctl(ctx, "is-active", "--quiet", name+".timer") == nil
}

func (systemd) Caveat() string {
	return "systemd runs it while you are logged in, or always after `loginctl enable-linger`."
}

// execStart quotes a command. systemd expands % in every word, and $ in all but the program's path.
func execStart(command []string) string {
	quoted := make([]string, len(command))
	for at, word := range command {
		word = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%").Replace(word)
		if at > 0 {
			word = strings.ReplaceAll(word, "$", "$$")
		}
		quoted[at] = `"` + word + `"`
	}
	return strings.Join(quoted, " ")
}

// onCalendar returns calendar events, of which any one starts the job.
func onCalendar(when Cron) (events []string) {
	for _, rule := range when.dayRules() {
		var weekdays []string
		for _, day := range rule.weekdays {
			weekdays = append(weekdays, time.Weekday(day).String()[:3])
		}
		event := fmt.Sprintf("%s *-%s-%s %s:%s:00", strings.Join(weekdays, ","),
			calendarList(unlessAll(when.months, 12)), calendarList(rule.days),
			calendarList(unlessAll(when.hours, 24)), calendarList(unlessAll(when.minutes, 60)))
		events = append(events, strings.TrimSpace(event))
	}
	return events
}

func calendarList(values []int) string {
	if values == nil {
		return "*"
	}
	texts := make([]string, len(values))
	for at, value := range values {
		texts[at] = fmt.Sprintf("%02d", value)
	}
	return strings.Join(texts, ",")
}
