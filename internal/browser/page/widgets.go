package page

// The commands for fields that are worked with keys or clicks.
var (
	// RangePosition says where a slider or spin button is, and where a value lies. It refuses a value out of range.
	RangePosition = command[FieldValue, Position]("rangePosition")
	// RangeControls finds the ways to move a slider or spin button.
	RangeControls = command[Target, Steppers]("rangeControls")
	// AimAtTrack finds where to press and release the pointer to move a slider. It returns nil if there is no track.
	AimAtTrack = command[TrackRequest, *TrackDrag]("aimAtTrack")
	// SegmentValues splits a date or time into the text for each of a segmented field's parts.
	SegmentValues = command[FieldValue, []string]("segmentValues")
	// FocusSegment moves the focus to one part of a segmented field. It describes the part if that may take no text.
	FocusSegment = command[Segment, *Description]("focusSegment")
	// BeforeCalendar reads a value as a date, and notes what the page shows before a calendar opens. It returns nil if
	// the value is no date.
	BeforeCalendar = command[FieldValue, *CalendarStart]("beforeCalendar")
	// CalendarMove returns the next thing to do in the open calendar, or nil if none is open.
	CalendarMove = question[*Move]("calendarMove")
	// CalendarOutcome says whether the field shows the date.
	CalendarOutcome = command[Target, DateReading]("calendarOutcome")
)

// The kinds of such fields.
const (
	// SegmentedField is a date or time that is drawn as one spin button for each part.
	SegmentedField FieldKind = "segments"
	Slider         FieldKind = "slider"
	// SpinButton is one that takes no typed text.
	SpinButton FieldKind = "spinButton"
	// ReadOnlyField takes no typed text, but may have a calendar.
	ReadOnlyField FieldKind = "readOnly"
)

// Segment is one part of a segmented field, counted from 0.
type Segment struct {
	Ref   int `json:"ref"`
	Index int `json:"index"`
}

// Position is the reply of RangePosition.
type Position struct {
	// Now is nil if the control shows no number, and Goal if the value is a word, such as "March".
	Now  *float64 `json:"now"`
	Goal *float64 `json:"goal"`
	// Text is what the control shows.
	Text    string `json:"text"`
	Reached bool   `json:"reached"`
	// Share is how far the goal is along a slider's track, from 0 to 1, and ShareNow is the same for the present value.
	// They are nil if the range is not known.
	Share    *float64 `json:"share"`
	ShareNow *float64 `json:"shareNow"`
}

// Steppers is the reply of RangeControls.
type Steppers struct {
	// Upright is true if the up and down keys are the ones to try first.
	Upright bool `json:"upright"`
	// Up and Down are the control's own buttons. Both or neither are set.
	Up   *Description `json:"up"`
	Down *Description `json:"down"`
}

// TrackRequest gives a place on a slider's track, from 0 to 1.
type TrackRequest struct {
	Ref   int     `json:"ref"`
	Share float64 `json:"share"`
	// From is where to press on the track. It does not count if the slider's element is only its thumb.
	From float64 `json:"from"`
}

// TrackDrag is a press at the aimed point, and a release at another point of the same frame.
type TrackDrag struct {
	Aimed Aimed `json:"aimed"`
	To    Point `json:"to"`
}

// CalendarStart is the reply of BeforeCalendar.
type CalendarStart struct {
	// Shown is true if the field shows the date already.
	Shown bool `json:"shown"`
	// Open is true if the field's calendar is open already.
	Open bool `json:"open"`
	// Button is a button next to the field that may open its calendar.
	Button *Description `json:"button"`
}

// MoveKind says what a Move does.
type MoveKind string

// The moves in a calendar.
const (
	// PickDay clicks the day itself.
	PickDay MoveKind = "day"
	// TurnPage clicks a button that goes to another month or year.
	TurnPage MoveKind = "turn"
	// ChangeView clicks the title, or a year or month in the view that the title opens.
	ChangeView MoveKind = "view"
	// SetHeading puts Value into the list or input that holds the month or year.
	SetHeading MoveKind = "set"
	// NoMove means that nothing leads to the date.
	NoMove MoveKind = "none"
)

// Move is one step towards a day in a calendar.
type Move struct {
	Kind    MoveKind     `json:"kind"`
	Element *Description `json:"element"`
	Value   string       `json:"value,omitempty"`
	// Heading is the month that shows, as "2026-03", and Months is how far that is from the date.
	Heading string `json:"heading"`
	Months  int    `json:"months"`
	// Disabled is true if the element cannot be used.
	Disabled bool `json:"disabled,omitempty"`
}

// DateReading is the reply of CalendarOutcome.
type DateReading struct {
	Element Description `json:"element"`
	// Shown is true if the field's text names the date. Unsure is true if it has not changed, and may also mean the date
	// with day and month swapped.
	Shown  bool `json:"shown"`
	Unsure bool `json:"unsure"`
	Open   bool `json:"open"`
	// Confirm is the open calendar's OK button, if it has one.
	Confirm  *Description `json:"confirm"`
	Compared *string      `json:"compared"`
}
