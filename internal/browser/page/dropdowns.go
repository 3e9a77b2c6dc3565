package page

// The commands that choose from lists. In each request, Ref is the list's control.
var (
	// SelectNative chooses in a select element. The browser draws its list outside the page, where no input reaches.
	SelectNative = command[NativeRequest, NativeChoice]("selectNative")
	// BeforeOpen notes what the page shows before a dropdown opens, so that its options can be told from the rest.
	BeforeOpen = order[OpenRequest]("beforeOpen")
	// TakesOneValue returns true if a list says, even before it opens, that it takes only one value.
	TakesOneValue = command[Target, bool]("takesOneValue")
	// AimToOpen is Aim at a dropdown. It keeps clear of the dropdown's chips.
	AimToOpen = command[Target, Aimed]("aimToOpen")
	// FindOption looks for an option among those that are offered now.
	FindOption = command[OptionRequest, OptionSearch]("findOption")
	// SelectSearch focuses the search of a list and selects its text. It returns false if there is no text.
	SelectSearch = command[Target, bool]("selectSearch")
	// ScrollOptions moves a list that draws only the options in view. It returns false at the list's end.
	ScrollOptions = command[ScrollOptionsRequest, bool]("scrollOptions")
	// TargetOption describes the option that FindOption last found, as it is now. It returns nil if that has gone.
	TargetOption = command[Target, *Description]("targetOption")
	// CheckChoice reads back which options are chosen.
	CheckChoice = command[ChoiceRequest, Choice]("checkChoice")
	// ShowsAfterLoad says whether a control on a page that has just loaded shows the choice that made it load.
	ShowsAfterLoad = command[ReloadedChoiceRequest, bool]("showsAfterLoad")
	// FindChip looks for the chip by which a control shows one of its choices.
	FindChip = command[FieldValue, Chip]("findChip")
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
	Shown     string   `json:"shown,omitempty"`
	Labels    []string `json:"labels,omitempty"`
	Loose     bool     `json:"loose,omitempty"`
	Missing   *string  `json:"missing"`
	Ambiguous *string  `json:"ambiguous"`
	Options   string   `json:"options,omitempty"`
}

// OpenRequest has Again set if the same step has opened the list before.
type OpenRequest struct {
	Ref   int  `json:"ref"`
	Again bool `json:"again"`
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
	// Chosen is true if the option is chosen already, in a list where a click would unchoose it. Matches is empty if
	// the list no longer offers it.
	Chosen bool `json:"chosen"`
	// ShownBefore is true if the label shows in or beside the control already.
	ShownBefore bool `json:"shownBefore,omitempty"`
	// TakesOne is true if several values were asked for, and the list says that it takes only one.
	TakesOne bool `json:"takesOne"`
	// Loose is true if the match is not exact, and Partial if the value is only a part of its label.
	Loose   bool `json:"loose"`
	Partial bool `json:"partial"`
	// Offered counts all the options, and Options lists their labels.
	Offered int    `json:"offered"`
	Options string `json:"options"`
	Scrolls bool   `json:"scrolls"`
	// Loading is true if the list is empty, or says that its options are on their way.
	Loading bool `json:"loading"`
	// SearchBox is a field that opened with the list.
	SearchBox *Description `json:"searchBox"`
}

// Found reports whether the search can stop. After a partial match it cannot: a whole one may be out of view.
func (s OptionSearch) Found() bool { return (s.Chosen || len(s.Matches) > 0) && !s.Partial }

// ScrollOptionsRequest is the request of ScrollOptions.
type ScrollOptionsRequest struct {
	Ref     int  `json:"ref"`
	FromTop bool `json:"fromTop"`
}

// ChoiceRequest gives the labels of the options that should be chosen.
type ChoiceRequest struct {
	Ref    int      `json:"ref"`
	Labels []string `json:"labels"`
	// Whole is true if no other option may be chosen.
	Whole bool `json:"whole"`
	// Searched is true if the control holds a typed search, which is no choice.
	Searched bool `json:"searched"`
}

// ChoiceVerdict says whether a control holds what it should.
type ChoiceVerdict string

// The verdicts on a choice.
const (
	ChoiceShown ChoiceVerdict = "shown"
	// ChoiceNotShown means that an option is missing or extra.
	ChoiceNotShown ChoiceVerdict = "notShown"
	// ChoiceUnreadable means that nothing on the page tells what is chosen.
	ChoiceUnreadable ChoiceVerdict = "unreadable"
	ControlGone      ChoiceVerdict = "gone"
)

// Choice is the reply of CheckChoice. For ControlGone it has only the verdict.
type Choice struct {
	Verdict ChoiceVerdict `json:"verdict"`
	Element Description   `json:"element,omitzero"`
	Open    bool          `json:"open,omitempty"`
	// LostFocus is true if no element has the focus.
	LostFocus bool `json:"lostFocus,omitempty"`
	// Held lists what is chosen. Missing and Extra say how that differs from the request.
	Held    []string `json:"held,omitempty"`
	Missing []string `json:"missing,omitempty"`
	Extra   []string `json:"extra,omitempty"`
	// Shows is the text in the control, such as a placeholder.
	Shows string `json:"shows,omitempty"`
	// Unchosen is true if the latest click took away an option that was chosen already.
	Unchosen bool `json:"unchosen,omitempty"`
	// Created is true if the latest option was an offer to add the value, and the control now holds that value.
	Created bool `json:"created,omitempty"`
	// ListMayTell is true if the list may show what is chosen when it is opened again.
	ListMayTell bool `json:"listMayTell,omitempty"`
	// MayNeedControl is true for a list in which a click with Control may add to the choice.
	MayNeedControl bool `json:"mayNeedControl,omitempty"`
	// Compared is the control's ComparedValue.
	Compared *string `json:"compared"`
}

// ReloadedChoiceRequest is the request of ShowsAfterLoad.
type ReloadedChoiceRequest struct {
	Ref    int      `json:"ref"`
	Labels []string `json:"labels"`
	Whole  bool     `json:"whole"`
	// ShownBefore is true if the earlier page had all the labels beside the control already.
	ShownBefore bool `json:"shownBefore"`
}

// Chip is the reply of FindChip. Either field may be nil.
type Chip struct {
	// Remover is the chip's own button that takes it away.
	Remover *Description `json:"remover"`
	// Chip is the chip itself, if it is in a text field, where keys may delete it.
	Chip *Description `json:"chip"`
}
