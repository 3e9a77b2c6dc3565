package durable

// Markup is what a tool that knows only HTML and ARIA can see of an element. It differs from what qz shows, because qz
// guesses missing names, and gives roles to elements that only behave like controls.
type Markup struct {
	// Role and Name are the ARIA role and the accessible name. Either may be empty.
	Role string `json:"role,omitempty"`
	Name string `json:"name,omitempty"`
	// Text is the text content of an element that is no field, if it is short.
	Text   string `json:"text,omitempty"`
	TestID string `json:"testId,omitempty"`
	// Kind is CSS for elements of the same tag and class.
	Kind string `json:"kind,omitempty"`
	// CSS finds only this element in its document, and CSSInRow in its row. An element that has a role and a name, or a
	// text, has neither.
	CSS      string `json:"css,omitempty"`
	CSSInRow string `json:"cssInRow,omitempty"`
	// Caption is set if a text beside the element names it, without being its label.
	Caption *Caption `json:"caption,omitempty"`
	// Hidden is true if the element is left out of the accessibility tree, and Covered if another is drawn in its place.
	Hidden  bool `json:"hidden,omitempty"`
	Covered bool `json:"covered,omitempty"`
	// Typable is true for an input, a textarea or an editable element that is not read-only.
	Typable  bool       `json:"typable,omitempty"`
	HasValue bool       `json:"hasValue,omitempty"`
	Row      *Container `json:"row,omitempty"`
	Dialog   *Container `json:"dialog,omitempty"`
	// Frames holds CSS for each frame around the element, the outermost first.
	Frames []string `json:"frames,omitempty"`
}

// Caption is such a text. CSS finds only the element in the text's parent.
type Caption struct {
	Text string `json:"text"`
	CSS  string `json:"css"`
}

// Container is the row or dialog around an element. It has a Role, or else CSS for its kind.
type Container struct {
	Role string `json:"role,omitempty"`
	CSS  string `json:"css,omitempty"`
	// IsSelf is true if the element is its own row, and Nested if another container of the kind is around this one.
	IsSelf bool `json:"isSelf,omitempty"`
	Nested bool `json:"nested,omitempty"`
	// Cells are those texts of a row that are the whole text of an element in it.
	Cells []string `json:"cells,omitempty"`
}

// These uses of an element say what a call did on its way. A Skill does not need them, since it takes its own way.
const (
	// UseRevealed is for an element that showed only once the pointer was near it.
	UseRevealed = "revealed"
	// These three are for a dropdown's control, and UseSearched is for the field that filtered its options.
	UseOpened   = "opened"
	UseFocused  = "focused"
	UseClosed   = "closed"
	UseSearched = "searched"
	// UseFirst is for the first of a check's several matches.
	UseFirst = "first"
)
