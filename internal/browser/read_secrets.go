package browser

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"qz/internal/browser/page"
	"qz/internal/browser/wait"
	"qz/internal/fault"
)

const (
	coverAttempts = 3
	// largestMasked is the largest download that is searched for secrets.
	largestMasked = 32 << 20
)

// surveyEveryFrame is surveyTab for a command about secrets. It fails if any visible frame was left out.
func surveyEveryFrame[Reply any](ctx context.Context, t *Tab, command page.Survey[page.None, Reply]) ([]Reply, error) {
	answer, err := surveyTab(ctx, t, command, page.None{})
	if err != nil {
		return nil, err
	}
	hasSkipped := slices.ContainsFunc(answer.all(), func(each *surveyed[Reply]) bool { return each.skipped > 0 })
	if hasSkipped || answer.unanswered() > 0 {
		const format = "a frame of %s cannot be looked into, so a secret in it could not be hidden."
		return nil, fault.New(fault.Blocked, format, t.ID).Advise("Call again once it has loaded, or use read.")
	}
	return answer.replies(), nil
}

// withSecretsCovered takes a picture, and takes it again if a secret appeared meanwhile.
func (t *Tab) withSecretsCovered(ctx context.Context, capture func() error) error {
	if t.secrets == nil {
		return capture()
	}
	for range coverAttempts {
		_, err := surveyEveryFrame(ctx, t, page.CoverSecrets)
		if err == nil {
			err = t.paintFrames(ctx)
		}
		if err == nil {
			err = capture()
		}
		var stayedCovered []bool
		uncoverErr := wait.Detached(ctx, frameTimeout, func(ctx context.Context) (err error) {
			stayedCovered, err = surveyEveryFrame(ctx, t, page.UncoverSecrets)
			return err
		})
		if err = cmp.Or(err, uncoverErr); err != nil || !slices.Contains(stayedCovered, false) {
			return err
		}
	}
	return fault.New(fault.Blocked, "the page keeps redrawing a secret, so it cannot be covered.").Advise("Use read.")
}

// paintFrames waits for the frames in other processes to draw, which a capture does not ask them to do.
func (t *Tab) paintFrames(ctx context.Context) error {
	docs, err := t.visibleDocuments(ctx)
	for _, doc := range docs {
		if err == nil && doc.session != t.session {
			err = page.Paint(ctx, doc)
		}
	}
	return err
}

// checkExportForSecrets refuses a PDF or a copy of a page that has a secret. Covered or not, the secret would be in the
// file's text.
func (t *Tab) checkExportForSecrets(ctx context.Context, format string) error {
	if t.secrets == nil {
		return nil
	}
	found, err := surveyEveryFrame(ctx, t, page.HasSecretAnywhere)
	if slices.Contains(found, true) {
		return fault.New(fault.Blocked, "this page holds a secret, which its %s would too.", format).
			Advise("A png or jpeg screenshot covers it.")
	}
	return err
}

// maskFile masks the secrets in a download that is text. A UTF-16 file that holds a secret becomes UTF-8.
func (t *Tab) maskFile(content io.Reader) (io.Reader, error) {
	if t.secrets == nil {
		return content, nil
	}
	start, err := io.ReadAll(io.LimitReader(content, largestMasked+1))
	unchanged := io.MultiReader(bytes.NewReader(start), content)
	if err != nil || len(start) > largestMasked {
		return unchanged, err
	}
	if utf8.Valid(start) && !bytes.HasPrefix(start, []byte("%PDF")) && !slices.Contains(start, 0) {
		return strings.NewReader(t.secrets.Mask(string(start))), nil
	}
	text, err := unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().String(string(start))
	if masked := t.secrets.Mask(text); err == nil && masked != text {
		return strings.NewReader("\uFEFF" + masked), nil
	}
	return unchanged, nil
}
