package report

import (
	"cmp"
	"encoding/xml"
	"io"
	"slices"
	"strings"
	"time"

	"qz/internal/words"
)

type suite struct {
	XMLName   xml.Name `xml:"testsuite"`
	Name      string   `xml:"name,attr"`
	Tests     int      `xml:"tests,attr"`
	Failures  int      `xml:"failures,attr"`
	Errors    int      `xml:"errors,attr"`
	Skipped   int      `xml:"skipped,attr"`
	Seconds   float64  `xml:"time,attr"`
	Timestamp string   `xml:"timestamp,attr"`
	Cases     []testCase
	Findings  string `xml:"system-out,omitempty"`
}

type testCase struct {
	XMLName xml.Name `xml:"testcase"`
	Name    string   `xml:"name,attr"`
	Class   string   `xml:"classname,attr"`
	Seconds float64  `xml:"time,attr"`
	Failure *problem `xml:"failure"`
	Error   *problem `xml:"error"`
	Skipped *problem `xml:"skipped"`
}

type problem struct {
	Type    string `xml:"type,attr,omitempty"`
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func toMilliseconds(seconds float64) float64 { return float64(int(seconds*1000)) / 1000 }

// writeJUnit has a case for each check, and one for a run that broke off: its later checks never ran, and must not pass for green.
func (r *Record) writeJUnit(to io.Writer) error {
	about := r.Session
	all := suite{Name: about.Name(), Timestamp: about.Started.UTC().Format(time.RFC3339), Seconds: toMilliseconds(about.Last.Sub(about.Started).Seconds())}
	for _, step := range r.Steps {
		failedACheck := func(check *Step) bool { return check.Parent == step.Step && check.Code == step.Code }
		if !step.Check && step.Tool != "expect" && (!step.IsRun() || step.Code == "" || slices.ContainsFunc(r.Checks, failedACheck)) {
			continue
		}
		one := testCase{Name: strings.TrimPrefix(step.Words, "Check: "), Class: words.Join(".", all.Name, step.Stage), Seconds: toMilliseconds(step.Seconds)}
		found := &problem{step.Code, cmp.Or(step.Why, step.Text), words.Join("\n", step.Text, step.URL)}
		switch {
		case step.Code == "":
		case step.Check:
			one.Failure, all.Failures = found, all.Failures+1
		case step.Tool == "expect":
			one.Skipped, all.Skipped = &problem{Message: step.Code + ": " + found.Message}, all.Skipped+1
		default:
			one.Error, all.Errors = found, all.Errors+1
		}
		all.Cases, all.Tests = append(all.Cases, one), all.Tests+1
	}
	for _, finding := range r.Findings {
		all.Findings += finding.Text + "\n"
	}
	if _, err := io.WriteString(to, xml.Header); err != nil {
		return err
	}
	encoder := xml.NewEncoder(to)
	encoder.Indent("", "  ")
	return encoder.Encode(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   suite
	}{Suite: all})
}
