package page

import (
	"regexp"
	"strconv"
	"time"

	"qz/internal/browser/render/outline"
)

// The commands that read a document as a whole.
var (
	// ReadFacts returns the document's address, title, status and type.
	ReadFacts = question[Facts]("pageFacts")
	// Origin returns "null" for a sandboxed or blank document.
	Origin = question[string]("origin")
	// Tree returns the headings, text and controls in reading order.
	Tree = survey[TreeRequest, []TreeLine]("tree")
	// ReadMarkup returns the document as HTML.
	ReadMarkup = survey[MarkupRequest, Markup]("markup")
	// Frames does nothing but list the visible frames, as every survey does.
	Frames = survey[None, None]("frames")
	// WakeFrames loads the lazy frames, and returns how many there were.
	WakeFrames = survey[None, int]("wakeFrames")
)

// The commands that scroll a document and get it ready for a picture.
var (
	// ReadGeometry returns the sizes of the viewport and the page.
	ReadGeometry = question[Geometry]("geometry")
	// Reveal scrolls an element into view, and returns its box there. It returns nil for a hidden element.
	Reveal = command[RevealRequest, *Rect]("reveal")
	// ScrollBy scrolls the pane around an element, or else the page or its main pane.
	ScrollBy = command[ScrollRequest, Scrolled]("scrollBy")
	// AwaitStill waits until nothing is animating, and the pictures and fonts in view have loaded.
	AwaitStill = command[StillRequest, Geometry]("awaitStill")
	// DrawSkipped turns on or off the drawing of what the browser skips while it is out of view.
	DrawSkipped = order[bool]("drawSkipped")
	// ControlBoxes lists where the controls are, for a labelled screenshot.
	ControlBoxes = survey[Band, []ControlBox]("controlBoxes")
)

// Facts is the reply of ReadFacts.
type Facts struct {
	URL         string `json:"url"`
	Title       string `json:"title"`
	Status      int    `json:"status"`
	ContentType string `json:"contentType"`
	SignIn      bool   `json:"signIn"`
}

// TreeRequest without Whole takes only a sample of each long list.
type TreeRequest struct {
	Whole bool `json:"whole"`
}

// TreeLine is a line of the tree. If Frame is set, the line stands for the frame element with that ref.
type TreeLine struct {
	outline.Line
	Frame *int `json:"frame"`
}

// MarkupRequest without Source asks for only what is visible.
type MarkupRequest struct {
	Source bool `json:"source"`
	// Captured is true if CaptureEditors has just run.
	Captured bool `json:"captured"`
}

// Markup is the reply of ReadMarkup.
type Markup struct {
	// HTML has a mark in the place of each frame. If Plain is set, it is no HTML, but a text or JSON file's content.
	HTML  string `json:"html"`
	Plain bool   `json:"plain"`
	// Fields counts the form fields outside the page's header, footer and navigation.
	Fields int `json:"fields"`
	// HasEditor is true if a code editor or a terminal shows, which makes the page an application.
	HasEditor  bool        `json:"hasEditor"`
	Shortfalls []Shortfall `json:"shortfalls"`
}

var frameMark = regexp.MustCompile("\x03(\\d+)\x03")

// WithFrames returns the HTML with what `content` returns for each frame's ref in the place of its mark.
func (m Markup) WithFrames(content func(ref int) string) string {
	return frameMark.ReplaceAllStringFunc(m.HTML, func(mark string) string {
		ref, _ := strconv.Atoi(mark[1 : len(mark)-1])
		return content(ref)
	})
}

// Geometry is in CSS pixels. Width and Height are the viewport's.
type Geometry struct {
	Width      float64 `json:"width"`
	Height     float64 `json:"height"`
	ScrollX    float64 `json:"scrollX"`
	ScrollY    float64 `json:"scrollY"`
	PageWidth  float64 `json:"pageWidth"`
	PageHeight float64 `json:"pageHeight"`
	PixelRatio float64 `json:"pixelRatio"`
}

// Viewport returns the part of the page that is in view.
func (g Geometry) Viewport() Rect { return Rect{g.ScrollX, g.ScrollY, g.Width, g.Height} }

// RevealRequest without Centred scrolls no further than it must.
type RevealRequest struct {
	Ref     int  `json:"ref"`
	Centred bool `json:"centred"`
}

// ScrollRequest gives a Direction: down, up, left, right, top or bottom. Pixels is a distance for "down".
type ScrollRequest struct {
	Ref       *int    `json:"ref,omitempty"`
	Direction string  `json:"direction"`
	Pixels    float64 `json:"pixels"`
}

// Scrolled says where a pane is scrolled to, and how far it can go.
type Scrolled struct {
	Moved bool `json:"moved"`
	Top   int  `json:"top"`
	End   int  `json:"end"`
}

// StillRequest gives the longest time to wait.
type StillRequest struct {
	Limit Milliseconds `json:"limit"`
}

func (r StillRequest) waits() time.Duration { return r.Limit.Duration() }

// Band is a horizontal strip, measured from the top of the main frame's viewport.
type Band struct {
	Top    float64 `json:"top"`
	Bottom float64 `json:"bottom"`
}

// ControlBox is where a control is in the viewport of its frame.
type ControlBox struct {
	Token string `json:"token"`
	Rect  Rect   `json:"rect"`
}
