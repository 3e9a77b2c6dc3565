//go:build unix

package schedule

import (
	"encoding/xml"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"qz/internal/files/charset"
)

// awkwardHome has what a unit, a property list or a command line could take for syntax.
const awkwardHome = `/data/a b/50% "x" $HOME <&> it's\`

// standIn puts a program on PATH, in a new home folder. It notes its calls, and keeps a file that is given after /XML.
func standIn(t *testing.T, program, script string) (home string) {
	home = t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("PATH", home+":"+os.Getenv("PATH"))
	text := "#!/bin/sh\necho \"$*\" >> \"$HOME/calls\"\n[ \"$5\" = /XML ] && cp \"$6\" \"$HOME/task.xml\"\n" +
		script + "\nexit 0\n"
	if err := os.WriteFile(filepath.Join(home, program), []byte(text), 0o700); err != nil {
		t.Fatal(err)
	}
	return home
}

func jobAt(t *testing.T, expression string) Job {
	when, err := ParseCron(expression)
	if err != nil {
		t.Fatal(err)
	}
	return Job{Name: "qz-test", Command: []string{"/bin/sh", "--home", awkwardHome}, When: when}
}

func install(t *testing.T, timer Timer, job Job, file string) string {
	if err := timer.Check(t.Context(), job); err != nil {
		t.Fatal(err)
	} else if err := timer.Install(t.Context(), job); err != nil {
		t.Fatal(err)
	}
	return textOf(t, file)
}

func textOf(t *testing.T, file string) string {
	data, err := os.ReadFile(file)
	if err == nil {
		data, _, err = charset.Decode(data)
	}
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func decodeXML(t *testing.T, text string, into any) {
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	if err := decoder.Decode(into); err != nil {
		t.Fatal(err)
	}
}

func TestAWrongExpressionGetsItsCause(t *testing.T) {
	for expression, want := range map[string]string{
		"":                         "it has 0 fields",
		"0 0 8 * * *":              "it has 6 fields, and needs 5",
		"61 * * * *":               "in its minute",
		"0 24 * * *":               "in its hour",
		"0 8 * * someday":          "in its day of the week",
		"*/0 * * * *":              "in its minute",
		", * * * *":                "a comma with no value",
		"0 0 30 feb *":             "never run",
		"0 0 L * *":                "L, W and #",
		"0 0 */2 * mon":            "when either fits",
		"@every 5m":                "@hourly",
		"@reboot":                  "@hourly",
		"CRON_TZ=UTC 0 8 * * *":    "time zone",
		"0 8 * * *\nExecStart=/no": "6 fields",
	} {
		if _, err := ParseCron(expression); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", expression, err, want)
		}
	}
}

var calendarEvents = map[string]string{
	"30 8 * * mon-fri":   "Mon,Tue,Wed,Thu,Fri *-*-* 08:30:00",
	"*/20 22-1 * * *":    "*-*-* 00,01,22,23:00,20,40:00",
	"0 9 1,15 * 7":       "*-*-01,15 09:00:00 | Sun *-*-* 09:00:00",
	"0 9 1-31 * mon":     "*-*-* 09:00:00",
	"0 0 29 2 *":         "*-02-29 00:00:00",
	"5 4 */10 jan,jul *": "*-01,07-01,11,21,31 04:05:00",
	"@weekly":            "Sun *-*-* 00:00:00",
	"* * * * *":          "*-*-* *:*:00",
}

func TestSystemdGetsAnEventForEachKindOfDay(t *testing.T) {
	for expression, want := range calendarEvents {
		if got := strings.Join(onCalendar(jobAt(t, expression).When), " | "); got != want {
			t.Errorf("%q gave %q, want %q", expression, got, want)
		}
	}
}

func TestSystemdItselfAgrees(t *testing.T) {
	if _, err := exec.LookPath("systemd-analyze"); err != nil {
		t.Skip("this computer has no systemd")
	}
	elapse := regexp.MustCompile(`(?:Next elapse|#\d+): \w+ (\S+ \S+)`)
	for expression := range calendarEvents {
		when, base := jobAt(t, expression).When, time.Date(2030, 1, 30, 12, 0, 0, 0, time.Local)
		args := []string{"calendar", "--iterations=8", "--base-time=" + base.Format(time.DateTime)}
		args = append(args, onCalendar(when)...)
		printed, err := exec.CommandContext(t.Context(), "systemd-analyze", args...).CombinedOutput()
		var got, want []string
		for _, found := range elapse.FindAllStringSubmatch(string(printed), -1) {
			got = append(got, found[1])
		}
		for range 8 {
			base = when.Next(base)
			want = append(want, base.Format(time.DateTime))
		}
		if got = slices.Compact(slices.Sorted(slices.Values(got))); len(got) < 8 || !slices.Equal(got[:8], want) {
			t.Errorf("%q: systemd runs at %q (%v), and cron at %q", expression, got, err, want)
		}
	}
}

