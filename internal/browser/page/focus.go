package page

// WhereIsFocus returns the mention of the element that has the focus, or "" if none of this document has it.
var WhereIsFocus = survey[None, string]("whereIsFocus")

// FocusChange says whether a key or the page has moved the focus since the latest input began.
type FocusChange struct {
	// IsHere is true if an element of this document has the focus.
	IsHere   bool `json:"isHere"`
	HasMoved bool `json:"hasMoved"`
	// To mentions the element that it moved to. It is empty if the focus was lost.
	To string `json:"to"`
}
