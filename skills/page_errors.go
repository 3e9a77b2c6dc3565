package skills

import (
	"fmt"
	"slices"

	"qz/internal/browser/event"
	"qz/internal/files/yamlfile"
	"qz/internal/flow"
)

// OnPageError says what a replay makes of an uncaught error, a server error or a blank page that is not a known one.
type OnPageError string

// The values of `pageErrors` in a manifest. Without one, they are reported: nobody has listed the known ones.
const (
	FailOnPageError OnPageError = "fail"
	ReportPageError OnPageError = "report"
	IgnorePageError OnPageError = "ignore"
)

var troubleKinds = []event.TroubleKind{event.UncaughtError, event.ServerError, event.BlankPage, event.SignInPage}

func (m *Manifest) parsePageErrors(value yamlfile.Value) error {
	text, err := value.Text()
	m.PageErrors = OnPageError(text)
	if err == nil && !slices.Contains([]OnPageError{FailOnPageError, ReportPageError, IgnorePageError}, m.PageErrors) {
		return value.Fault("pageErrors is fail, report or ignore, not %q", text)
	}
	return err
}

func (m *Manifest) parseKnownErrors(value yamlfile.Value) error {
	kinds := readers{}
	for _, kind := range troubleKinds {
		kinds[string(kind)] = func(patterns yamlfile.Value) error {
			return patterns.EachText(func(pattern string) error {
				m.KnownErrors = append(m.KnownErrors, flow.Known{Kind: kind, Pattern: pattern})
				return nil
			})
		}
	}
	return value.Fields(kinds)
}

// pageErrorLines writes the part of a manifest that tells a replay what to expect of its pages.
func (d Draft) pageErrorLines() []string {
	if d.IsUntried {
		return nil
	}
	lines := []string{fmt.Sprintf("pageErrors: %s # or %s, or %s", FailOnPageError, ReportPageError, IgnorePageError)}
	if len(d.Flow.Known) > 0 {
		lines = append(lines, "knownErrors:")
	}
	for _, kind := range troubleKinds {
		heading := []string{"  " + string(kind) + ":"}
		for _, known := range d.Flow.Known {
			if known.Kind == kind {
				lines, heading = slices.Concat(lines, heading, []string{"    - " + inYAML(known.Pattern)}), nil
			}
		}
	}
	return lines
}