func TestAUnitHoldsPathsAsText(t *testing.T) {
	home := standIn(t, "systemctl", "")
	path, _ := unitPath("qz-test")
	service := install(t, systemd{}, jobAt(t, "@daily"), path+".service")
	const want = `ExecStart="/bin/sh" "--home" "/data/a b/50%% \"x\" $$HOME <&> it's\\"` + "\n"
	if !strings.HasSuffix(service, want) || !strings.Contains(textOf(t, home+"/calls"), "enable --now qz-test.timer") {
		t.Errorf("the service is %s", service)
	}
	job := jobAt(t, "@daily")
	if job.Command[2] = "/data\nExecStartPre=/no"; (systemd{}).Check(t.Context(), job) == nil {
		t.Error("a path with a line break was accepted")
	}
}

func TestLaunchdGetsAnEntryForEachTime(t *testing.T) {
	home := standIn(t, "launchctl", "")
	path := home + "/Library/LaunchAgents/qz-test.plist"
	var list struct {
		Arrays []struct {
			Words []string `xml:"string"`
			Times []struct {
				Keys   []string `xml:"key"`
				Values []string `xml:"integer"`
			} `xml:"dict"`
		} `xml:"dict>array"`
	}
	job := jobAt(t, "0,30 9 1 * mon")
	decodeXML(t, install(t, launchd{}, job, path), &list)
	var times []string
	for _, each := range list.Arrays[1].Times {
		times = append(times, strings.Join(slices.Concat(each.Keys, each.Values), " "))
	}
	want := []string{
		"Day Hour Minute 1 9 0", "Day Hour Minute 1 9 30", "Weekday Hour Minute 1 9 0", "Weekday Hour Minute 1 9 30",
	}
	if !slices.Equal(list.Arrays[0].Words, job.Command) || !slices.Equal(times, want) {
		t.Errorf("it starts %q at %q", list.Arrays[0].Words, times)
	}
	err := launchd{}.Remove(t.Context(), job.Name)
	calls := textOf(t, home+"/calls")
	if _, kept := os.Stat(path); err != nil || kept == nil || !strings.Contains(calls, "bootstrap "+loginDomain()) ||
		!strings.Contains(calls, "bootout "+loginDomain()+"/qz-test") {
		t.Errorf("removing gave %v, after %s", err, calls)
	}
	if err := (launchd{}).Check(t.Context(), jobAt(t, "1-59 8-18 * * 1-5")); err == nil {
		t.Error("3,245 entries were accepted")
	}
}

