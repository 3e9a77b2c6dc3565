package page

// The commands around the mouse wheel, in the order of their use.
var (
	// WheelSpot returns where to turn the wheel to scroll an element or the page, or nil if ScrollBy does it.
	WheelSpot = command[WheelSpotRequest, *Point]("wheelSpot")
	// WatchWheel remembers how things stand under a point. It returns the box of the pane there.
	WatchWheel = command[Point, Rect]("watchWheel")
	// ReadWheel waits until that pane is still, and says how it has moved since WatchWheel.
	ReadWheel = question[Wheeled]("readWheel")
)

// WheelSpotRequest with Always asks for a point even if the browser could scroll the element itself.
type WheelSpotRequest struct {
	Ref    *int `json:"ref,omitempty"`
	Always bool `json:"always"`
}

// Wheeled is the reply of ReadWheel.
type Wheeled struct {
	// Scrolled is set if the browser scrolled a pane. IsPage is true if that was the page itself.
	Scrolled *Scrolled `json:"scrolled"`
	IsPage   bool      `json:"isPage"`
	// Shift is how far the page's own script has moved the content.
	Shift float64 `json:"shift"`
}
