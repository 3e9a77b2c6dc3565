package page

// The commands that say why an element looks as it does.
var (
	// ReadSight says what covers an element, and what cuts it off. It leaves the page scrolled as it was.
	ReadSight = command[SightRequest, Sight]("readSight")
	// ReadStyles returns what only the page can tell about an element's properties.
	ReadStyles = command[StylesRequest, Styles]("readStyles")
	// VariableFault says why the custom properties in a declaration make it invalid in an element, or returns "".
	VariableFault = command[DeclarationRequest, string]("variableFault")
	// LayoutFaults lists what overflows the viewport, is cut off or is covered.
	LayoutFaults = survey[LayoutRequest, Layout]("layoutFaults")
	// Overflow lists only what overflows the viewport.
	Overflow = command[LayoutRequest, Layout]("overflow")
)

// Clue is one step of an explanation. If it has a Property, the rule that sets that on Ref completes it.
type Clue struct {
	Text     string `json:"text"`
	Ref      int    `json:"ref"`
	Property string `json:"property"`
}

// Obstruction is an element that covers another, or cuts it off.
type Obstruction struct {
	Token string `json:"token"`
	// Text completes a sentence about the other element, as in "covered by …".
	Text  string `json:"text"`
	Clues []Clue `json:"clues"`
	// Share is how much of the other element it takes, from 0 to 1.
	Share float64 `json:"share"`
}

// SightRequest names an element. For a frame's element, Part is the part of the frame that matters.
type SightRequest struct {
	Ref  int   `json:"ref"`
	Part *Rect `json:"part,omitempty"`
	// MayScroll allows tests at other scroll positions. The page is scrolled back, but gets a scroll event.
	MayScroll bool `json:"mayScroll"`
}

// Sight is what keeps an element from being seen.
type Sight struct {
	Cover *Obstruction `json:"cover"`
	Clip  *Obstruction `json:"clip"`
	// Part is where the element is in its document's viewport, in shares of that, or nil if it is outside.
	Part *Rect `json:"part"`
}

// StylesRequest asks for the values of Properties, and for the longhands of those and of Declared.
type StylesRequest struct {
	Ref        int      `json:"ref"`
	Properties []string `json:"properties"`
	Declared   []string `json:"declared"`
}

// Styles holds an element's values.
type Styles struct {
	// Longhands holds the physical longhands that each name sets. It is empty for a name that the browser does not know.
	Longhands map[string][]string `json:"longhands"`
	// Values holds those of the properties and their longhands.
	Values map[string]StyleValue `json:"values"`
	// Similar holds a known property for each unknown one, if one is like it.
	Similar map[string]string `json:"similar"`
	// Ancestors has the parent first.
	Ancestors []Ancestor `json:"ancestors"`
}

// Ancestor is an element from which another may inherit. Mention holds its token.
type Ancestor struct {
	Ref     int    `json:"ref"`
	Mention string `json:"mention"`
}

// StyleValue is a property's value in one element.
type StyleValue struct {
	// Resolved is what getComputedStyle gives. Computed is from before the layout, and may be `auto` or a percentage.
	Resolved string `json:"resolved"`
	Computed string `json:"computed"`
	// SharedWith counts the nearest ancestors that have the same value.
	SharedWith int `json:"sharedWith"`
	// Animation names the animation or transition that gives the value, if one does.
	Animation    string `json:"animation"`
	IsTransition bool   `json:"isTransition"`
	// Caveat says why a declaration of the property may not have its plain effect here.
	Caveat string `json:"caveat"`
	// Adjustment says why the browser may use another value than the declared one here.
	Adjustment string `json:"adjustment"`
}

// Agrees reports whether a value is this one, before or after the layout.
func (v StyleValue) Agrees(value string) bool { return value == v.Resolved || value == v.Computed }

// DeclarationRequest names an element, and a property with its value.
type DeclarationRequest struct {
	Ref   int    `json:"ref"`
	Name  string `json:"name"`
	Value string `json:"value"`
}

// LayoutRequest gives the width of the emulated screen, or 0.
type LayoutRequest struct {
	ScreenWidth int `json:"screenWidth"`
}

// LayoutFault is an element that breaks the layout.
type LayoutFault struct {
	Token string `json:"token"`
	// Element is its name with its token, and Text says what is wrong.
	Element string `json:"element"`
	Text    string `json:"text"`
	Clues   []Clue `json:"clues"`
	// Pixels is by how much it overflows or is cut off.
	Pixels float64 `json:"pixels"`
}

// Layout is a document's faults, each kind with the worst first.
type Layout struct {
	ViewportWidth int `json:"viewportWidth"`
	PageWidth     int `json:"pageWidth"`
	// IsShrunk is true if a phone lays the page out wider than its screen, and shows it smaller.
	IsShrunk        bool          `json:"isShrunk"`
	Overflowing     []LayoutFault `json:"overflowing"`
	Covered         []LayoutFault `json:"covered"`
	ClippedControls []LayoutFault `json:"clippedControls"`
	ClippedTexts    []LayoutFault `json:"clippedTexts"`
	// UntestedControls counts those that there was no time to test for covers.
	UntestedControls int `json:"untestedControls"`
}

// Ref returns the element's ref.
func (f LayoutFault) Ref() int {
	_, ref := parseToken(f.Token)
	return ref
}
