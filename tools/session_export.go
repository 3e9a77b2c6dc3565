package tools

import (
	"bytes"
	"cmp"
	"fmt"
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

var reportFormats = map[string]string{".html": "html", ".json": "json", ".xml": "junit"}

func exportSession(call *catalog.Call, args sessionArgs) (result exportedSession, err error) {
	named := reportFormats[strings.ToLower(filepath.Ext(args.File))]
	format := cmp.Or(args.Format, named, "html")
	if named != "" && named != format {
		return result, invalid("file %s does not fit format %s.", words.Quote(args.File), format)
	}
	record, err := report.Load(call.Session.Store(), call.Session.ID, call.Catalog())
	if err != nil {
		return result, err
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
	if args.File == "" {
		result.File, err = call.Folders.Save(record.FileName(format), &content)
	} else {
		result.File, err = call.Folders.SaveAs(args.File, &content)
	}
	return result, err
}

func (e exportedSession) Text() catalog.Text {
	steps, checks := words.Count(e.Steps, "step"), words.Count(e.Checks, "check")
	saved := fmt.Sprintf("Saved %s and %s (%d failed) in %s", steps, checks, e.Failed, e.File)
	return catalog.Text{Lead: saved, Tail: e.Gap.String()}
}
