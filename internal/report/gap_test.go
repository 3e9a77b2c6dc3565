package report_test

import (
	"path/filepath"
	"strings"
	"testing"

	"qz/internal/report"
	"qz/internal/store"
	"qz/tools"
)

func TestEveryFormatShowsALostCheck(t *testing.T) {
	records, err := store.Open(filepath.Join(t.TempDir(), "qz.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer records.Close()
	about := store.Session{ID: "s1", Steps: 2, Checks: 2, FailedChecks: 1}
	records.Record(about, &store.Entry{Step: 1, Kind: store.KindCheck, Text: "it passed"})
	const lacks = "The journal lacks 1 step (2), including 1 failed check."
	for format, parts := range map[string][]string{
		"junit": {`tests="2" failures="0" errors="1"`, lacks},
		"html":  {lacks, `class="step failed" id="step-2"`, "This step is missing"},
		"json":  {`"gap": {`, `"kind": "missing"`},
	} {
		record, err := report.Load(records, "s1", tools.Catalog())
		if err != nil {
			t.Fatal(err)
		}
		var written strings.Builder
		if err := record.Write(&written, format); err != nil {
			t.Fatal(err)
		}
		for _, part := range parts {
			if !strings.Contains(written.String(), part) {
				t.Errorf("%s lacks %q", format, part)
			}
		}
	}
}
