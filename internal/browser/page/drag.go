package page

// The commands of a drag, in the order of their use.
var (
	// GripOf returns the part by which an element is dragged, or nil if that is the element itself.
	GripOf = command[Target, *Description]("gripOf")
	// PlanDrag remembers where the source and the destination are. It returns true if they are as asked already.
	PlanDrag = command[DragPlan, bool]("planDrag")
	// DragDirection returns where the destination is now, which may be out of view.
	DragDirection = question[Point]("dragDirection")
	// AwaitDrag gives the page time to react to a move of the pointer.
	AwaitDrag = signal("awaitDrag")
	// SteerDrag is given where the pointer is. It returns where it must go next, or nil if it may let go there.
	SteerDrag = command[Point, *Point]("steerDrag")
	// JudgeDrag is given where the pointer let go, and says what became of the source.
	JudgeDrag = command[Point, DragOutcome]("judgeDrag")
)

// DragPlan gives those ends of a drag that are elements of this document.
type DragPlan struct {
	Source      *int `json:"source,omitempty"`
	Destination *int `json:"destination,omitempty"`
	// Place is "before", "after" or empty.
	Place string `json:"place"`
	// From is where the source is pressed.
	From Point `json:"from"`
}

// DragVerdict is what became of a drag's source.
type DragVerdict string

// The verdicts on a drag.
const (
	// DragArrived means that the source, or a copy of it, is where it was to go.
	DragArrived DragVerdict = "arrived"
	// DragMisplaced means that the source is in another position of a list than the one asked for.
	DragMisplaced DragVerdict = "misplaced"
	// DragRefused means that the source stayed, and that the page has clearly not taken it.
	DragRefused DragVerdict = "refused"
	// DragIgnored means that the source stayed, and that the page's content is as it was.
	DragIgnored DragVerdict = "ignored"
	// DragStayed means that the source stayed, while something else changed.
	DragStayed DragVerdict = "stayed"
	// DragElsewhere means that the source moved, but is not seen at the destination.
	DragElsewhere DragVerdict = "elsewhere"
	// DragGone means that the page no longer shows the source.
	DragGone DragVerdict = "gone"
	// DragOnPicture means that the source is a canvas or a frame, in which nothing can be read.
	DragOnPicture DragVerdict = "picture"
)

// DragOutcome is the reply of JudgeDrag.
type DragOutcome struct {
	Verdict DragVerdict `json:"verdict"`
	// Before and After are the texts of the items on either side of the source, if it has such neighbours.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
}
