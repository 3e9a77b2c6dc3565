package browser

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"time"

	"qz/internal/browser/engine"
	"qz/internal/browser/event"
	"qz/internal/browser/page"
	"qz/internal/browser/render/pdftext"
	"qz/internal/fault"
	"qz/internal/words"
)

const (
	pdfType   = "application/pdf"
	pdfMode   = "pdf"
	pdfNotice = "(a PDF: read gives its text)"
)

// downloadedPDF is a PDF that a navigation led to, and that the browser saved and did not show. It stands in for the
// tab's page in a plain read, until the tab acts or moves.
type downloadedPDF struct {
	path, url      string
	moves, actions int
}

// notePDF reports whether a navigation's download is a PDF, and if so keeps it for Read.
func (t *Tab) notePDF(address string, events event.List) bool {
	for _, each := range events {
		if each.Kind != event.Downloaded || each.Path == "" {
			continue
		}
		if start, err := readStart(each.Path, 1024); err == nil && pdftext.IsPDF(start) {
			t.mu.Lock()
			defer t.mu.Unlock()
			t.lastPDF = &downloadedPDF{each.Path, t.secrets.Mask(address), t.nav.moves, t.actions}
			return true
		}
	}
	return false
}

// pdfInPlaceOfPage returns nil if a read with this mode and target is of the page itself.
func (t *Tab) pdfInPlaceOfPage(mode, target string) *downloadedPDF {
	t.mu.Lock()
	defer t.mu.Unlock()
	last := t.lastPDF
	if last == nil || last.moves != t.nav.moves || last.actions != t.actions {
		return nil
	}
	if target != "" || mode == "tree" || mode == "html" {
		return nil
	}
	return last
}

func readStart(path string, limit int64) ([]byte, error) {
	file, err := os.OpenInRoot(filepath.Dir(path), filepath.Base(path))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}

func (t *Tab) readDownloadedPDF(ctx context.Context, saved *downloadedPDF, reading *Reading) error {
	file, err := readStart(saved.path, pdftext.LargestFile+1)
	if err != nil {
		return fault.New(fault.InvalidArguments, "the downloaded PDF cannot be read: %v.", err)
	}
	reading.View = View{Tab: t.ID, URL: saved.url, Title: filepath.Base(saved.path)}
	return t.extractPDF(ctx, file, reading)
}

// awaitPDFViewer gives the viewer time to open the file, so that a screenshot shows it.
func (t *Tab) awaitPDFViewer(ctx context.Context) {
	ctx, cancel := limitWait(ctx, stillTimeout)
	defer cancel()
	page.AwaitPDF(ctx, t.page)
}

func (t *Tab) readShownPDF(ctx context.Context, reading *Reading) error {
	file, err := page.ReadPDF(ctx, t.page, pdftext.LargestFile)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		return fault.New(fault.NavigationFailed, "the browser has not opened the PDF, and it could not be fetched: %s.",
			words.Line(engine.FirstLine(err), 150)).Advise("screenshot shows what the browser says of it.")
	case file.Size > pdftext.LargestFile:
		return pdftext.TooLarge()
	}
	return t.extractPDF(ctx, file.Data, reading)
}

// extractPDF stops shortly before the call's deadline, so that the pages read until then are not lost.
func (t *Tab) extractPDF(ctx context.Context, file []byte, reading *Reading) error {
	limited, cancel := limitWait(ctx, time.Hour)
	defer cancel()
	document, err := pdftext.Extract(limited, file)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	reading.Mode, reading.Text, reading.Missing = pdfMode, t.secrets.Mask(document.Text), document.Missing
	return err
}
