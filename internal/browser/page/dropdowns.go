package page

// The commands that choose from lists. In each request, Ref is the list's control.
var (
	// SelectNative chooses in a select element. The browser draws its list outside the page, where no input reaches.
	SelectNative = command[NativeRequest, NativeChoice]("selectNative")
	// BeforeOpen notes what the page shows before a dropdown opens, so that its options can be told from the rest.
	BeforeOpen = order[OpenRequest]("beforeOpen")
	// FindOption looks for an option among those that are offered now.
	FindOption = command[OptionRequest, OptionSearch]("findOption")
	// ScrollOptions moves a list that draws only the options in view. It returns false at the list's end.
	ScrollOptions = command[ScrollOptionsRequest, bool]("scrollOptions")
	// CheckChoice says whether the control shows the option that was clicked.
	CheckChoice = command[ChoiceRequest, Choice]("checkChoice")
	// OtherChosen returns a chosen option that has none of the labels, if there is one.
	OtherChosen = command[OtherChosenRequest, *Description]("otherChosen")
)

// NativeRequest is the request of SelectNative.
type NativeRequest struct {
	Ref    int      `json:"ref"`
	Values []string `json:"values"`
	Exact  bool     `json:"exact"`
}

// NativeChoice is the reply of SelectNative. If Missing or Ambiguous holds one of the values, nothing was chosen, and
// Options lists the candidates.
type NativeChoice struct {
	Shown     string  `json:"shown,omitempty"`
	Loose     bool    `json:"loose,omitempty"`
	Missing   *string `json:"missing"`
	Ambiguous *string `json:"ambiguous"`
	Options   string  `json:"options,omitempty"`
}

// OpenRequest has StillOpen set if the list is open from an earlier choice.
type OpenRequest struct {
	Ref       int  `json:"ref"`
	StillOpen bool `json:"stillOpen"`
}

// OptionRequest has Several set if the value is one of a list of values.
type OptionRequest struct {
	Ref     int    `json:"ref"`
	Value   string `json:"value"`
	Several bool   `json:"several"`
}

// OptionSearch is the reply of FindOption.
type OptionSearch struct {
	// Matches are the options that match best. Label is that of the first.
	Matches []Description `json:"matches"`
	Label   string        `json:"label"`
	// Chosen is true if the match is chosen already, in a list where a click would unchoose it.
	Chosen bool `json:"chosen"`
	// Loose is true if the match is not exact, and Partial if the value is only a part of its label.
	Loose   bool `json:"loose"`
	Partial bool `json:"partial"`
	// Offered counts all the options, and Options lists their labels.
	Offered int    `json:"offered"`
	Options string `json:"options"`
	Scrolls bool   `json:"scrolls"`
	// SearchBox is a field that opened with the list.
	SearchBox *Description `json:"searchBox"`
}

// Found reports whether the search can stop. After a partial match it cannot: a whole one may be out of view.
func (s OptionSearch) Found() bool { return len(s.Matches) > 0 && !s.Partial }

// ScrollOptionsRequest is the request of ScrollOptions.
type ScrollOptionsRequest struct {
	Ref     int  `json:"ref"`
	FromTop bool `json:"fromTop"`
}

// ChoiceRequest gives the ref and the label of the option that was clicked.
type ChoiceRequest struct {
	Ref    int    `json:"ref"`
	Option int    `json:"option"`
	Label  string `json:"label"`
}

// ChoiceVerdict says what a control shows after a click on an option.
type ChoiceVerdict string

// The verdicts on a choice.
const (
	ChoiceShown ChoiceVerdict = "shown"
	// ChoiceNotShown means that the control shows something else, or no choice at all.
	ChoiceNotShown ChoiceVerdict = "notShown"
	ControlGone    ChoiceVerdict = "gone"
)

// Choice is the reply of CheckChoice. For ControlGone it has only the verdict.
type Choice struct {
	Verdict ChoiceVerdict `json:"verdict"`
	Element Description   `json:"element,omitzero"`
	// IsField is true for a control that ought to show its choice. A menu button need not.
	IsField bool `json:"isField,omitempty"`
	Open    bool `json:"open,omitempty"`
	// Compared is the control's ComparedValue.
	Compared *string `json:"compared"`
}

// OtherChosenRequest is the request of OtherChosen.
type OtherChosenRequest struct {
	Ref    int      `json:"ref"`
	Labels []string `json:"labels"`
}
