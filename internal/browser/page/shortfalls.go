package page

// ShortfallKind says why a reading has only a part of something.
type ShortfallKind string

// The kinds of shortfall.
const (
	// Uncaptured is an editor for which CaptureEditors has yet to be tried.
	Uncaptured ShortfallKind = "uncaptured"
	// SomeLines is an editor. Given and Total count its lines.
	SomeLines ShortfallKind = "lines"
	// ScreenOnly is a terminal whose earlier lines cannot be read.
	ScreenOnly ShortfallKind = "screen"
	// PartOfPane is a scrolling pane that draws only what is in view. Given is the percentage that is drawn.
	PartOfPane  ShortfallKind = "pane"
	OnlyPicture ShortfallKind = "picture"
)

// Shortfall is a place of which a reading has only a part.
type Shortfall struct {
	Mention string        `json:"mention"`
	Kind    ShortfallKind `json:"kind"`
	Given   int           `json:"given"`
	Total   int           `json:"total"`
}
