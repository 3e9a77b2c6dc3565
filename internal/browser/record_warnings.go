package browser

import (
	"slices"
	"time"

	"qz/internal/browser/page"
)

// The losses that only the browser sees.
const (
	lostFrames     page.Loss = "frames"
	lostFiles      page.Loss = "files"
	lostHTTPSignIn page.Loss = "httpSignIn"
	lostPage       page.Loss = "page"
	lostTooMany    page.Loss = "tooMany"
)

const mostWarnings = 20

var lossTexts = map[page.Loss]string{
	page.LostInput:      "a click or key was not recorded: it came before qz could listen, or the page kept it from qz",
	page.LostKeys:       "characters typed outside any field were not recorded",
	page.LostTerminal:   "what was typed into a terminal was not recorded, since it may hold a password",
	page.LostPlace:      "a click on a drawing or an empty area was not recorded, since no query can say where it was",
	page.LostDrag:       "a drag was not recorded, since it ended on nothing that a query can name",
	page.LostScrolling:  "the next element came only with scrolling, which is not recorded",
	page.LostFormatting: "an editor's text was recorded without its formatting",
	page.LostLongText:   "only the part of an editor's text that it showed was recorded, and a replay would lose the rest",
	page.LostUnchoosing: "an option that was chosen already was clicked. If that took it away, a replay will keep it",
	page.LostPassword:   "a password was filled in by something other than typing, so no step enters it",
	lostFrames:          "the page has more frames than qz records in",
	lostFiles:           "the files that were chosen in a dialog were not recorded",
	lostHTTPSignIn:      "the browser's own sign-in prompt is not recorded; a replay needs --http-auth",
	lostPage:            "an address that did not load is left out",
	lostTooMany:         "the recording was full, and nothing more was recorded",
}

// Warning tells of something that the person did, and that the recording does not hold.
type Warning struct {
	Text string
	// After is the step that came before it, or nil.
	After *RecordedStep

	time time.Time
}

// warn adds a warning, unless the same has been given since the latest step. The caller holds the recorder's lock.
func (r *Recorder) warn(loss page.Loss) {
	isRepeat := func(earlier Warning) bool {
		isSinceStep := len(r.steps) == 0 || earlier.time.After(r.steps[len(r.steps)-1].Time)
		return earlier.Text == lossTexts[loss] && (isSinceStep || loss == lostFrames)
	}
	isKnown := func(earlier Warning) bool { return earlier.Text == lossTexts[loss] }
	isFull := len(r.warnings) >= mostWarnings && slices.ContainsFunc(r.warnings, isKnown)
	if !isFull && !slices.ContainsFunc(r.warnings, isRepeat) {
		r.warnings = append(r.warnings, Warning{Text: lossTexts[loss], time: time.Now()})
	}
}

// placed gives each warning the step that it follows.
func placed(warnings []Warning, steps []*RecordedStep) []Warning {
	for at, warning := range warnings {
		for _, step := range steps {
			if !step.Time.After(warning.time) {
				warnings[at].After = step
			}
		}
	}
	return slices.CompactFunc(warnings, func(a, b Warning) bool { return a.Text == b.Text && a.After == b.After })
}
