package store

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	bolt "go.etcd.io/bbolt"

	"qz/internal/fault"
	"qz/internal/table"
)

func tablesForImport(t *testing.T) Tables {
	s, err := Open(filepath.Join(t.TempDir(), "qz.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s.Tables("")
}

// numberedRows returns rows whose ids repeat after `ids`. 6,000 of them take several transactions.
func numberedRows(count, ids int, column string) []table.Row {
	rows := make([]table.Row, count)
	for at := range rows {
		rows[at] = table.Row{
			{Column: "id", Value: table.Text(fmt.Sprint(at * 7 % ids))},
			{Column: column, Value: table.Text(fmt.Sprintf("%700d", at))},
		}
	}
	return rows
}

func streamOf(rows []table.Row, key string) Stream {
	return Stream{Key: key, Count: len(rows), Each: func(visit func(table.Row) error) error {
		for _, row := range rows {
			if err := visit(row); err != nil {
				return err
			}
		}
		return nil
	}}
}

func contentOf(t *testing.T, ts Tables, name string) string {
	var content strings.Builder
	err := ts.Select(name, Query{}, func(rows Selection) error {
		fmt.Fprintln(&content, rows.Columns, rows.table.Key, rows.table.Rows)
		return rows.Each(func(row table.Row) error {
			encoded, err := row.MarshalJSON()
			content.Write(encoded)
			return err
		})
	})
	if err != nil {
		t.Fatal(err)
	}
	return content.String()
}

func mustPut(t *testing.T, ts Tables, name string, batch Batch) Changed {
	changed, err := ts.Put(t.Context(), name, batch)
	if err != nil {
		t.Fatal(err)
	}
	return changed
}

func TestALargeImportGivesWhatOneWriteWould(t *testing.T) {
	for key, onMatch := range map[string]OnMatch{"": Refuse, "id": Merge} {
		ts := tablesForImport(t)
		stored, incoming := Batch{Rows: numberedRows(6000, 2999, "old")}, numberedRows(6000, 4001, "new")
		mustPut(t, ts, "put", stored)
		mustPut(t, ts, "imported", stored)
		want := mustPut(t, ts, "put", Batch{Rows: incoming, Key: key, OnMatch: onMatch})
		got, err := ts.Import(t.Context(), "imported", streamOf(incoming, key))
		if want.Table = "imported"; err != nil || got != want {
			t.Errorf("key %q: got %+v, %v, want %+v", key, got, err, want)
		}
		later := Batch{Rows: numberedRows(1, 1, "later")}
		mustPut(t, ts, "put", later)
		mustPut(t, ts, "imported", later)
		if contentOf(t, ts, "imported") != contentOf(t, ts, "put") {
			t.Errorf("key %q: the tables differ", key)
		}
	}
}

// cancelledWithDraft is a context that ends once a draft has rows on disk.
type cancelledWithDraft struct {
	context.Context
	tables Tables
}

func (c cancelledWithDraft) Err() error {
	return c.tables.db.View(func(tx *bolt.Tx) error {
		if drafts := tx.Bucket(draftsBucket); drafts != nil && drafts.Stats().KeyN > 100 {
			return context.Canceled
		}
		return nil
	})
}

func TestAFailedImportLeavesTheTableAsItWas(t *testing.T) {
	ts := tablesForImport(t)
	mustPut(t, ts, "kept", Batch{Rows: numberedRows(3, 3, "old")})
	before := contentOf(t, ts, "kept")
	rows := numberedRows(6000, 6000, "new")
	noKey := slices.Concat(rows[:6000], []table.Row{{{Column: "new", Value: table.Text("x")}}})
	for _, name := range []string{"kept", "new"} {
		_, err := ts.Import(t.Context(), name, streamOf(noKey, "id"))
		if err == nil || !strings.Contains(err.Error(), `row 6001 has no value for the key "id". Nothing was written.`) {
			t.Errorf("a row without a key gives %v", err)
		}
		_, err = ts.Import(cancelledWithDraft{t.Context(), ts}, name, streamOf(rows, "id"))
		if !fault.Is(err, fault.Aborted) {
			t.Errorf("cancelling gives %v", err)
		}
	}
	if all, _ := ts.List(); len(all) != 1 || contentOf(t, ts, "kept") != before {
		t.Errorf("the tables are now %+v", all)
	}
	if (cancelledWithDraft{t.Context(), ts}).Err() != nil {
		t.Error("a draft is left")
	}
}

func TestAWriteDuringAnImportWaitsAndIsKept(t *testing.T) {
	ts := tablesForImport(t)
	rows, written := streamOf(numberedRows(6000, 6000, "new"), ""), make(chan error, 1)
	each := rows.Each
	rows.Each = func(visit func(table.Row) error) error {
		if err := each(visit); err != nil {
			return err
		}
		one := Batch{Rows: numberedRows(1, 1, "during")}
		go func() {
			_, err := ts.Put(t.Context(), "busy", one)
			written <- err
		}()
		_, err := ts.Put(t.Context(), "other", one)
		return err
	}
	_, err := ts.Import(t.Context(), "busy", rows)
	if err := errors.Join(err, <-written); err != nil {
		t.Fatal(err)
	}
	if got := contentOf(t, ts, "busy"); !strings.HasPrefix(got, "[id new during] [] 6001\n") {
		t.Errorf("got %.40s", got)
	}
}
