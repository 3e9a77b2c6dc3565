package browser

import (
	"context"
	"fmt"

	"qz/internal/browser/cascade"
	"qz/internal/browser/page"
	"qz/internal/words"
)

const missingViewportTag = `no <meta name="viewport"> sets width=device-width`

// auditLayout finds what overflows the viewport, and the controls and texts that are covered or cut off.
func (t *Tab) auditLayout(ctx context.Context, from scope, audit *Audit) error {
	answer, err := survey(ctx, from, page.LayoutFaults, t.layoutRequest())
	if err != nil {
		return err
	}
	rules := t.newRuleReader()
	defer rules.close(ctx)
	for _, each := range answer.all() {
		layout := each.reply
		add := func(finding AuditFinding, faults []page.LayoutFault) {
			finding.Count = len(faults)
			for _, fault := range faults[:min(len(faults), keptOccurrences)] {
				finding.Occurrences = append(finding.Occurrences, rules.occurrenceOf(ctx, each.doc, fault))
			}
			if len(faults) > 0 {
				audit.add(finding)
			}
		}
		if layout.IsShrunk && len(from.refs) == 0 {
			audit.add(AuditFinding{Rule: "viewport", Severity: Serious, Message: "the page is " + t.shrinkage(layout)})
		}
		overflow := AuditFinding{Rule: "overflow", Severity: Serious, Unit: "px"}
		overflow.Message, overflow.Value = "the page is "+widthOf(layout), new(float64(layout.PageWidth-layout.ViewportWidth))
		if each.doc.parent != nil {
			overflow.Rule, overflow.Severity, overflow.Message = "frame-overflow", Minor, "a frame scrolls sideways"
		}
		add(overflow, layout.Overflowing)
		add(AuditFinding{Rule: "covered-control", Severity: Serious, Message: "no scrolling uncovers it"}, layout.Covered)
		const unreachable = "no scrolling shows the rest"
		add(AuditFinding{Rule: "clipped-control", Severity: Serious, Message: unreachable}, layout.ClippedControls)
		add(AuditFinding{Rule: "clipped-text", Severity: Moderate, Message: unreachable}, layout.ClippedTexts)
		if layout.UntestedControls > 0 {
			audit.leaveUnchecked("There was no time to test %s for covers; give a target.",
				words.Count(layout.UntestedControls, "control"))
		}
	}
	if omitted := answer.omissions(); omitted != (omissions{}) {
		audit.leaveUnchecked("%s did not answer, or were past the limit.", words.Count(omitted.frames(), "frame"))
	}
	return nil
}

func (t *Tab) layoutRequest() page.LayoutRequest {
	return page.LayoutRequest{ScreenWidth: t.emulation.Width}
}

func widthOf(layout page.Layout) string {
	return fmt.Sprintf("%d px wide in a viewport of %d", layout.PageWidth, layout.ViewportWidth)
}

func (t *Tab) shrinkage(layout page.Layout) string {
	return fmt.Sprintf("laid out %d px wide and shrunk to %d, since %s",
		layout.ViewportWidth, t.emulation.Width, missingViewportTag)
}

func (r *ruleReader) occurrenceOf(ctx context.Context, doc *document, fault page.LayoutFault) Occurrence {
	t := r.tab
	found := Occurrence{
		Target:  "uid:" + t.withHandles(fault.Token),
		Element: t.withHandles(fault.Element),
		Cause:   t.withHandles(fault.Text),
		Value:   fault.Pixels,
	}
	// The first clue is the one to act on. Inspect gives the others.
	subject, hasFile := elementRef{doc, fault.Ref()}, false
	if len(fault.Clues) > 0 {
		clue := fault.Clues[0]
		found.Cause = words.Join("; ", found.Cause, t.withHandles(clue.Text))
		if rule, isKnown := r.ruleBehind(ctx, doc, clue); isKnown {
			found.Cause, found.Source = found.Cause+": "+rule.text(), rule.Source
			subject.ref, hasFile = clue.Ref, rule.origin == cascade.StyleSheet
		}
	}
	if hasFile {
		return found
	}
	components, _ := t.componentsOf(ctx, subject)
	for _, component := range components {
		if component.Source != "" {
			found.Source = words.Join(" in ", found.Source, component.Source)
			break
		}
	}
	return found
}

// noteMisfit says so if the page does not fit the size that has just been set.
func (r *run) noteMisfit(ctx context.Context) {
	t := r.tab
	main, err := t.mainDocument(ctx)
	if err != nil {
		return
	}
	layout, _ := page.Overflow(ctx, main, t.layoutRequest()) // A page that does not answer gets no remark.
	if len(layout.Overflowing) > 0 {
		r.note("The page does not fit: it is %s, because of %s. audit kind=layout says why.",
			widthOf(layout), t.withHandles(layout.Overflowing[0].Element))
	} else if layout.IsShrunk {
		r.note("The page does not fit: it is %s.", t.shrinkage(layout))
	}
}
