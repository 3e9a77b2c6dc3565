package sheet

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"qz/internal/table"
)

func imported(t testing.TB, name, content, sheet string) (rows string, notes []string, err error) {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := Import(t.Context(), path, "", sheet)
	if err != nil {
		return "", nil, err
	}
	defer file.Close()
	var read []table.Row
	err = file.Each(func(row table.Row) error {
		read = append(read, slices.Clone(row))
		return nil
	})
	if err == nil && len(read) != file.Count {
		t.Errorf("%s counts %d rows, and gives %d", name, file.Count, len(read))
	}
	return exported(t, "jsonl", read), file.Notes, err
}

func exported(t testing.TB, format string, rows []table.Row) string {
	var file bytes.Buffer
	_, err := Export(&file, format, Source{Name: "rows", Columns: table.ColumnsOf(rows), Each: eachOf(rows)})
	if err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func eachOf(rows []table.Row) func(visit func(table.Row) error) error {
	return func(visit func(table.Row) error) error {
		for _, row := range rows {
			if err := visit(row); err != nil {
				return err
			}
		}
		return nil
	}
}

func rowsOf(t testing.TB, list string) (rows []table.Row) {
	if err := json.Unmarshal([]byte(list), &rows); err != nil {
		t.Fatal(err)
	}
	return rows
}

func TestFilesAsPeopleSaveThemGiveTheSameRows(t *testing.T) {
	const clean = "id,name,price\n007,Zoë “Z”,\"1,5\"\n8,\"Ng; Li\",-2\n"
	const want = `{"id":"007","name":"Zoë “Z”","price":"1,5"}` + "\n" + `{"id":"8","name":"Ng; Li","price":"-2"}` + "\n"
	const semicolons = "id;name;price\n007;Zoë “Z”;1,5\n8;\"Ng; Li\";-2\n"
	tabs := "id\tname\tprice\r\n007\tZoë “Z”\t1,5\r\n8\tNg; Li\t-2\r\n"
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(tabs)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewEncoder().String(clean)
	legacy, _ := charmap.Windows1252.NewEncoder().String(semicolons)
	for name, content := range map[string]string{
		"clean.csv":        clean,
		"bom.csv":          "\uFEFF" + clean,
		"semicolons.csv":   semicolons,
		"tabs.csv":         tabs,
		"utf16.txt":        little,
		"utf16be.csv":      big,
		"legacy.csv":       legacy,
		"crlf.csv":         strings.ReplaceAll(clean, "\n", "\r\n"),
		"cr.csv":           strings.ReplaceAll(clean, "\n", "\r"),
		"blank rows.csv":   "\n,,\n" + strings.ReplaceAll(clean, "\n", "\n,,\n\n"),
		"blank cols.csv":   "," + strings.TrimSuffix(strings.ReplaceAll(clean, "\n", ",,\n,"), ","),
		"declared.csv":     "sep=;\r\n" + semicolons,
		"title.csv":        "Prices\n" + clean,
		"padded title.csv": "Prices;;\nMade:;2026-01-02;\n;;\n" + semicolons,
		"comma title.csv":  "Prices, March\n" + clean,
		"repeated.csv":     strings.Replace(clean, "8,", "id,name,price\n8,", 1),
		"spaced.csv":       strings.Replace(clean, "id,name,price", " id, name , price", 1),
		"fenced.csv":       "```csv\n" + clean + "```\n",
		"pinned id.csv":    strings.Replace(clean, "007", `="007"`, 1),
		"lines.json":       "\uFEFF" + strings.ReplaceAll(want, "\n", "\r\n\r\n"),
		"wrapped.json":     `{"total": 2, "data": [` + strings.Replace(want, "\n", ",", 1) + "]}",
	} {
		if got, _, err := imported(t, name, content, ""); got != want || err != nil {
			t.Errorf("%s gives %s%v", name, got, err)
		}
	}
}

func TestOddHeadersLoseNoCell(t *testing.T) {
	for content, want := range map[string]string{
		",a,a\n0,x,y\n":          `{"column 1":"0","a":"x","a 2":"y"}`,
		"a,,c\nx,y,z\n":          `{"a":"x","column 2":"y","c":"z"}`,
		"name\nSmith, J\nLee\n":  "line 2 has 2 cells",
		"note\na; b\nc\n":        `{"note":"a; b"}`,
		"size,n\n5\" disk,1\n":   `{"size":"5\" disk","n":"1"}`,
		"a,b,c\nshort\nx,y,z\n":  `{"a":"short","b":"","c":""}`,
		"a,b\n\"two\nlines\",1":  `{"a":"two\nlines","b":"1"}`,
		"a,b\n1,2\n3,4,5\n6,7\n": "line 3 has 3 cells",
		"a,b\n1,2,3\n4,5,6\n":    "line 2 has 3 cells",
	} {
		got, _, err := imported(t, "odd.csv", content, "")
		if err != nil {
			got = err.Error()
		}
		if first, _, _ := strings.Cut(got, "\n"); !strings.Contains(first, want) {
			t.Errorf("%q gives %s, want %s", content, got, want)
		}
	}
}

func TestABrokenFileIsRefusedWithItsCause(t *testing.T) {
	for _, each := range [][3]string{
		{"a.csv", "a,b\n1,\"open\n2,3\n", "line 2 opens a quote"},
		{"a.csv", " \n", "empty"},
		{"a.csv", "a\nZoë\nZo\xeb\n", "partly UTF-8"},
		{"a.csv", "\x89PNG\x00\x00", "not text"},
		{"a.json", "[{\"a\": 1},\n{\"a\": 2,}]", "line 2 is not JSON"},
		{"a.jsonl", "{\"a\": 1}\n{\"a\": 2}\n{\"a\":", "line 3 is not JSON"},
		{"a.json", "[[1, 2]]", "row 1 must be an object"},
		{"a.xlsx", "PK\x03\x04 cut short", "no xlsx workbook"},
		{"a.xls", "\xD0\xCF\x11\xE0", "old .xls"},
		{"a.xls", "<table><tr><td>1</td></tr></table>", "HTML"},
	} {
		if _, _, err := imported(t, each[0], each[1], ""); err == nil || !strings.Contains(err.Error(), each[2]) {
			t.Errorf("%q gives %v, want %s", each[1], err, each[2])
		}
	}
}

const hostile = `[{
	"=head": "=1+1", "plus": "+47 555", "at": " @SUM(A1)", "minus": "-2+3",
	"number": -5, "shown": "-1,204.50", "text": "-7.50",
	"zip": "00123", "long": 1234567890123456789, "card": "4111111111111111", "order": 123456789012,
	"who": "Zoë _x0041_", "yes": true
}]`

func TestCSVHoldsNoFormula(t *testing.T) {
	want := "\uFEFF'=head,plus,at,minus,number,shown,text,zip,long,card,order,who,yes\n" +
		"'=1+1,'+47 555,' @SUM(A1),'-2+3,-5,\"-1,204.50\",-7.50," +
		"00123,1234567890123456789,4111111111111111,123456789012,Zoë _x0041_,true\n"
	if got := exported(t, "csv", rowsOf(t, hostile)); got != want {
		t.Errorf("got %q", got)
	}
}

func TestAWorkbookHoldsNumbersAndTextButNoFormula(t *testing.T) {
	file := exported(t, "xlsx", rowsOf(t, hostile))
	archive, err := zip.NewReader(strings.NewReader(file), int64(len(file)))
	if err != nil {
		t.Fatal(err)
	}
	part, err := archive.Open("xl/worksheets/sheet1.xml")
	if err != nil {
		t.Fatal(err)
	}
	cells, _ := io.ReadAll(part)
	hasFormula := bytes.Contains(cells, []byte("<f"))
	if hasFormula || bytes.Count(cells, []byte("<v>")) != 4 || !bytes.Contains(cells, []byte("<v>-5</v>")) {
		t.Errorf("the sheet is %s", cells)
	}
	want := `{"=head":"=1+1","plus":"+47 555","at":" @SUM(A1)","minus":"-2+3",` +
		`"number":-5,"shown":"-1,204.50","text":-7.5,"zip":"00123",` +
		`"long":"1234567890123456789","card":"4111111111111111","order":123456789012,"who":"Zoë _x0041_","yes":true}` + "\n"
	if got, _, err := imported(t, "back.xlsx", file, ""); got != want {
		t.Errorf("it reads back as %s%v", got, err)
	}
	long := []table.Row{{{Column: "a", Value: table.Text(strings.Repeat("x", 40_000))}}}
	if _, err := Export(io.Discard, "xlsx", Source{Columns: []string{"a"}, Each: eachOf(long)}); err == nil {
		t.Error("a cell too long for Excel was cut in silence")
	}
}

func TestAWorkbookGivesValuesAndNotTheirFormatting(t *testing.T) {
	book := excelize.NewFile()
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	_, err := book.NewSheet("Data")
	check(err)
	check(book.SetSheetRow("Data", "B1", &[]any{"Report"}))
	check(book.SetSheetRow("Data", "B3", &[]any{"day", "zip", "share", "sum", "text"}))
	day := time.Date(2026, 3, 9, 0, 0, 0, 0, time.UTC)
	check(book.SetSheetRow("Data", "B4", &[]any{day, 123, 0.12345, 0.30000000000000004, "42"}))
	for cell, format := range map[string]string{"B4": "d/m/yy", "C4": "00000", "D4": `[Red]0" days"`} {
		style, err := book.NewStyle(&excelize.Style{CustomNumFmt: &format})
		check(err)
		check(book.SetCellStyle("Data", cell, cell, style))
	}
	file, err := book.WriteToBuffer()
	check(err)
	got, notes, err := imported(t, "book.xlsx", file.String(), "")
	if got != `{"day":"2026-03-09","zip":"00123","share":0.12345,"sum":0.3,"text":"42"}`+"\n" || len(notes) != 2 {
		t.Errorf("got %s%q %v", got, notes, err)
	}
	_, _, err = imported(t, "book.xlsx", file.String(), "Other")
	if err == nil || !strings.Contains(err.Error(), `"Data"`) {
		t.Errorf("a wrong sheet gives %v", err)
	}
}

func TestMarkdownKeepsTextAsText(t *testing.T) {
	got := exported(t, "md", rowsOf(t, `[{"a|b": "<img src=x>\n[x](y) *b* _i_ a_b &amp; ?a=1&b=2"}]`))
	want := "| a\\|b |\n| --- |\n| &lt;img src=x&gt;<br>\\[x\\](y) \\*b\\* \\_i\\_ a_b &amp;amp; ?a=1&b=2 |\n"
	if got != want {
		t.Errorf("got %s", got)
	}
}

func TestAnExportImportsAsItWas(t *testing.T) {
	text := rapid.StringOfN(rapid.RuneFrom([]rune("ab1 ,;|\t\n\"'=-+@é😀")), 0, 6, -1)
	for seed := range 300 {
		var rows []table.Row
		for at, cells := range rapid.SliceOfN(rapid.SliceOfN(text, 2, 2), 1, 4).Example(seed) {
			rows = append(rows, table.Row{
				{Column: "x", Value: table.Text(cells[0])},
				{Column: "id", Value: table.Text(strings.Repeat("r", at+1))},
				{Column: "y", Value: table.Text(cells[1])},
			})
		}
		format := []string{"csv", "tsv", "json", "jsonl", "xlsx"}[seed%5]
		got, _, err := imported(t, "rows."+format, exported(t, format, rows), "")
		want := exported(t, "jsonl", rows)
		same := got == want
		if !same && format == "xlsx" {
			// A workbook stores digits as a number, so compare as CSV, where numbers and text look the same.
			gotRows := rowsOf(t, "["+strings.ReplaceAll(strings.TrimSpace(got), "\n", ",")+"]")
			same = exported(t, "csv", gotRows) == exported(t, "csv", rows)
		}
		if !same {
			t.Fatalf("seed %d, %s: got %s%v, want %s", seed, format, got, err, want)
		}
	}
}
