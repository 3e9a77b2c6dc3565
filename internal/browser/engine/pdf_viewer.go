package engine

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/mxschmitt/playwright-go"

	"qz/internal/browser/wait"
)

const (
	pdfViewer = "chrome-extension://mhjfbmdgcfjbbpaeojofohoefgiehjai/"
	// viewerTimeout is how long after a PDF's page the frame of its viewer may appear.
	viewerTimeout = 3 * time.Second
)

// EvaluateInPDFViewer runs a script that gives a string, in the frame of the browser's own PDF viewer.
func (p *Page) EvaluateInPDFViewer(ctx context.Context, script string) (string, error) {
	for began := time.Now(); time.Since(began) < viewerTimeout; {
		for _, frame := range p.page.Frames() {
			if strings.HasPrefix(frame.URL(), pdfViewer) {
				return p.evaluateIn(ctx, frame, script)
			}
		}
		if err := wait.Sleep(ctx, newPageInterval); err != nil {
			return "", err
		}
	}
	return "", errors.New("the page has no PDF viewer")
}

// Evaluate runs a script that gives a string, in the page's own world.
func (p *Page) Evaluate(ctx context.Context, script string) (string, error) {
	return p.evaluateIn(ctx, p.page.MainFrame(), script)
}

func (p *Page) evaluateIn(ctx context.Context, frame playwright.Frame, script string) (string, error) {
	value, err := roundTrip(ctx, p, func() (any, error) { return frame.Evaluate(script) })
	text, _ := value.(string)
	return text, err
}
