package store

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"qz/internal/table"
)

const filledRows, filledSteps = 300, 40

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func cellOf(name string, row int) string { return fmt.Sprintf("%s %200d", name, row) }

// filled returns the path of a closed store with the tables a and b, the journal of s1, and 7 tab ids given.
func filled(t testing.TB, rows int) string {
	path := filepath.Join(t.TempDir(), "qz.db")
	s := must(Open(path))
	for _, name := range []string{"a", "b"} {
		var batch Batch
		for row := range rows {
			batch.Rows = append(batch.Rows, table.Row{{Column: "cell", Value: table.Text(cellOf(name, row))}})
		}
		must(s.Tables("").Put(t.Context(), name, batch))
	}
	for step := 1; step <= filledSteps; step++ {
		entry := Entry{Step: step, Kind: KindCall, Text: strings.Repeat("x", 400)}
		s.Record(Session{ID: "s1", Steps: step, Begun: step}, &entry)
	}
	for range 7 {
		must(s.Next("tab"))
	}
	must(0, s.Close())
	return path
}

func rowsOf(s *Store, name string) (cells []string, err error) {
	err = s.Tables("").Select(name, Query{}, func(rows Selection) error {
		return rows.Each(func(row table.Row) error {
			cells = append(cells, row.Get("cell").String())
			return nil
		})
	})
	return cells, err
}

func wantDamage(t *testing.T, err error) {
	t.Helper()
	if _, isDamage := errors.AsType[*Damage](err); !isDamage {
		t.Errorf("the error is %v, which names no damage", err)
	}
}

var damages = map[string]func(data []byte) []byte{
	"empty":     func([]byte) []byte { return nil },
	"a stub":    func(data []byte) []byte { return data[:100] },
	"truncated": func(data []byte) []byte { return data[:64<<10] },
	"zeroed":    func(data []byte) []byte { return make([]byte, len(data)) },
	"garbage":   func(data []byte) []byte { return bytes.Repeat([]byte("junk"), len(data)/4) },
	"all pages but the headers": func(data []byte) []byte {
		clear(data[2*os.Getpagesize():])
		return data
	},
}

func TestADamagedFileIsNamedAndKept(t *testing.T) {
	for name, damage := range damages {
		for _, when := range []string{"while closed", "while open"} {
			t.Run(name+" "+when, func(t *testing.T) {
				path := filled(t, filledRows)
				damaged := damage(must(os.ReadFile(path)))
				if when == "while closed" {
					must(0, os.WriteFile(path, damaged, 0o600))
				}
				reopen(t, path, func(s *Store) {
					if when == "while open" {
						if err := os.WriteFile(path, damaged, 0o600); err != nil {
							t.Skip("this system keeps an open store from being overwritten:", err)
						}
					}
					_, err := rowsOf(s, "a")
					wantDamage(t, err)
					wantDamage(t, s.KeepTask("k1", struct{}{}))
					if next := mustNext(t, s, "tab"); next != 8 {
						t.Errorf("after tab 7 comes %d", next)
					}
					s.Record(Session{ID: "s2", Steps: 1}, &Entry{Step: 1, Kind: KindFinding, Text: "meanwhile"})
				})
				if !bytes.Equal(must(os.ReadFile(path)), damaged) {
					t.Fatal("the file was changed")
				}
				reopen(t, path, func(s *Store) {
					checked := must(s.Check(t.Context()))
					if checked.Whole || !bytes.Equal(must(os.ReadFile(checked.KeptAs)), damaged) {
						t.Errorf("the damaged file is not kept: %+v", checked)
					}
				})
				reopen(t, path, func(s *Store) {
					entries := must(s.Journal("s2", Span{}))
					if next := mustNext(t, s, "tab"); next != 9 || len(entries) != 1 || entries[0].Text != "meanwhile" {
						t.Errorf("after the salvage come tab %d and the journal %+v", next, entries)
					}
				})
			})
		}
	}
}

// salvaged checks a copy of a store. It fails the test if a loss is not named, or a row is in the wrong table.
func salvaged(t *testing.T, data []byte) (rows int) {
	path := filepath.Join(t.TempDir(), "qz.db")
	must(0, os.WriteFile(path, data, 0o600))
	reopen(t, path, func(s *Store) {
		checked := must(s.Check(t.Context()))
		named := 0
		for _, each := range checked.Tables {
			cells := must(rowsOf(s, each.Name))
			for _, cell := range cells {
				if !strings.HasPrefix(cell, each.Name) {
					t.Fatalf("table %s has the row %q", each.Name, cell)
				}
			}
			rows, named = rows+len(cells), named+len(cells)+each.Lost
		}
		if named+filledRows*len(checked.LostTables) != 2*filledRows && !checked.MayLackMore {
			t.Errorf("%d rows are left, and the check says %+v", rows, checked)
		}
		if entries := must(s.Journal("s1", Span{})); len(entries) < filledSteps && !checked.MayLackMore {
			t.Errorf("%d steps or gaps are left, and the check says %+v", len(entries), checked)
		}
		if again := must(s.Check(t.Context())); !again.Whole || mustNext(t, s, "tab") <= 7 {
			t.Errorf("an id is given again, or the new store is damaged: %+v", again)
		}
		rows += checked.LooseRows
	})
	return rows
}

func TestALostPageCostsOnlyItsOwnRows(t *testing.T) {
	path, size := filled(t, filledRows), os.Getpagesize()
	whole := must(os.ReadFile(path))
	for page := range int(must(glance(path)).pages) {
		t.Run(fmt.Sprint(page), func(t *testing.T) {
			t.Parallel()
			data := bytes.Clone(whole)
			clear(data[page*size:][:size])
			if rows := salvaged(t, data); rows < 2*filledRows-size/200 {
				t.Errorf("only %d rows are left", rows)
			}
		})
	}
}

func TestATruncatedFileGivesUpTheRowsThatItHas(t *testing.T) {
	data := must(os.ReadFile(filled(t, filledRows)))[:64<<10]
	if rows := salvaged(t, data); rows < 150 {
		t.Errorf("only %d rows are left", rows)
	}
}

// FuzzSalvage garbles the places on a page that say where everything is.
func FuzzSalvage(f *testing.F) {
	path, size := filled(f, filledRows), os.Getpagesize()
	whole, pages := must(os.ReadFile(path)), int(must(glance(path)).pages)
	for _, seed := range []uint64{0, 1, 2, 3, 31, 97, 117, 177, 362} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		data, random := bytes.Clone(whole), rand.New(rand.NewPCG(seed, 0))
		for range 1 + random.IntN(20) {
			data[random.IntN(pages)*size+random.IntN(64)] = byte(random.Uint32())
		}
		salvaged(t, data)
	})
}

func BenchmarkOpen(b *testing.B) {
	path := filled(b, 100_000)
	for b.Loop() {
		must(0, must(Open(path)).Close())
	}
	found := must(glance(path))
	b.ReportMetric(float64(found.pages*found.pageSize)/1e6, "MB")
}
