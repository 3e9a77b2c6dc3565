package browser

import (
	"context"
	"crypto/rand"
	"fmt"
	"html"
	"regexp"
	"strings"

	"qz/internal/browser/page"
	"qz/internal/browser/render/markdown"
	"qz/internal/browser/render/outline"
	"qz/internal/browser/wait"
)

// formFields is how many fields make a page a form. Readability would drop a form's labels.
const formFields = 4

var escapedSecret = regexp.MustCompile(`&lt;secret&gt;(\w+)&lt;/secret&gt;`)

// Reading is a page's whole text in one mode.
type Reading struct {
	View
	// Mode is the mode that was used: article, text, tree or html, or plain for JSON and text files, or pdf.
	Mode string
	Text string
	// Lines is set in tree mode.
	Lines []outline.Line
	// Missing has a sentence for each editor, terminal or pane of which Text has only a part.
	Missing []string
}

// cachedReading lets the later parts of a long text come from the same moment as the first part.
type cachedReading struct {
	key     readingKey
	reading *Reading
}

type readingKey struct {
	mode, target string
	moves        int
}

// Read returns the text of the page, or of a target in it. With `again`, it may return the previous reading.
func (t *Tab) Read(ctx context.Context, mode, target string, again bool) (*Reading, error) {
	ctx, done := t.begin(ctx)
	defer done()
	key := readingKey{mode, target, t.navState().moves}
	if last := t.lastReading; again && last != nil && last.key == key {
		return last.reading, context.Cause(ctx)
	}
	reading := &Reading{Mode: mode}
	if err := t.acrossNavigations(ctx, func() error { return t.readOnce(ctx, target, reading) }); err != nil {
		return nil, err
	}
	t.lastReading = &cachedReading{key, reading}
	return reading, nil
}

func (t *Tab) readOnce(ctx context.Context, target string, reading *Reading) error {
	if saved := t.pdfInPlaceOfPage(reading.Mode, target); saved != nil {
		return t.readDownloadedPDF(ctx, saved, reading)
	}
	if err := t.loadFailure(); err != nil {
		return err
	}
	view, contentType, err := t.viewFromPage(ctx)
	if err != nil {
		return err
	}
	reading.View = view
	if contentType == pdfType {
		return t.readShownPDF(ctx, reading)
	}
	if _, err := t.wakeFrames(ctx); err != nil {
		return err
	}
	from, err := t.scopeOf(ctx, target)
	if err != nil {
		return err
	}
	if reading.Mode == "tree" {
		return t.readTree(ctx, from, reading)
	}
	return t.readMarkup(ctx, from, reading)
}

func (t *Tab) readTree(ctx context.Context, from scope, reading *Reading) error {
	answer, err := survey(ctx, from, page.Tree, page.TreeRequest{Whole: true})
	if err != nil {
		return err
	}
	reading.Lines = joinTrees(answer)
	for i, line := range reading.Lines {
		reading.Lines[i].Text = t.withHandles(line.Text)
	}
	reading.Text = outline.Whole(reading.Lines)
	return nil
}

// joinMarkup puts each frame's markup in the place of its element.
func joinMarkup(answer *surveyed[page.Markup]) string {
	return answer.reply.WithFrames(func(owner int) string {
		frame := answer.frames[owner]
		switch {
		case frame == nil:
			return "<p>(a frame that is " + answer.whyNoReply(owner) + ")</p>"
		case frame.reply.Plain:
			return "<pre>" + html.EscapeString(frame.reply.HTML) + "</pre>"
		}
		return "<div>" + joinMarkup(frame) + "</div>"
	})
}

func (t *Tab) readMarkup(ctx context.Context, from scope, reading *Reading) error {
	answer, err := surveyMarkup(ctx, from, page.MarkupRequest{Source: reading.Mode == "html"})
	if err != nil {
		return err
	}
	if answer.reply.Plain {
		reading.Mode, reading.Text = "plain", answer.reply.HTML
		return nil
	}
	markup := joinMarkup(answer)
	reading.Missing = t.missingFrom(answer)
	if reading.Mode == "html" {
		reading.Text = escapedSecret.ReplaceAllString(markup, "<secret>$1</secret>")
		return nil
	}
	markup, restore := hideSecretMarks(markup)
	source := Reading{View: reading.View, Mode: reading.Mode, Text: markup}
	mayBeArticle := from.refs == nil && answer.reply.Fields < formFields && !answer.reply.HasEditor
	converted, err := wait.For(ctx, func() (Reading, error) { return toMarkdown(source, mayBeArticle) })
	if err == nil {
		reading.Mode, reading.Text = converted.Mode, restore.Replace(converted.Text)
	}
	return err
}

// hideSecretMarks replaces each secret's mark with a plain word, which Markdown will not escape.
func hideSecretMarks(markup string) (hidden string, restore *strings.Replacer) {
	prefix := rand.Text()
	var pairs []string
	hidden = escapedSecret.ReplaceAllStringFunc(markup, func(mark string) string {
		word := fmt.Sprintf("%s%dX", prefix, len(pairs))
		pairs = append(pairs, word, html.UnescapeString(mark))
		return word
	})
	return hidden, strings.NewReplacer(pairs...)
}

func toMarkdown(reading Reading, mayBeArticle bool) (Reading, error) {
	parsed, err := markdown.Parse(reading.Text, reading.URL)
	if err != nil {
		return reading, err
	}
	if reading.Mode == "article" || (reading.Mode == "auto" && mayBeArticle && parsed.LooksLikeProse()) {
		article, whole, err := parsed.Article()
		if err != nil || (article != "" && (whole || reading.Mode == "article")) {
			reading.Mode, reading.Text = "article", article
			return reading, err
		}
	}
	reading.Mode = "text"
	reading.Text, err = parsed.Text()
	return reading, err
}
