package page

// The commands that edit text, and that follow a terminal.
var (
	// SelectForFill selects all the text of the code or rich text editor that has the focus.
	SelectForFill = command[Target, Selection]("selectForFill")
	// CaptureFilled gets the whole text of a code editor that has just been filled ready for ReadBack.
	CaptureFilled = order[FieldValue]("captureFilled")
	// MadeBlocks reports whether a block editor has put the text of the latest fill into new blocks.
	MadeBlocks = command[Target, bool]("madeBlocks")
	// Paste sends a paste to the focus, and returns false if nothing took it.
	Paste = command[PasteRequest, bool]("paste")
	// BeforePaste notes what the focus holds, and AfterPaste says what became of the text that was then pasted.
	BeforePaste = signal("beforePaste")
	AfterPaste  = command[string, Pasted]("afterPaste")
	// SelectText selects the words that are its value, or all the text if that is empty.
	SelectText = command[FieldValue, SelectedText]("selectText")
	// WatchTerminal notes what a terminal shows, and TerminalOutput returns what it has printed since.
	WatchTerminal  = order[Target]("watchTerminal")
	TerminalOutput = command[CaptureRequest, Output]("terminalOutput")
)

// Editor says what kind of text a field holds.
type Editor string

// The kinds of editor.
const (
	OneLine  Editor = ""
	TextArea Editor = "textarea"
	RichText Editor = "rich"
	Code     Editor = "code"
	Terminal Editor = "terminal"
)

// Selection is the reply of SelectForFill.
type Selection struct {
	// NeedsKey is true if only the editor's own select-all is sure to reach all its text.
	NeedsKey bool `json:"needsKey"`
	// IsEmpty is true for an empty block, which Backspace would remove.
	IsEmpty bool `json:"isEmpty"`
}

// PasteRequest with AsHTML also offers the text as one paragraph for each line.
type PasteRequest struct {
	Text   string `json:"text"`
	AsHTML bool   `json:"asHTML"`
}

// PasteOutcome says what became of pasted text.
type PasteOutcome string

// The outcomes of a paste.
const (
	PasteHeld PasteOutcome = "held"
	// PasteIgnored means that neither the field nor the page has changed.
	PasteIgnored PasteOutcome = "ignored"
	PasteUnknown PasteOutcome = "unknown"
)

// Pasted is the reply of AfterPaste. Element is nil if the focus was on no field, or that has gone.
type Pasted struct {
	Outcome PasteOutcome `json:"outcome"`
	Element *Description `json:"element"`
}

// SelectedText says how often the words occur, and which occurrence was tried, from 1.
type SelectedText struct {
	Count      int  `json:"count"`
	Position   int  `json:"position"`
	IsSelected bool `json:"isSelected"`
	// IsPartial is true if only a part of the text could be searched.
	IsPartial bool `json:"isPartial"`
}

// Output is the last of a terminal's new lines. Omitted counts the others.
type Output struct {
	Lines   []string `json:"lines"`
	Omitted int      `json:"omitted"`
	GoesOn  bool     `json:"goesOn"`
}
