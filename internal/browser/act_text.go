package browser

import (
	"context"
	"strings"

	"qz/internal/browser/page"
	"qz/internal/fault"
)

const selectAllKey = "ControlOrMeta+a"

// insertion is a way to put text in place of the selection.
type insertion int

const (
	// asTyped is real input, which an editor may indent or complete.
	asTyped insertion = iota
	asPaste
	// asParagraphs is a paste of HTML, for editors that drop the empty lines or the spaces of plain text.
	asParagraphs
)

// insertionsFor lists the ways to try, until the field holds the value exactly.
func insertionsFor(editor page.Editor, value string) []insertion {
	hasLines := strings.ContainsAny(value, "\r\n")
	switch {
	case value == "":
		return []insertion{asTyped}
	case editor == page.Code:
		return []insertion{asPaste, asTyped}
	case editor == page.RichText && hasLines:
		// A typed line break can show on the page and still be missing from the editor's own model.
		return []insertion{asPaste, asParagraphs}
	case editor == page.RichText, editor == page.TextArea && hasLines:
		return []insertion{asTyped, asPaste}
	}
	return []insertion{asTyped}
}

// fillText replaces the text of a field that is ready for it.
func (r *run) fillText(ctx context.Context, element *Element, editor page.Editor, value string) (err error) {
	for attempt, way := range insertionsFor(editor, value) {
		if attempt > 0 && !mayFillAgain(ctx, element) {
			break
		}
		err = r.putText(ctx, element, editor, value, way)
		if err == nil && editor == page.Code {
			err = page.CaptureFilled(ctx, element.doc, element.with(value))
		}
		if err = r.verifyFilled(ctx, element, value, err); !fault.Is(err, fault.ValueMismatch) {
			break
		}
	}
	return err
}

// mayFillAgain is false if the first try has left text in new blocks, which a second would not replace.
func mayFillAgain(ctx context.Context, element *Element) bool {
	madeBlocks, err := page.MadeBlocks(ctx, element.doc, element.target())
	return err == nil && !madeBlocks
}

// putText is overwrite for a value that is no secret.
func (r *run) putText(ctx context.Context, element *Element, editor page.Editor, value string, way insertion) error {
	err := r.overwrite(ctx, element, editor, value, way)
	if err == nil && r.tab.secrets != nil {
		_ = page.ForgetSecret(ctx, element.doc, element.target()) // If the field has gone, reading it back finds that out.
	}
	return err
}

func (r *run) overwrite(ctx context.Context, element *Element, editor page.Editor, value string, way insertion) error {
	keys, err := r.selectForFill(ctx, element, editor, value == "")
	if err != nil {
		return err
	}
	r.clearingField = true
	defer func() { r.clearingField = false }()
	err = r.delivery.withMoreIf(value != "", func() error { return r.pressKeys(ctx, keys...) })
	if err != nil || value == "" {
		return err
	}
	if way == asTyped {
		return r.sendText(ctx, r.tab.page.InsertText, value)
	}
	_, err = r.sendPaste(ctx, element.doc, page.PasteRequest{Text: value, AsHTML: way == asParagraphs})
	return err
}

// selectForFill focuses a field and selects its text. It returns the keys that are still to press for that, and to
// clear the field if that is wanted.
func (r *run) selectForFill(ctx context.Context, element *Element, editor page.Editor, empties bool) ([]string, error) {
	var selection page.Selection
	var err error
	switch editor {
	case page.Terminal:
		err = fault.New(fault.InvalidArguments, "%s is a terminal, and has no value to replace.", element.mention).
			Advise("Use action=type or paste, with submit to run the line.")
	case page.Code, page.RichText:
		if err = element.focusEditor(ctx, editor, page.KeepCaret); err == nil {
			selection, err = page.SelectForFill(ctx, element.doc, element.target())
		}
	default:
		err = element.focus(ctx, page.SelectAll)
	}
	var keys []string
	if selection.NeedsKey {
		keys = append(keys, selectAllKey)
	}
	if empties && !selection.IsEmpty {
		keys = append(keys, "Backspace")
	}
	return keys, err
}

// focusEditor is focus that first connects a code editor or a terminal, so that all its text can be read.
func (e *Element) focusEditor(ctx context.Context, editor page.Editor, caret page.Caret) error {
	if editor == page.Code || editor == page.Terminal {
		if err := page.ConnectEditors(ctx, e.doc, e.ref); err != nil {
			return err
		}
	}
	return e.focus(ctx, caret)
}
