package sheet

import (
	"archive/zip"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"qz/internal/fault"
	"qz/internal/table"
)

// workbookOf returns a workbook with one sheet. Its style 1 is a duration, and its only shared text is rich.
func workbookOf(t *testing.T, rows string, merges ...string) string {
	const book = `<workbook><sheets><sheet name="S" r:id="a"/></sheets><calcPr fullCalcOnLoad="1"/></workbook>`
	sheet := "<worksheet><sheetData>" + rows + "</sheetData><mergeCells>"
	for _, each := range merges {
		sheet += `<mergeCell ref="` + each + `"/>`
	}
	var file strings.Builder
	archive := zip.NewWriter(&file)
	for name, content := range map[string]string{
		"xl/workbook.xml":            book,
		"xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="a" Target="/xl/S.xml"/></Relationships>`,
		"xl/styles.xml":              `<styleSheet><cellXfs><xf/><xf numFmtId="46"/></cellXfs></styleSheet>`,
		"xl/sharedStrings.xml":       `<sst><si><r><t>R&amp;</t></r><r><t>D</t></r><rPh><t>hint</t></rPh></si></sst>`,
		"xl/S.xml":                   sheet + "</mergeCells></worksheet>",
	} {
		part, err := archive.Create(name)
		if err == nil {
			_, err = io.WriteString(part, content)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

// sheetRows turns lines such as "a,b" into a sheet's rows. A cell that starts with < is given as XML.
func sheetRows(lines ...string) (rows string) {
	for _, each := range lines {
		rows += "<row>"
		for text := range strings.SplitSeq(each, ",") {
			if !strings.HasPrefix(text, "<") {
				text = `<c t="inlineStr"><is><t>` + text + "</t></is></c>"
			}
			rows += text
		}
		rows += "</row>"
	}
	return rows
}

func TestAFileIsReadRightOrItsDoubtIsNamed(t *testing.T) {
	for _, each := range []struct{ name, content, rows, said string }{
		{"spaces.csv", "a,b\n  x, y \n", `{"a":"  x","b":" y "}`, ""},
		{"space and quote.csv", "a,b\nx, \"y, z\"\n", `{"a":"x","b":"y, z"}`, ""},
		{"padded.csv", "a, b\nx, y\n", `{"a":"x","b":"y"}`, "spaces at the start of a cell were left out"},
		{"quote.tsv", "a\tb\n\"Big\" box\t1\n", `{"a":"\"Big\" box","b":"1"}`, ""},
		{"quotes.tsv", "a\tb\n5\" disk\t1\n\"Big\" box\t2", `{"a":"5\" disk","b":"1"} {"a":"\"Big\" box","b":"2"}`, ""},
		{"mixed.tsv", "a\tb\n\"Big\" box\t\"x\"\n", `{"a":"\"Big\" box","b":"x"}`, "quotes around a whole cell were removed"},
		{"quote.csv", "a,b\n5\" disk,1\n\"Big\" box,2\n", "", "line 3 opens a quote"},
		{"unclear end.tsv", "a\tb\n\"open\t1\n5\"\t2\n6\" x\t3\n", "", "line 2 has a cell of several lines"},
		{"names.csv", "name\nSmith, J\nLee, K\n", "", "could be a title or the header of a single column"},
		{"amounts.csv", "amount\n1,204\n3,500\n", "", "could be a title or the header of a single column"},
		{"names.tsv", "name\nSmith, J\nLee, K\n", `{"name":"Smith, J"} {"name":"Lee, K"}`, "Only tabs"},
		{"title.csv", "People\nname,city\nAda,Oslo\n", `{"name":"Ada","city":"Oslo"}`, "header of a single column"},
		{"commas.tsv", "a,b\nx,y\n", `{"a":"x","b":"y"}`, ""},

		{"pandas.json", `{"a":{"0":"x","1":"y"},"b":{"0":1.50,"1":null}}`, `{"a":"x","b":1.50} {"a":"y","b":null}`, "pandas"},
		{"index.json", `{"a": {"7": "x", "2": "y"}}`, `{"index":"7","a":"x"} {"index":"2","a":"y"}`, `column "index"`},
		{"by row.json", `{"0":{"a":1},"1":{"a":2}}`, `{"0":{"a":1},"1":{"a":2}}`, `orient="records"`},
		{"split.json", `{"columns":["a"],"data":[[1]]}`, `{"columns":["a"],"data":[[1]]}`, `orient="records"`},
		{"one.json", `{"a":1,"b":{"c":2}}`, `{"a":1,"b":{"c":2}}`, ""},
		{"two lists.json", "[{\"a\":1}]\n[{\"a\":2}]", "", "more follows the list"},
		{"cut.json", "[{\"a\":1},\n{\"a\":2}", "", "line 2 is not JSON"},

		{"formulas.xlsx", workbookOf(t, sheetRows("a,b,c",
			`<c><f>1+1</f><v>2</v></c>,<c><f>A2</f><v/></c>,<c t="str"><f>""</f><v/></c>`)),
			`{"a":2,"b":"","c":""}`, "1 formula with no stored value, first in B2"},
		{"zeros.xlsx", workbookOf(t, sheetRows("a", "<c><f>1+1</f><v>0</v></c>")), `{"a":0}`, "never have been calculated"},
		{"merged.xlsx", workbookOf(t, sheetRows("a,b,c", "x,1,2", ",3,", "y,,4"), "A2:A3", "B3:C3"),
			`{"a":"x","b":"1","c":"2"} {"a":"x","b":"3","c":"3"} {"a":"y","b":"","c":"4"}`, "merged cell's value"},
		{"merged title.xlsx", workbookOf(t, sheetRows("Sales,", "a,b", "x,y"), "A1:B1"), `{"a":"x","b":"y"}`, "is row 2"},
		{"merged header.xlsx", workbookOf(t, sheetRows("2025,,who", "Q1,Q2,", "1,2,x"), "A1:B1", "C1:C2"),
			`{"2025 / Q1":"1","2025 / Q2":"2","who":"x"}`, "rows 1 to 2"},
		{"merged header 2.xlsx", workbookOf(t, sheetRows("who,Sales,", ",Q1,Q2", "x,1,2"), "A1:A2", "B1:C1"),
			`{"who":"x","Sales / Q1":"1","Sales / Q2":"2"}`, "rows 1 to 2"},
		{"last column.xlsx", workbookOf(t, sheetRows("a,b",
			`<c t="s"><v>0</v></c>,<c s="1"><v>1.5</v></c>,<c r="XFD2" s="1"/>`)),
			`{"a":"R&D","b":"36:00:00"}`, ""},
		{"no text.xlsx", workbookOf(t, sheetRows("a", `<c t="s"><v>1</v></c>`)), "", "cell A2"},
		{"broken.xlsx", workbookOf(t, sheetRows("a", "x")+"<row>"), "", "no xlsx workbook that can be read"},
	} {
		rows, notes, err := imported(t, each.name, each.content, "")
		said := strings.Join(notes, " ")
		if err != nil {
			said = err.Error()
		}
		rows = strings.ReplaceAll(strings.TrimSpace(rows), "\n", " ")
		if rows != each.rows || !strings.Contains(said, each.said) || (each.said == "" && said != "") {
			t.Errorf("%s gives %s and says %q", each.name, rows, said)
		}
	}
}

func TestARecordIsReadTheSameWhereverTheBufferEnds(t *testing.T) {
	const text = "a, \"b\"\"\r\nc\" ,d\r\r\n\"\",é\r\n"
	for cut := range len(text) {
		var got []string
		pieces := io.MultiReader(strings.NewReader(text[:cut]), strings.NewReader(text[cut:]))
		_, err := dialect{delimiter: ','}.read(t.Context(), pieces, func(each line) error {
			got = append(got, fmt.Sprint(each.number, each.width, each))
			return nil
		})
		if err != nil || strings.Join(got, ";") != "1 3 a | b\"\nc | d;3 2 é" {
			t.Errorf("cut at %d: %q, %v", cut, got, err)
		}
	}
}

func TestAFilePastALimitIsRefusedBeforeItsRowsAreRead(t *testing.T) {
	long := strings.Repeat("x", longestPiece+1<<17)
	for _, each := range [][3]string{
		{"rows.csv", "a\n" + strings.Repeat("1\n", table.MostRows+1), "over 1000000 rows"},
		{"columns.csv", strings.Repeat("a,", 501), "501 columns"},
		{"long.csv", "a\n" + long, "line 2 is over 256 KiB"},
		{"long.json", "[\n{\"a\": \"" + long + "\"}]", "line 2 is over 256 KiB"},
		{"long.xlsx", workbookOf(t, sheetRows("a", long[:table.MostRowBytes])), "row 2 is over 256 KiB"},
	} {
		_, _, err := imported(t, each[0], each[1], "")
		if !fault.Is(err, fault.LimitExceeded) || !strings.Contains(err.Error(), each[2]) {
			t.Errorf("%s gives %v", each[0], err)
		}
	}
}

func TestCancellingStopsTheReading(t *testing.T) {
	for name, content := range map[string]string{
		"a.csv": "a\n1\n", "a.json": `[{"a": 1}]`, "a.xlsx": workbookOf(t, sheetRows("a", "1")),
	} {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		file, err := Import(ctx, path, "", "")
		if err != nil {
			t.Fatal(err)
		}
		cancel()
		eachErr := file.Each(func(table.Row) error { return nil })
		if _, err := Import(ctx, path, "", ""); !fault.Is(err, fault.Aborted) || !fault.Is(eachErr, fault.Aborted) {
			t.Errorf("%s gives %v, and its rows %v", name, err, eachErr)
		}
	}
}
