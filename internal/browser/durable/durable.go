// Package durable holds the queries that the browser records and that Skills are compiled from.
package durable

// NamesMark is a line of a flow whose queries hold the names that qz gives now, and not those of its first release.
const NamesMark = "// qz:names 2"

// Query finds an element on another day. It is matched exactly.
type Query struct {
	Role    string `json:"role,omitempty"`
	Name    string `json:"name,omitempty"`
	Text    string `json:"text,omitempty"`
	Tag     string `json:"tag,omitempty"`
	Type    string `json:"type,omitempty"`
	Pattern string `json:"pattern,omitempty"`
	Row     string `json:"row,omitempty"`
	Within  *Query `json:"within,omitempty"`
	// RowTexts are what else its row says, for a parameter that names the row by one of those.
	RowTexts []string `json:"rowTexts,omitempty"`
	// Steady is set if its name or text holds a date, a count or an id, and the rest was enough to find the element.
	Steady Parts `json:"steady,omitempty"`
	// The rest are for an element that nothing else sets apart: its place among so many twins, or CSS.
	Position int    `json:"position,omitempty"`
	Of       int    `json:"of,omitempty"`
	CSS      string `json:"css,omitempty"`
}

// Traits are what a Skill's compiler needs to know of an element that a step used.
type Traits struct {
	// Document tells the documents of one tab apart.
	Document int    `json:"document,omitempty"`
	Password bool   `json:"password,omitempty"`
	InDialog bool   `json:"inDialog,omitempty"`
	Href     string `json:"href,omitempty"`
}

// ClickEffect is what a click did to its own element, as far as that is known.
type ClickEffect struct {
	// Gone is true if the element was in a box on top of the page, and is no longer shown.
	Gone      bool `json:"gone,omitempty"`
	Expanded  bool `json:"expanded,omitempty"`
	Collapsed bool `json:"collapsed,omitempty"`
	// Renamed is true if its name changed with that, as "Show more" becomes "Show less".
	Renamed bool `json:"renamed,omitempty"`
}
