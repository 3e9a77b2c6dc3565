package page

// The commands for fields that are worked with keys or clicks.
var (
	// SliderPosition returns an ARIA slider's value.
	SliderPosition = command[Target, float64]("sliderPosition")
	// SegmentValues splits a date or time into the text for each of a segmented field's parts.
	SegmentValues = command[FieldValue, []string]("segmentValues")
	// FocusSegment moves the focus to one part of a segmented field.
	FocusSegment = order[Segment]("focusSegment")
)

// The kinds of such fields.
const (
	// SegmentedField is a date or time that is drawn as one spin button for each part.
	SegmentedField FieldKind = "segments"
	Slider         FieldKind = "slider"
)

// Segment is one part of a segmented field, counted from 0.
type Segment struct {
	Ref   int `json:"ref"`
	Index int `json:"index"`
}
