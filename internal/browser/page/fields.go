package page

import "context"

// The commands that set fields and read them back.
var (
	// FieldFor returns the field that an element stands for: itself, its label's control, the editor around it, or the
	// only field in it.
	FieldFor = command[Target, Field]("fieldFor")
	// Focus returns false if the page keeps the focus elsewhere, where typed text would go astray.
	Focus = command[FocusRequest, bool]("focus")
	// CheckValue refuses a value that the field would drop, before the old value is lost.
	CheckValue = order[FieldValue]("checkValue")
	// SetDirectly sets a field that takes no typed text, such as a date or a colour.
	SetDirectly = order[FieldValue]("setDirectly")
	// ReadBack compares a field with what was put into it. That is done in the page, so that no password leaves it.
	ReadBack = command[Expected, Reading]("readBack")
	// FirstChanged returns the first of some fields that no longer holds what it should. It skips those that are gone.
	FirstChanged = command[[]Expected, *ChangedField]("firstChanged")
	hasValue     = command[FieldValue, bool]("hasValue")
	// ComparedValue returns what a dropdown holds, to expect when it is read again. It returns nil for a secret.
	ComparedValue = command[Target, *string]("comparedValue")
)

// HasValue compares an element's value, or its text if it is no field.
func HasValue(ctx context.Context, doc Document, request FieldValue) (bool, error) {
	if err := CaptureEditors(ctx, doc, request.Ref); err != nil {
		return false, err
	}
	return hasValue(ctx, doc, request)
}

// FieldKind says how a control is set.
type FieldKind string

// The kinds of field.
const (
	// NoField is also the kind of a dropdown that the page draws without an input.
	NoField   FieldKind = ""
	TextField FieldKind = "text"
	// DirectField is an input that takes no typed text, such as a date or a colour.
	DirectField  FieldKind = "direct"
	Toggle       FieldKind = "toggle"
	Radio        FieldKind = "radio"
	FileField    FieldKind = "file"
	NativeSelect FieldKind = "select"
	NativeOption FieldKind = "option"
	// OpenList is a listbox, radio group or tab list, whose options are always shown.
	OpenList FieldKind = "list"
)

// Field is a control and how it is set.
type Field struct {
	Element  Description `json:"element"`
	Kind     FieldKind   `json:"kind"`
	Expanded bool        `json:"expanded"`
	// Searchable is true for a dropdown that can be typed into.
	Searchable bool `json:"searchable"`
	// Suggests is true for an input with a datalist.
	Suggests bool   `json:"suggests"`
	Editor   Editor `json:"editor"`
}

// Caret says where Focus leaves the selection.
type Caret string

// The places for the caret.
const (
	SelectAll Caret = "all"
	// CaretAtEnd leaves the caret where it is if the field has the focus already.
	CaretAtEnd Caret = "end"
	KeepCaret  Caret = "keep"
)

// FocusRequest is the request of Focus.
type FocusRequest struct {
	Ref   int   `json:"ref"`
	Caret Caret `json:"caret"`
}

// FieldValue is a field and a value for it.
type FieldValue struct {
	Ref   int    `json:"ref"`
	Value string `json:"value"`
}

// Expected is what a field should hold: a checked state if Checked is set, and else a value.
type Expected struct {
	Ref     int    `json:"ref"`
	Value   string `json:"value"`
	Checked string `json:"checked,omitempty"`
}

// Verdict says whether a field holds what was put into it.
type Verdict string

// The verdicts on a field.
const (
	Same Verdict = "same"
	// Reformatted means that the field changed only separators, letter case or a number's notation.
	Reformatted Verdict = "reformatted"
	Differs     Verdict = "differs"
	// PartlyDrawn means that an editor draws only some of its lines, and that those are right.
	PartlyDrawn Verdict = "partlyDrawn"
	// InBlocks means that a block editor has put the text into several blocks, or into a new one.
	InBlocks Verdict = "inBlocks"
)

// Reading is the reply of ReadBack.
type Reading struct {
	Element Description `json:"element"`
	Verdict Verdict     `json:"verdict"`
	// Length counts the characters that the field holds.
	Length int `json:"length"`
	// Difference is set if a text of several lines differs.
	Difference *Difference `json:"difference"`
}

// Difference is the first line that is not as wanted. Found or Wanted is nil if that text has ended by then.
type Difference struct {
	Line   int     `json:"line"`
	Found  *string `json:"found"`
	Wanted *string `json:"wanted"`
}

// ChangedField is the reply of FirstChanged. Index is the field's place in the request.
type ChangedField struct {
	Index   int         `json:"index"`
	Element Description `json:"element"`
}
