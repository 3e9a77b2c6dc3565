package page

import "time"

// The commands for a picture of a whole page, in the order of their use.
var (
	// ChoosePane picks what has to be scrolled to see all of the document. It returns nil if that is the tab's own page.
	ChoosePane = question[*Pane]("choosePane")
	// LoadLazy scrolls through a part of that pane or page and back, so that what waits to come into view loads. It
	// returns how far the pane then scrolls.
	LoadLazy = command[LazyRequest, float64]("loadLazy")
	// ScrollPane scrolls the pane to a distance from its start, and returns the distance that it reached.
	ScrollPane = command[float64, float64]("scrollPane")
	// RestorePane leaves the pane as ChoosePane found it.
	RestorePane = signal("restorePane")
)

// Pane is the main scrolling pane of a page that does not scroll as a whole.
type Pane struct {
	// Frame is set if the pane is a frame element, whose document must then be asked.
	Frame *int `json:"frame"`
	// Box is the part of the viewport in which its content shows, clear of the bars that lie over it.
	Box Rect `json:"box"`
}

// LazyRequest gives the part to load, in pixels from the start, and the longest time to spend.
type LazyRequest struct {
	From  float64      `json:"from"`
	To    float64      `json:"to"`
	Limit Milliseconds `json:"limit"`
}

func (r LazyRequest) waits() time.Duration { return r.Limit.Duration() }
