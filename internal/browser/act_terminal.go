package browser

import (
	"context"
	"fmt"
	"slices"

	"qz/internal/browser/page"
	"qz/internal/words"
)

// watchTerminal makes the receipt show what a terminal prints from now on.
func (r *run) watchTerminal(ctx context.Context, terminal *Element) error {
	if slices.ContainsFunc(r.terminals, func(known *Element) bool { return known.elementRef == terminal.elementRef }) {
		return nil
	}
	if err := page.ConnectEditors(ctx, terminal.doc, terminal.ref); err != nil {
		return err
	}
	r.terminals = append(r.terminals, terminal)
	return page.WatchTerminal(ctx, terminal.doc, terminal.target())
}

// terminalOutput waits until the terminals that got input fall quiet, and returns what they have printed.
func (r *run) terminalOutput(ctx context.Context) (lines []string) {
	for _, terminal := range r.terminals {
		limit := page.MillisecondsUntil(endOfWait(ctx, settleTimeout))
		output, err := page.TerminalOutput(ctx, terminal.doc, page.CaptureRequest{Ref: terminal.ref, Limit: limit})
		if err != nil || len(output.Lines) == 0 {
			continue // The receipt's other lines say so if the terminal has gone.
		}
		heading := terminal.mention + " printed"
		if output.Omitted > 0 {
			heading += fmt.Sprintf(" %s that read gives, and then", words.Count(output.Omitted, "line"))
		}
		lines = append(lines, heading+":")
		for _, line := range output.Lines {
			lines = append(lines, "+ "+line)
		}
		if output.GoesOn {
			r.note("%s is still printing.", terminal.mention)
		}
	}
	return lines
}
