package tools

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"qz/catalog"
	"qz/internal/fault"
	"qz/internal/film"
	"qz/internal/report"
	"qz/internal/session"
	"qz/internal/words"
)

const howToFilm = "For a video, do the steps in a session from action=create video=true, or start qz with --video."

type exportedVideo struct {
	File string `json:"file"`
	// Kind is "video" for a WebM of a session that was filmed, and "slides" for a GIF of still pictures.
	Kind    string   `json:"kind"`
	Frames  int      `json:"frames"`
	Seconds float64  `json:"seconds"`
	Bytes   int      `json:"bytes"`
	Notes   []string `json:"notes,omitempty"`
}

func exportVideo(ctx context.Context, call *catalog.Call, file string) (result exportedVideo, err error) {
	footage, isFilmed := session.FootageOf(call.Session)
	if why := session.WhyNotFilm(call.Session); why != "" && len(footage.Frames) == 0 {
		return result, fault.New(fault.Blocked, "no video can be made: %s.", why).
			Advise("Export the html report, or film a session that starts signed in (--state).")
	}
	var content bytes.Buffer
	extension := strings.ToLower(filepath.Ext(file))
	switch {
	case isFilmed && len(footage.Frames) == 0:
		return result, invalid("nothing has been filmed, as no page has shown yet.")
	case isFilmed && extension != ".gif":
		result = exportedVideo{Kind: "video", Frames: len(footage.Frames), Seconds: footage.Length().Seconds()}
		extension, err = ".webm", footage.WriteWebM(&content)
	case isFilmed:
		result, err = writeSlides(ctx, &content, footage.Stills())
	case extension == ".webm":
		return result, invalid("this session is not filmed, so it has only a slide show, as a .gif.").Advise(howToFilm)
	default:
		extension = ".gif"
		result, err = writeSlides(ctx, &content, picturesOf(ctx, call.Session))
		result.Notes = append(result.Notes, "This session is not filmed, so it has only the pictures that its journal "+
			"kept, and one of the open page. "+howToFilm)
	}
	if err != nil {
		return result, err
	}
	result.Bytes, result.Notes = content.Len(), append(result.Notes, gapsIn(footage)...)
	result.File, err = saveExport(call, file, "video-"+call.Session.ID+extension, &content)
	return result, err
}

func writeSlides(ctx context.Context, content *bytes.Buffer, pictures [][]byte) (exportedVideo, error) {
	result := exportedVideo{Kind: "slides", Frames: min(len(pictures), film.MostSlides)}
	result.Seconds = (time.Duration(result.Frames) * film.SlideTime).Seconds()
	if len(pictures) == 0 {
		return result, invalid("this session has no picture of a step to show.").Advise(howToFilm)
	} else if len(pictures) > result.Frames {
		result.Notes = []string{fmt.Sprintf("It has the last %d of %d pictures.", result.Frames, len(pictures))}
	}
	return result, film.WriteSlides(ctx, content, pictures[len(pictures)-result.Frames:])
}

// picturesOf returns the pictures of a session's steps, and one of its latest tab. It leaves out those that it cannot
// get: the result counts what is there.
func picturesOf(ctx context.Context, owner *session.Session) (pictures [][]byte) {
	entries, _ := owner.Journal(0)
	for _, entry := range entries {
		for _, name := range owner.Store().PicturesOf(owner.ID, entry.Step) {
			if picture, err := owner.Store().Picture(owner.ID, name); err == nil {
				pictures = append(pictures, picture)
			}
		}
	}
	if tab := owner.LatestTab(); tab != nil {
		if picture, err := tab.Peek(ctx); err == nil {
			pictures = append(pictures, picture)
		}
	}
	return slices.CompactFunc(pictures, bytes.Equal)
}

// videoForReport returns nil if nothing was filmed.
func videoForReport(owner *session.Session) *report.Video {
	footage, _ := session.FootageOf(owner)
	var content bytes.Buffer
	if footage.WriteWebM(&content) != nil {
		return nil
	}
	video := &report.Video{WebM: content.Bytes(), Notes: gapsIn(footage)}
	if owner.Options().Run {
		video.File = report.VideoFile
	}
	return video
}

// gapsIn says what a film lacks.
func gapsIn(footage session.Footage) (notes []string) {
	if footage.IsCut {
		const format = "It begins at step %d, as only the last %d MiB are kept."
		notes = append(notes, fmt.Sprintf(format, footage.Frames[0].Step, film.Largest>>20))
	}
	if footage.StoppedAt > 0 {
		notes = append(notes, fmt.Sprintf("Filming stopped before step %d: %s.", footage.StoppedAt, footage.WhyStopped))
	}
	if footage.Missed > 0 {
		const format = "It has no picture of the end of %s: a dialog was open, or the page was loading or busy."
		notes = append(notes, fmt.Sprintf(format, words.Count(footage.Missed, "step")))
	}
	return notes
}

func (v exportedVideo) Text() catalog.Text {
	size := humanize.Bytes(uint64(v.Bytes))
	lead := fmt.Sprintf("Saved a video of %.0f s (%s, %s) in %s", v.Seconds, words.Count(v.Frames, "frame"), size, v.File)
	if v.Kind == "slides" {
		lead = fmt.Sprintf("Saved a slide show of %s (%s) in %s", words.Count(v.Frames, "picture"), size, v.File)
	}
	return catalog.Text{Lead: lead, Tail: strings.Join(v.Notes, "\n")}
}
