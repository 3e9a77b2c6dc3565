package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"qz/internal/browser/axe"
	"qz/internal/browser/engine"
	"qz/internal/browser/page"
	"qz/internal/fault"
	"qz/internal/words"
)

const (
	axeFetchTimeout = 30 * time.Second
	// axeTimeout is how long the rules may run in all the documents together, unless the caller gave a timeout.
	axeTimeout = 20 * time.Second
	// listedNames is how many frames, rules or files a sentence names.
	listedNames = 5
)

// accessibilityAudit is an audit by axe-core that is under way.
type accessibilityAudit struct {
	*Audit
	script string
	ends   time.Time

	undecided             map[string]int
	unfinished, satisfied []string
	// unauditedFrames holds the frames' names by the reason.
	unauditedFrames map[string][]string
}

func (t *Tab) auditAccessibility(ctx context.Context, from scope, audit *Audit) error {
	script, err := fetchAxe(ctx)
	if err != nil {
		return err
	}
	if _, err := t.wakeFrames(ctx); err != nil {
		return err
	}
	frames, err := survey(ctx, from, page.Frames, page.None{})
	if err != nil {
		return err
	}
	// The rest of the call's time is for what axe-core does before and after its rules.
	limit := min(timeoutOf(ctx, axeTimeout), time.Until(endOfWait(ctx, time.Hour))*3/5)
	a := &accessibilityAudit{
		Audit: audit, script: script, ends: time.Now().Add(limit),
		undecided: map[string]int{}, unauditedFrames: map[string][]string{},
	}
	if err := a.checkDocument(ctx, from); err != nil {
		return err
	}
	a.checkFrames(ctx, frames)
	if !from.doc.isCurrent() {
		return engine.ErrGone
	}
	a.conclude()
	return context.Cause(ctx)
}

func fetchAxe(ctx context.Context) (string, error) {
	limited, cancel := limitWait(ctx, timeoutOf(ctx, axeFetchTimeout))
	defer cancel()
	script, err := axe.Script(limited)
	if err == nil || ctx.Err() != nil {
		return script, context.Cause(ctx)
	}
	return "", fault.New(fault.BrowserUnavailable, "axe-core %s could not be fetched from npm: %s.",
		axe.Version, words.Line(err.Error(), 200)).
		Advise("It is fetched once. The person can name a mirror in %s and restart qz. The other audits do not need it.",
			axe.RegistryVariable)
}

func (a *accessibilityAudit) checkDocument(ctx context.Context, in scope) error {
	request := page.AccessibilityRequest{Limit: page.MillisecondsUntil(a.ends), Elements: keptOccurrences}
	found, err := page.CheckAccessibility(ctx, in.doc, a.script, request, in.refs)
	if err != nil {
		return err
	}
	if found.IsErrorPage {
		return fault.New(fault.NavigationFailed, "the page did not load.")
	}
	for _, broken := range found.Violations {
		finding := AuditFinding{
			Rule: broken.Rule, Severity: cmp.Or(Severity(broken.Impact), Minor), Message: broken.Help, Count: broken.Count,
		}
		for _, element := range broken.Elements {
			finding.Occurrences = append(finding.Occurrences, in.doc.tab.occurrenceOf(&element))
		}
		a.add(finding)
	}
	for rule, count := range found.Undecided {
		a.undecided[rule] += count
	}
	a.unfinished = append(a.unfinished, found.Unfinished...)
	a.satisfied = append(a.satisfied, found.Satisfies...)
	return nil
}

// checkFrames takes one frame after another. Those of one process share a thread, and would seem frozen otherwise.
func (a *accessibilityAudit) checkFrames(ctx context.Context, parent *surveyed[page.None]) {
	for _, owner := range parent.order {
		frame := parent.frames[owner]
		if reason := a.checkFrame(ctx, frame); reason != "" {
			name := parent.doc.tab.withHandles("frame [" + page.Token(parent.doc.number, owner) + "]")
			a.unauditedFrames[reason] = append(a.unauditedFrames[reason], name)
		} else {
			a.checkFrames(ctx, frame)
		}
	}
	if parent.skipped > 0 {
		const reason = "past the limit on frames; give one as target"
		a.unauditedFrames[reason] = append(a.unauditedFrames[reason], words.Count(parent.skipped, "frame"))
	}
}

// checkFrame returns the reason if the frame could not be audited.
func (a *accessibilityAudit) checkFrame(ctx context.Context, frame *surveyed[page.None]) string {
	if frame == nil {
		return "not answering"
	}
	if time.Now().After(a.ends) {
		return "no time was left; give one as target"
	}
	limited, cancel := limitWait(ctx, time.Hour)
	defer cancel()
	switch err := a.checkDocument(limited, scope{doc: frame.doc}); {
	case err == nil:
		return ""
	case errors.Is(err, engine.ErrGone):
		return "navigated meanwhile"
	case fault.Is(err, fault.NavigationFailed):
		return "did not load"
	case fault.Is(err, fault.LimitExceeded):
		return "too large"
	}
	return "not answering"
}

func (a *accessibilityAudit) conclude() {
	a.Findings = slices.DeleteFunc(a.Findings, func(f AuditFinding) bool { return slices.Contains(a.satisfied, f.Rule) })
	slices.SortStableFunc(a.Findings, func(x, y AuditFinding) int { return cmp.Compare(y.Count, x.Count) })
	for _, reason := range slices.Sorted(maps.Keys(a.unauditedFrames)) {
		a.leaveUnchecked("Not audited: %s (%s).", firstNames(a.unauditedFrames[reason]), reason)
	}
	if rules := slices.Compact(slices.Sorted(slices.Values(a.unfinished))); len(rules) > 0 {
		a.leaveUnchecked("Out of time, so not every element was checked for: %s. Give a target, or a larger timeout.",
			firstNames(rules))
	}
	var undecided []string
	for _, rule := range slices.Sorted(maps.Keys(a.undecided)) {
		if !slices.Contains(a.satisfied, rule) {
			undecided = append(undecided, fmt.Sprintf("%s (%s)", rule, words.Count(a.undecided[rule], "element")))
		}
	}
	if len(undecided) > 0 {
		a.leaveUnchecked("axe-core could not decide: %s.", firstNames(undecided))
	}
}

func firstNames(names []string) string {
	if more := len(names) - listedNames; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:listedNames], ", "), more)
	}
	return strings.Join(names, ", ")
}
