package page

// OfferedTools lists the tools that the document itself offers through WebMCP. It gives nil if the browser has no
// WebMCP there.
var OfferedTools = question[*[]Tool]("offeredTools")

// Tool is one that a page offers. All its text is the page's.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Schema is the JSON Schema of its input, or "" if it has none.
	Schema string `json:"schema"`
	// NeedsSubmit is true for a form that a call only fills. Button then describes its submit button, if it has one.
	NeedsSubmit bool   `json:"needsSubmit"`
	Button      string `json:"button"`
	// Passwords names the inputs that go into password fields.
	Passwords []string `json:"passwords"`
}
