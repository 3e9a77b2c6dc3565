package pdftext

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"qz/internal/fault"
)

func TestMain(m *testing.M) {
	ServeIfChild()
	os.Exit(m.Run())
}

func sample(t *testing.T, name string) []byte {
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// withCodes returns a PDF that draws glyphs of a font which does not say what letters they are.
func withCodes(codes string) []byte {
	return fmt.Appendf(nil, `%%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Count 1/Kids[3 0 R]>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R/Resources<</Font<</F 5 0 R>>>>>> endobj
4 0 obj <<>> stream
BT /F 12 Tf 50 700 Td <%s> Tj ET
endstream endobj
5 0 obj <</Type/Font/Subtype/Type0/BaseFont/X/Encoding/Identity-H/DescendantFonts[<</Type/Font/Subtype/CIDFontType2
/BaseFont/X/CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>>>]>> endobj
trailer <</Root 1 0 R>>`, codes)
}

// The invoice is from ReportLab, and qpdf encrypted it with AES-256 and an empty password. It has a CJK font that is
// not embedded, a reused drawing, a filled field and a page with only a shape.
func TestGivesTextAndSaysWhatIsMissing(t *testing.T) {
	t.Parallel()
	got, err := Extract(t.Context(), sample(t, "invoice.pdf"))
	const want = "--- page 1 of 2 ---\nInvoice 42\n請求書\nLetterhead\nAda Lovelace\n--- page 2 of 2 ---\n\n"
	if err != nil || got.Text != want || len(got.Missing) != 1 || !strings.HasPrefix(got.Missing[0], "Page 2: no text") {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestNamesTheCause(t *testing.T) {
	t.Parallel()
	for cause, file := range map[string][]byte{
		"locked with a password":         sample(t, "locked.pdf"),
		"damaged":                        sample(t, "invoice.pdf")[:300],
		"not a PDF":                      []byte("<h1>Sign in</h1>"),
		"fonts do not say which letters": withCodes("00340058004400550057"),
		"over 64 MiB":                    make([]byte, LargestFile+1),
	} {
		if got, err := Extract(t.Context(), file); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("want %q, got %q, %v", cause, got, err)
		}
	}
}

func TestEndsWithItsContext(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	if _, err := Extract(ctx, sample(t, "invoice.pdf")); !fault.Is(err, fault.ToolTimeout) {
		t.Errorf("got %v", err)
	}
}

func TestSaysWhichPagesWereNotRead(t *testing.T) {
	pages := []report{{Text: "One"}, {Outcome: noText}, {Outcome: noText}, {Outcome: blank}, {Outcome: noText}}
	got, err := assemble(pages, 9, true)
	missing := strings.Join(got.Missing, " ")
	if err != nil || !strings.Contains(missing, "Pages 2-3, 5: no text") || !strings.Contains(missing, "From page 6 on") {
		t.Errorf("got %q, %v", missing, err)
	}
}
