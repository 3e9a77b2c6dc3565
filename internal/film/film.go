// Package film keeps the frames of a session's video, and writes them as WebM or as a GIF.
package film

import (
	"bytes"
	"slices"
	"time"
)

const (
	// Largest is the most bytes of frames that a film keeps. Past that, it drops its oldest frames.
	Largest = 20 << 20
	// A replay's steps are too quick to follow, and an agent thinks for long between them. So the picture after a step
	// stays for at least shortestStep, and none for more than longestPause.
	shortestStep = 700 * time.Millisecond
	longestPause = 1500 * time.Millisecond
)

// Frame is a picture of a tab, as a lossy WebP.
type Frame struct {
	Picture []byte
	Taken   time.Time
	// Step is the latest step that had begun. EndsStep is true if the picture shows what a step left behind.
	Step     int
	EndsStep bool
}

// Film is a sequence of frames. Its zero value is empty.
type Film struct {
	Frames []Frame
	// IsCut is true if the first frames were dropped, to keep within Largest.
	IsCut bool
}

// Add adds a frame, unless it looks like the one before.
func (f *Film) Add(frame Frame) {
	if last := len(f.Frames) - 1; last >= 0 && bytes.Equal(f.Frames[last].Picture, frame.Picture) {
		f.Frames[last].EndsStep = f.Frames[last].EndsStep || frame.EndsStep
		return
	}
	f.Frames = append(f.Frames, frame)
	// The end is kept, because that is where a run fails.
	size := 0
	for at, each := range slices.Backward(f.Frames) {
		if size += len(each.Picture); size > Largest {
			f.Frames, f.IsCut = slices.Delete(f.Frames, 0, at+1), true
			return
		}
	}
}

// Stills returns the pictures that end a step.
func (f Film) Stills() (pictures [][]byte) {
	for _, frame := range f.Frames {
		if frame.EndsStep {
			pictures = append(pictures, frame.Picture)
		}
	}
	return pictures
}

// Length returns how long the film plays.
func (f Film) Length() (length time.Duration) {
	for at := range f.Frames {
		length += f.timeShown(at)
	}
	return length
}

func (f Film) timeShown(at int) time.Duration {
	if at == len(f.Frames)-1 {
		return longestPause
	}
	shortest := time.Millisecond
	if f.Frames[at].EndsStep {
		shortest = shortestStep
	}
	return min(max(f.Frames[at+1].Taken.Sub(f.Frames[at].Taken), shortest), longestPause).Truncate(time.Millisecond)
}
