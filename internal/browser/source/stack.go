// Package source turns places in the code that a server sent into places in the files that a developer edits.
package source

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"qz/internal/words"
)

// stackLine matches "at name (url:line:column)" and "at url:line:column".
var stackLine = regexp.MustCompile(`^\s+at (?:async )?(?:(.+?) \((.+):(\d+):(\d+)\)|(.+):(\d+):(\d+))$`)

// anyFrame also matches a frame that has no file. The driver joins a console call's arguments with a space, so the next
// argument may follow in the same line.
var anyFrame = regexp.MustCompile(`\n    at (.*(:\d+:\d+|<anonymous>)\)|.*?:\d+:\d+|.*)`)

// Frame is a place in a script or style sheet as it was served. Lines and columns count from 1.
type Frame struct {
	Function, URL string
	Line, Column  int
}

// ParseStack returns the frames of an error's `stack`, innermost first. It leaves out those that have no file.
func ParseStack(stack string) []Frame {
	var frames []Frame
	for line := range strings.Lines(stack) {
		parts := stackLine.FindStringSubmatch(strings.TrimRight(line, "\r\n"))
		if parts == nil {
			continue
		}
		frame := Frame{Function: parts[1], URL: parts[2] + parts[5]}
		frame.Line, _ = strconv.Atoi(parts[3] + parts[6])
		frame.Column, _ = strconv.Atoi(parts[4] + parts[7])
		if !strings.HasSuffix(frame.URL, "<anonymous>") {
			frames = append(frames, frame)
		}
	}
	return frames
}

// WithoutFrames returns a text without the frames of the stacks in it.
func WithoutFrames(text string) string { return anyFrame.ReplaceAllString(text, "") }

// Place is a place in a source file, or in the served file if no source map leads further.
type Place struct {
	Function string `json:"function,omitempty"`
	File     string `json:"file"`
	Line     int    `json:"line"`
	Column   int    `json:"column,omitempty"`
	// IsLibrary is true for code that the app depends on, as opposed to its own.
	IsLibrary bool `json:"library,omitempty"`
	// Unmapped says why no source map was applied. It is empty if one was, or if the code is a part of its page.
	Unmapped string `json:"unmapped,omitempty"`
	// Code is the text of the line, if the source map holds it.
	Code string `json:"code,omitempty"`
}

// String gives the file and line. An unmapped place also has its column, since it may be in one long line.
func (p Place) String() string {
	if p.Unmapped != "" {
		return fmt.Sprintf("%s:%d:%d (%s)", p.File, p.Line, p.Column, p.Unmapped)
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// WithFunction is String with the name of the function, if it has one.
func (p Place) WithFunction() string {
	if p.Function == "" {
		return p.String()
	}
	return words.Clip(p.Function, 60) + " in " + p.String()
}