func TestTaskSchedulerGetsExactlyTheTimes(t *testing.T) {
	home := standIn(t, "schtasks", "")
	var task struct {
		Triggers []struct {
			Inner string `xml:",innerxml"`
		} `xml:"Triggers>CalendarTrigger"`
		Arguments string `xml:"Actions>Exec>Arguments"`
	}
	decodeXML(t, install(t, taskScheduler{}, jobAt(t, "*/15 9-17 13 * fri"), home+"/task.xml"), &task)
	const times = "T09:00:00</StartBoundary><Repetition><Interval>PT15M</Interval><Duration>PT525M</Duration></Repetition>"
	if len(task.Triggers) != 2 ||
		!strings.Contains(task.Triggers[0].Inner, times+"<ScheduleByMonth><DaysOfMonth><Day>13<") ||
		!strings.Contains(task.Triggers[1].Inner, "<DaysOfWeek><Friday/></DaysOfWeek></ScheduleByWeek>") ||
		task.Arguments != `"--home" "/data/a b/50% \"x\" $HOME <&> it's\\"` {
		t.Errorf("the task is %+v", task)
	}
	for _, expression := range []string{"*/7 * * * *", "5,10,40 1,2,3,9,20 * * *", "0 0 * * *", "* 3,5 * * *"} {
		when := jobAt(t, expression).When
		var got, want []int
		for _, each := range seriesOf(when) {
			for minute := each.first; minute <= each.last; minute += max(each.step, 1) {
				got = append(got, minute)
			}
		}
		for minute := range 24 * 60 {
			if slices.Contains(when.hours, minute/60) && slices.Contains(when.minutes, minute%60) {
				want = append(want, minute)
			}
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("%q runs at the minutes %v, want %v", expression, got, want)
		}
	}
	err := taskScheduler{}.Check(t.Context(), jobAt(t, "1,2,4,8,16,32,33,50 0,1,3,7,8,12,19,20 1 * mon"))
	if err == nil || !strings.Contains(err.Error(), "up to 48") {
		t.Errorf("too many triggers gave %v", err)
	}
}

func TestAFailedInstallLeavesNothing(t *testing.T) {
	standIn(t, "systemctl", `case "$2" in enable|is-active) echo "Unit is masked."; exit 1; esac`)
	book := Book{Home: t.TempDir(), Timer: systemd{}}
	err := book.Add(t.Context(), Schedule{Name: "daily", Cron: "@daily", Program: "/bin/sh"})
	path, _ := unitPath("*")
	units, _ := filepath.Glob(path)
	if all, _ := book.List(t.Context(), time.Now()); err == nil || !strings.Contains(err.Error(), "is masked") ||
		len(units)+len(all) > 0 {
		t.Errorf("it gave %v, and left %q and %v", err, units, all)
	}
}

func TestAListTellsOfRunsThatNeverBeganOrEnded(t *testing.T) {
	home := standIn(t, "systemctl", `[ "$2" = is-active ] && [ -e "$HOME/off" ] && exit 3`)
	book, added := Book{Home: t.TempDir(), Timer: systemd{}}, time.Date(2030, 1, 1, 12, 0, 0, 0, time.Local)
	s := Schedule{Name: "daily", Cron: "@daily", Program: "/bin/sh", Added: added, Directory: home + "/gone"}
	if err := book.Add(t.Context(), s); err != nil {
		t.Fatal(err)
	}
	statusAt := func(hours time.Duration) Status {
		all, _ := book.List(t.Context(), added.Add(hours*time.Hour))
		return all[0]
	}
	midnight := added.Add(12 * time.Hour)
	if early, late := statusAt(1), statusAt(13); !early.Next.Equal(midnight) || !early.Missed.IsZero() ||
		!late.Missed.Equal(midnight) {
		t.Errorf("before midnight it is %+v, and after it %+v", early, late)
	}
	if _, err := book.Run(t.Context(), "daily"); err != nil || statusAt(1).Last.Outcome != NotStarted {
		t.Errorf("without its folder, the run gave %v and %+v", err, statusAt(1).Last)
	}
	if writeFile(filepath.Join(book.folder("daily"), lastRunFile), `{"version": 1, "outcome": "running"}`) != nil ||
		writeFile(home+"/off", "") != nil {
		t.Fatal("the files were not written")
	}
	if got := statusAt(1); got.Last.Outcome != Interrupted || !strings.Contains(got.Problem, "no active timer") {
		t.Errorf("after a kill and with the timer off, it is %+v", got)
	}
}
