package flow_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"qz/internal/flow"
	"qz/internal/store"
	"qz/tools"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata")

// TestCompile compiles each journal in testdata. An archive has the files "params", "journal" and "want".
// The journal is a series of JSON entries. They are numbered from 1, and are calls in tab t1 unless they say otherwise.
func TestCompile(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatalf("there are no journals: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			if err != nil || len(archive.Files) != 3 {
				t.Fatalf("the archive needs three files: %v", err)
			}
			source := flow.Source{Name: "test", Tools: tools.Catalog(), Journal: journalOf(t, archive.Files[1].Data)}
			if err := source.Params.UnmarshalJSON(archive.Files[0].Data); err != nil {
				t.Fatal(err)
			}
			got := compiled(source)
			if *update {
				archive.Files[2].Data = []byte(got)
				if err := os.WriteFile(path, txtar.Format(archive), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if want := string(archive.Files[2].Data); got != want {
				t.Errorf("got:\n%s\nwant:\n%s", got, want)
			}
		})
	}
}

func journalOf(t *testing.T, text []byte) (journal []store.Entry) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	for decoder.More() {
		entry := store.Entry{Step: len(journal) + 1, Kind: store.KindCall, Tab: "t1"}
		if err := decoder.Decode(&entry); err != nil {
			t.Fatal(err)
		}
		journal = append(journal, entry)
	}
	return journal
}

// compiled returns the flow without its opening comment, followed by its warnings, or else the error.
func compiled(source flow.Source) string {
	made, err := flow.Compile(source)
	if err != nil {
		return err.Error() + "\n"
	}
	_, text, _ := strings.Cut(made.Code, "\n")
	for _, warning := range made.Doubts {
		text += "warning: " + warning + "\n"
	}
	return text
}
