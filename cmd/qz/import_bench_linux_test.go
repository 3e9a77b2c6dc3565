package main

import (
	"archive/zip"
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

const importMemoryCap = 300_000_000

// fileContent writes a file. Its errors show when the file is flushed.
type fileContent func(io.Writer)

// repeated gives a start, a part for each number from 1 to count, and an end. The part's # stands for the number.
func repeated(start, part string, count int, end string) fileContent {
	return func(w io.Writer) {
		fmt.Fprint(w, start)
		for number := 1; number <= count; number++ {
			fmt.Fprint(w, strings.ReplaceAll(part, "#", fmt.Sprintf("%07d", number)))
		}
		fmt.Fprint(w, end)
	}
}

// workbookWith gives a workbook with a header of three cells, `count` such rows, and as many shared texts.
func workbookWith(b *testing.B, row string, count int, text string) fileContent {
	whole := func(content string) fileContent { return repeated(content, "", 0, "") }
	const header = `<row><c t="str"><v>a</v></c><c t="str"><v>b</v></c><c t="str"><v>c</v></c></row>`
	return func(w io.Writer) {
		archive := zip.NewWriter(w)
		for name, content := range map[string]fileContent{
			"xl/workbook.xml":            whole(`<workbook><sheets><sheet name="S" r:id="a"/></sheets></workbook>`),
			"xl/_rels/workbook.xml.rels": whole(`<Relationships><Relationship Id="a" Target="s.xml"/></Relationships>`),
			"xl/styles.xml": whole(
				`<styleSheet><cellXfs><xf/><xf fillId="2"/><xf numFmtId="14"/></cellXfs></styleSheet>`),
			"xl/sharedStrings.xml": repeated("<sst><si/>", "<si><t>"+text+"</t></si>", count, "</sst>"),
			"xl/s.xml":             repeated("<worksheet><sheetData>"+header, row, count, "</sheetData></worksheet>"),
		} {
			part, err := archive.Create(name)
			if err != nil {
				b.Fatal(err)
			}
			content(part)
		}
		if err := archive.Close(); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkImports imports the hardest files into a daemon that the kernel ends if it asks for more memory than the
// cap. It also fails if the daemon's resident memory, which includes mapped files, exceeds the cap.
func BenchmarkImports(b *testing.B) {
	const million, added, refused = 1_000_000, "1000000 rows added", "over 1000000 rows"
	large := repeated("id,name,amount,note\n", "INV-#,Customer #,12.50,A sentence with an accent: é.\n", million, "")
	var wideHeader strings.Builder
	repeated("id", ",c#", 499, "\n")(&wideHeader)
	for _, each := range []struct {
		file    string
		content fileContent
		// again imports the file a second time with this key, and measures that.
		again, want string
	}{
		{"million.csv", large, "", added},
		{"keyed.csv", large, "id", "1000000 rows updated"},
		{"wide.csv", repeated(wideHeader.String(), "#"+strings.Repeat(",", 499)+"\n", 130_000, ""), "", "130000 rows added"},
		{"long-rows.csv", repeated("a\n", strings.Repeat("\x80", 80_000)+"\n", 830, ""), "", "830 rows added"},
		{"million.json", repeated("[", `{"id":"INV-#","name":"Customer #","amount":12.50},`, million-1, `{"id":0}]`),
			"", added},
		{"pandas.json", func(w io.Writer) {
			repeated(`{"id":{"0":0`, `,"#":"INV-#"`, million-1, "},")(w)
			repeated(`"name":{"0":0`, `,"#":"Customer with a name #"`, million-1, "}}")(w)
		}, "", added},
		{"colour.xlsx", workbookWith(b, `<row><c><v>1</v></c><c r="XFD#" s="1"/></row>`, 2000, ""), "", "2000 rows added"},
		{"million.xlsx", workbookWith(b,
			`<row><c t="s"><v>#</v></c><c><v>12.5</v></c><c s="2"><v>46000</v></c></row>`,
			million, "A sentence of an ordinary length, which customer # has written."), "", added},
		{"four-million.csv", repeated("id,name\n", "#,Smith\n", 4*million, ""), "", refused},
		{"four-million.jsonl", repeated("", `{"a":"#"}`+"\n", 4*million, ""), "", refused},
		{"too-many.xlsx", workbookWith(b, `<row><c><v>1</v></c></row>`, 1_048_575, ""), "", refused},
		{"one-line.csv", repeated("", strings.Repeat(",", 60), million, ""), "", "over 256 KiB"},
	} {
		b.Run(each.file, func(b *testing.B) {
			c := newComputer(b)
			file, err := os.Create(filepath.Join(c.work, each.file))
			if err != nil {
				b.Fatal(err)
			}
			buffered := bufio.NewWriter(file)
			each.content(buffered)
			if err := errors.Join(buffered.Flush(), file.Close()); err != nil {
				b.Fatal(err)
			}
			for b.Loop() {
				args := []string{"data", "import", "rows", each.file}
				if each.again != "" {
					c.want(0, args)
					args = append(args, "--key", each.again)
				}
				c.importUnderCap(b, args, each.want)
				c.run("data", "drop", "rows")
			}
		})
	}
}

func (c *computer) importUnderCap(b *testing.B, args []string, want string) {
	// In a new daemon, the peak of memory comes from this import alone.
	c.run("stop")
	c.want(0, []string{"data", "list"})
	daemon := c.status().PID
	limit := unix.Rlimit{Cur: importMemoryCap, Max: importMemoryCap}
	if err := unix.Prlimit(daemon, unix.RLIMIT_DATA, &limit, nil); err != nil {
		b.Fatal(err)
	}
	began := time.Now()
	got := c.run(args...)
	b.ReportMetric(time.Since(began).Seconds(), "s")
	if !strings.Contains(got.stdout+got.stderr, want) {
		b.Fatalf("got %+v, want %q", got, want)
	}
	b.ReportMetric(processorSeconds(b, daemon), "s-cpu")
	peak := peakMegabytes(b, daemon)
	if b.ReportMetric(peak, "MB"); peak > importMemoryCap/1e6 {
		b.Errorf("the daemon took %.0f MB", peak)
	}
}

// processorSeconds returns the processor time of a process so far, which other work on the machine changes little.
func processorSeconds(b *testing.B, id int) float64 {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", id))
	if err != nil {
		b.Fatal(err)
	}
	// These are the times in user and in kernel mode, in hundredths of a second.
	fields := strings.Fields(string(stat))
	user, _ := strconv.ParseFloat(fields[13], 64)
	kernel, _ := strconv.ParseFloat(fields[14], 64)
	return (user + kernel) / 100
}
