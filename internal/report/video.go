package report

import (
	"encoding/base64"
	"html/template"
)

const (
	// VideoFile is the name of the video that `qz run --video` saves beside the report.
	VideoFile = "video.webm"
	// largestVideo is the most bytes of a video that the page holds itself.
	largestVideo = 8 << 20
)

// Video is the film of a session.
type Video struct {
	WebM []byte
	// File, if set, is its path from the report.
	File string
	// Notes say what it lacks.
	Notes []string
}

// Data returns the video as a URL, or "" if it is too large for that.
func (v Video) Data() template.URL {
	if len(v.WebM) > largestVideo {
		return ""
	}
	return template.URL("data:video/webm;base64," + base64.StdEncoding.EncodeToString(v.WebM))
}
