package tools

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"qz/catalog"
	"qz/internal/report"
	"qz/internal/store"
	"qz/internal/words"
)

type exportedSession struct {
	File   string `json:"file"`
	Steps  int    `json:"steps"`
	Checks int    `json:"checks"`
	Failed int    `json:"failedChecks"`
	// Gap is what the journal lacks, or nil.
	Gap *store.Gap `json:"gap,omitempty"`
	// Overview is what the report's head says.
	Overview *report.Overview `json:"overview,omitempty"`
}

// exportFormats holds the format that each ending of a file's name stands for.
var exportFormats = map[string]string{
	".html": "html", ".json": "json", ".xml": "junit", ".ts": "playwright", ".webm": "video", ".gif": "video",
}

func exportSession(ctx context.Context, call *catalog.Call, args sessionArgs) (catalog.Outcome, error) {
	extension := strings.ToLower(filepath.Ext(args.File))
	named := exportFormats[extension]
	format := cmp.Or(args.Format, named, "html")
	isOtherVideo := args.Format == "" && isOneOf(extension, ".mp4 .mov .avi .mkv")
	switch {
	case named != "" && named != format:
		return nil, invalid("file %s does not fit format %s.", words.Quote(args.File), format)
	case isOtherVideo || (format == "video" && args.File != "" && named == ""):
		return nil, invalid("a video's file ends with .webm, or .gif for a slide show, unlike %s.", words.Quote(args.File))
	case format == "playwright" && args.File != "" && named == "":
		return nil, invalid("a Playwright test's file ends with .spec.ts, unlike %s.", words.Quote(args.File))
	case format == "playwright":
		return exportTest(call, args.File)
	case format == "video":
		return exportVideo(ctx, call, args.File)
	}
	return exportReport(call, args.File, format)
}

// saveExport saves into the file that the caller named or, if it named none, under a name in the output folder.
func saveExport(call *catalog.Call, file, name string, content io.Reader) (string, error) {
	if file == "" {
		return call.Folders.Save(name, content)
	}
	return call.Folders.SaveAs(file, content)
}

func exportReport(call *catalog.Call, file, format string) (result exportedSession, err error) {
	record, err := report.Load(call.Session.Store(), call.Session.ID, call.Catalog())
	if err != nil {
		return result, err
	}
	if format == "html" {
		record.Video = videoForReport(call.Session)
	}
	var content bytes.Buffer
	if err := record.Write(&content, format); err != nil {
		return result, err
	}
	result = exportedSession{Steps: len(record.Steps), Checks: record.Session.Checks, Failed: record.Session.FailedChecks}
	result.Overview = new(record.Overview())
	if result.Gap = record.Gap; record.Gap != nil {
		result.Steps = len(slices.DeleteFunc(record.Steps, (*report.Step).IsGap))
	}
	result.File, err = saveExport(call, file, record.FileName(format), &content)
	return result, err
}

func (e exportedSession) Text() catalog.Text {
	steps, checks := words.Count(e.Steps, "step"), words.Count(e.Checks, "check")
	saved := fmt.Sprintf("Saved %s and %s (%d failed) in %s", steps, checks, e.Failed, e.File)
	return catalog.Text{Lead: saved, Tail: e.Gap.String()}
}
