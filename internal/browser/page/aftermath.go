package page

// AftermathOf says what has become of an element that was clicked.
var AftermathOf = command[Target, Aftermath]("aftermath")

// Aftermath is the reply of AftermathOf.
type Aftermath struct {
	Gone     bool   `json:"gone"`
	Expanded bool   `json:"expanded"`
	Name     string `json:"name"`
}

// Layer says in what kind of box on top of the page an element is.
type Layer string

// The layers.
const (
	DialogLayer Layer = "dialog"
	FixedLayer  Layer = "fixed"
)
