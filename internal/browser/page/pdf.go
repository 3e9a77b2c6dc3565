package page

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"

	"qz/internal/browser/engine"
)

var pdfFileSource = sync.OnceValue(func() string { return bundle("pdf-file.js") })

// PDFFile is the file that a tab shows. Data is empty if Size is over the limit.
type PDFFile struct {
	Size int
	Data []byte
}

// AwaitPDF returns once the browser's viewer has opened a tab's PDF or failed to, or ctx has ended.
func AwaitPDF(ctx context.Context, tab *engine.Page) {
	_, _ = tab.EvaluateInPDFViewer(ctx, pdfFileSource()+"(0)")
}

// ReadPDF gets a tab's PDF from the browser's viewer or, failing that, from the cache or the server.
func ReadPDF(ctx context.Context, tab *engine.Page, limit int) (PDFFile, error) {
	script := fmt.Sprintf("%s(%d)", pdfFileSource(), limit)
	var file *PDFFile
	if reply, err := tab.EvaluateInPDFViewer(ctx, script); err == nil {
		if json.Unmarshal([]byte(reply), &file) == nil && file != nil {
			return *file, nil
		}
	}
	reply, err := tab.Evaluate(ctx, script)
	if err != nil {
		return PDFFile{}, err
	}
	var fetched PDFFile
	err = json.Unmarshal([]byte(reply), &fetched)
	return fetched, err
}
