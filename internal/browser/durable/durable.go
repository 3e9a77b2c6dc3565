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
	// The rest are for an element that nothing else sets apart: its place among so many twins, or CSS.
	Position int    `json:"position,omitempty"`
	Of       int    `json:"of,omitempty"`
	CSS      string `json:"css,omitempty"`
}
