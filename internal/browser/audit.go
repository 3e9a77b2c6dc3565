package browser

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"qz/internal/browser/page"
	"qz/internal/fault"
)

// keptOccurrences is how many occurrences a finding lists. It counts the others.
const keptOccurrences = 10

// Severity says how much a finding matters. The names are axe-core's.
type Severity string

// The severities, the worst first.
const (
	Critical Severity = "critical"
	Serious  Severity = "serious"
	Moderate Severity = "moderate"
	Minor    Severity = "minor"
	// NoFault is for a measurement that is good.
	NoFault Severity = "info"
)

var severities = []Severity{Critical, Serious, Moderate, Minor, NoFault}

// Audit is what an audit of one kind found.
type Audit struct {
	Kind string `json:"kind"`
	URL  string `json:"url"`
	// Findings has one entry for each rule, the worst first.
	Findings []AuditFinding `json:"findings"`
	// Unchecked has a sentence for each part that could not be audited or measured.
	Unchecked []string `json:"unchecked,omitempty"`
}

// AuditFinding is a rule that the page breaks, or a measurement, with all its occurrences.
type AuditFinding struct {
	// Rule is a fixed name for programs, such as "image-alt" or "LCP".
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	// Value and Unit are set for a measurement.
	Value *float64 `json:"value,omitempty"`
	Unit  string   `json:"unit,omitempty"`
	// Count is the number of occurrences. Occurrences lists the first few.
	Count       int          `json:"count"`
	Occurrences []Occurrence `json:"occurrences"`
}

// Occurrence is one element, script or request of a finding.
type Occurrence struct {
	// Target is the element's handle as a target. Element is how text names it, with that handle.
	Target  string `json:"target,omitempty"`
	Element string `json:"element,omitempty"`
	// URL is the address of a request or a picture.
	URL string `json:"url,omitempty"`
	// Cause says what is wrong here, beyond the finding's message.
	Cause string `json:"cause,omitempty"`
	// Source is the file and line of the code or rule that is behind it.
	Source string `json:"source,omitempty"`
	// Value is the occurrence's own measurement, in the finding's unit.
	Value float64 `json:"value,omitempty"`
}

// add puts a finding into the audit. One with the same rule, as from another frame, is joined with it.
func (a *Audit) add(found AuditFinding) {
	found.Count = max(found.Count, len(found.Occurrences))
	at := slices.IndexFunc(a.Findings, func(known AuditFinding) bool { return known.Rule == found.Rule })
	if at < 0 {
		at = len(a.Findings)
		a.Findings = append(a.Findings, found)
		a.Findings[at].Count, a.Findings[at].Occurrences = 0, []Occurrence{}
	}
	known := &a.Findings[at]
	known.Count += found.Count
	known.Severity = slices.MinFunc([]Severity{known.Severity, found.Severity}, compareSeverities)
	room := keptOccurrences - len(known.Occurrences)
	known.Occurrences = append(known.Occurrences, found.Occurrences[:min(len(found.Occurrences), room)]...)
}

func (a *Audit) leaveUnchecked(format string, args ...any) {
	a.Unchecked = append(a.Unchecked, fmt.Sprintf(format, args...))
}

// occurrenceOf gives an element that the inspector has named its handle. The element may be nil.
func (t *Tab) occurrenceOf(element *page.Culprit) Occurrence {
	if element == nil {
		return Occurrence{}
	}
	return Occurrence{
		Target: "uid:" + t.withHandles(element.Token), Element: t.withHandles(element.Mention), Cause: element.Cause,
	}
}

func compareSeverities(a, b Severity) int {
	return cmp.Compare(slices.Index(severities, a), slices.Index(severities, b))
}

// auditors holds the function for each kind of audit. It looks at a scope, and adds what it finds to the audit.
var auditors = map[string]func(t *Tab, ctx context.Context, from scope, audit *Audit) error{
	"layout":        (*Tab).auditLayout,
	"accessibility": (*Tab).auditAccessibility,
	"speed":         (*Tab).auditSpeed,
}

// Audit examines the page, or a target in it.
func (t *Tab) Audit(ctx context.Context, kind, target string) (audit *Audit, err error) {
	examine := auditors[kind]
	if examine == nil {
		return nil, fault.New(fault.InvalidArguments, "there is no audit of the kind %q.", kind)
	}
	ctx, done := t.begin(ctx)
	defer done()
	err = t.acrossNavigations(ctx, func() error {
		from, err := t.scopeOf(ctx, target)
		if err != nil {
			return err
		}
		audit = &Audit{Kind: kind, URL: t.Info().URL, Findings: []AuditFinding{}}
		return examine(t, ctx, from, audit)
	})
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(audit.Findings, func(a, b AuditFinding) int {
		return compareSeverities(a.Severity, b.Severity)
	})
	return audit, nil
}
