package page

import (
	"context"
	"encoding/json"
	"strings"

	"qz/internal/browser/durable"
	"qz/internal/browser/engine"
)

// The commands that record the person's input.
var (
	// RecordInput has a document send a Report for each of the person's steps, and returns what it shows.
	RecordInput = survey[RecordRequest, RecordReply]("recordInput")
	// StopRecording sends what is left, and undoes RecordInput.
	StopRecording = signal("stopRecording")
)

// RecordRequest is the request of RecordInput.
type RecordRequest struct {
	// Prefix comes from ReportPrefix.
	Prefix string `json:"prefix"`
	// Since is when the recording began, in milliseconds from 1970. Earlier presses were not missed.
	Since float64 `json:"since"`
	// Values are the texts to look for, for a Cue.
	Values []string `json:"values"`
}

// RecordReply is the reply of RecordInput.
type RecordReply struct {
	Cues []Cue `json:"cues"`
	// Loaded is true once the document and its frames have loaded.
	Loaded bool `json:"loaded"`
}

// CueKind says why a text could show that a chore has worked.
type CueKind string

// The kinds of Cue.
const (
	// ValueCue is a text that the person has entered.
	ValueCue  CueKind = "value"
	NoticeCue CueKind = "notice"
	// AnswerCue is a short text that the page wrote just after the latest step.
	AnswerCue  CueKind = "answer"
	HeadingCue CueKind = "heading"
)

// Cue is a text that a page shows.
type Cue struct {
	Kind CueKind `json:"kind"`
	Text string  `json:"text"`
}

// Loss is something that the person did, and that a recording does not hold.
type Loss string

// The kinds of Loss.
const (
	LostInput      Loss = "missed"
	LostKeys       Loss = "keys"
	LostTerminal   Loss = "terminal"
	LostPlace      Loss = "place"
	LostDrag       Loss = "drag"
	LostScrolling  Loss = "scrolling"
	LostFormatting Loss = "formatting"
	LostLongText   Loss = "longText"
	LostUnchoosing Loss = "unchoosing"
	LostPassword   Loss = "filledPassword"
)

// Report is one message of a document that is being recorded. It has an Input, a Loss or Travels.
type Report struct {
	Document int    `json:"document"`
	Input    *Input `json:"input,omitempty"`
	// Before is what the document showed before a new Input.
	Before []Cue `json:"before,omitempty"`
	Loss   Loss  `json:"loss,omitempty"`
	// Travels is true if a script of the page is going back or forward.
	Travels bool `json:"travels,omitempty"`
}

// Input is one step of the person's. It replaces any earlier one of its document that has the same Number.
type Input struct {
	Number int `json:"number"`
	// Action is one of locate's, or empty if the step turned out to be none.
	Action      string   `json:"action"`
	Target      *Pinned  `json:"target,omitempty"`
	Value       string   `json:"value,omitempty"`
	Password    bool     `json:"password,omitempty"`
	Modifiers   []string `json:"modifiers,omitempty"`
	Destination *Pinned  `json:"destination,omitempty"`
	Place       string   `json:"place,omitempty"`
	// Pick is set for a select in a list that the page draws.
	Pick *Pick `json:"pick,omitempty"`
	// Files are names, without a folder.
	Files []string `json:"files,omitempty"`
	// Replaces is true if the step sets a field's whole value, so that an earlier such step is not needed.
	Replaces bool `json:"replaces,omitempty"`
	// Tentative is true for a click or a key that counts only if something comes of it.
	Tentative bool `json:"tentative,omitempty"`
}

// Pick is how an option was chosen, which an exported test repeats click by click.
type Pick struct {
	Option Description `json:"option"`
	// Search is the field that filtered the options, if the person typed into one.
	Search    *Description `json:"search,omitempty"`
	StaysOpen bool         `json:"staysOpen,omitempty"`
}

// Pinned is an element as it was before a step, with a query that finds only that one in its document.
type Pinned struct {
	Element Description   `json:"element"`
	Query   durable.Query `json:"query"`
	// IsRevealed is true if the element shows only while the pointer is over its row.
	IsRevealed bool `json:"isRevealed,omitempty"`
	// Places are given if its name has a digit, so that a date or a count can be left out once the page has gone.
	Places []Place `json:"places,omitempty"`
}

// Place is a durable query's row and region. Rivals are the names and texts of the other elements there that have the
// same role.
type Place struct {
	Query  durable.Query `json:"query"`
	Rivals []string      `json:"rivals"`
}

// ReportPrefix begins the console messages of a recording. Only isolated worlds ever get the key.
func ReportPrefix(key string) string { return channel + ":records " + key + " " }

// ReadReport recognises the console messages of inspector/record/steps.js, and returns the key that it was sent with.
func ReadReport(message string) (report Report, key string, isOne bool) {
	text, isOne := strings.CutPrefix(message, channel+":records ")
	if !isOne {
		return report, "", false
	}
	key, encoded, _ := strings.Cut(text, " ")
	if json.Unmarshal([]byte(encoded), &report) != nil {
		report = Report{Loss: LostInput}
	}
	return report, key, true
}

// ExpectFiles has the document record the files that are chosen for a field, which need not be in the document.
func (i *Inspector) ExpectFiles(ctx context.Context, backendNode int) error {
	field, err := i.resolveNode(ctx, engine.Params{"backendNodeId": backendNode, "executionContextId": i.context})
	if err != nil {
		return err
	}
	defer i.releaseObject(ctx, field)
	_, err = i.invoke(ctx, 0, "expectFiles", engine.Params{"objectId": field})
	return err
}

// ChosenPath returns the path of one of the files of a recorded Input.
func (i *Inspector) ChosenPath(ctx context.Context, input, index int) (string, error) {
	file, err := i.invoke(ctx, 0, "chosenFile", engine.Params{"value": input}, engine.Params{"value": index})
	if err != nil {
		return "", err
	}
	defer i.releaseObject(ctx, file.ObjectID)
	var reply struct{ Path string }
	err = i.Send(ctx, "DOM.getFileInfo", engine.Params{"objectId": file.ObjectID}, &reply)
	return reply.Path, err
}
