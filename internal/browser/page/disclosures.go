package page

// DisclosureOf returns what expands and collapses an element, or nil if the page does not say whether it is expanded.
var DisclosureOf = command[Target, *Disclosure]("disclosureOf")

// Disclosure is a control that shows and hides something.
type Disclosure struct {
	Element  Description `json:"element"`
	Expanded bool        `json:"expanded"`
	// IsBranch is true for an item of a tree, which the arrow keys open and close.
	IsBranch bool `json:"isBranch"`
	// IsPopup is true for a menu or dropdown, which Escape closes.
	IsPopup bool `json:"isPopup"`
}
