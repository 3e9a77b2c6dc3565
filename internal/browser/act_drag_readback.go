package browser

import (
	"context"
	"time"

	"qz/internal/browser/page"
	"qz/internal/fault"
	"qz/internal/words"
)

// readDragBack says "Dragged" only if the source is where it was to go.
func (r *run) readDragBack(ctx context.Context, d dragging, began time.Time) error {
	var outcome page.DragOutcome
	pointer, err := d.source.doc.fromTab(ctx, r.pointer)
	if err == nil {
		outcome, err = page.JudgeDrag(ctx, d.source.doc, pointer)
	}
	if isGone(err) {
		outcome.Verdict = page.DragGone
	} else if err != nil {
		return err
	}
	source, verdict := d.source.mention, outcome.Verdict
	isBusy := len(r.settled.Pending) > 0
	hasHiddenEffect := isBusy || d.crossesFrames() || len(r.tab.log.Writes(began, r.startURL)) > 0
	switch {
	case verdict == page.DragArrived:
		r.did("Dragged %s %s.", source, d.to.phrase("to"))
		return nil
	case verdict == page.DragMisplaced && !isBusy:
		return fault.New(fault.ValueMismatch, "%s was dropped %s, but is not there: it is %s.",
			source, d.to.phrase("on"), positionIn(outcome)).Advise("%s", dragAdvice)
	case verdict == page.DragRefused && !hasHiddenEffect:
		return fault.New(fault.ValueMismatch, "nothing moved: the page did not take %s %s.", source, d.to.phrase("on")).
			Advise("%s", dragAdvice)
	}
	r.did("Pressed %s and let go %s.", source, d.to.phrase("on"))
	r.receipt.Unverified = true
	r.note(unconfirmedDrags[verdict], source)
	return nil
}

const dragAdvice = "The page may allow no such move, or need another destination, such as an item of the wanted list."

// unconfirmedDrags says what is known of a source that is not seen at its destination.
var unconfirmedDrags = map[page.DragVerdict]string{
	page.DragMisplaced: "%s is not in that place yet, and the page is still working.",
	page.DragRefused:   "Nothing moved: %s is where it was.",
	page.DragIgnored:   "Nothing moved: %s is where it was.",
	page.DragStayed:    "%s itself is where it was; the changes show what the drag did.",
	page.DragElsewhere: "%s moved, but is not seen at the destination.",
	page.DragGone:      "%s was gone afterwards, so where it went could not be read back.",
	page.DragOnPicture: "What the drag did in %s cannot be read back; a screenshot shows it.",
}

func positionIn(outcome page.DragOutcome) string {
	var sides []string
	if outcome.Before != "" {
		sides = append(sides, "after "+words.Quote(outcome.Before))
	}
	if outcome.After != "" {
		sides = append(sides, "before "+words.Quote(outcome.After))
	}
	if len(sides) == 0 {
		return "alone in its list"
	}
	return words.Join(" and ", sides...)
}
