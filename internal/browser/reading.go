package browser

import (
	"context"
	"crypto/rand"
	"fmt"
	"html"
	"regexp"
	"strconv"
	"strings"

	"qz/internal/browser/render/markdown"
	"qz/internal/browser/render/outline"
)

// formFields is how many fields make a page a form, whose labels Readability would drop.
const formFields = 4

var (
	frameMark     = regexp.MustCompile("\x03(\\d+)\x03")
	escapedSecret = regexp.MustCompile(`&lt;secret&gt;(\w+)&lt;/secret&gt;`)
)

// Reading is a page's whole text in one mode.
type Reading struct {
	View
	// Mode is the mode that was used: article, text, tree or html, or plain for JSON and text files.
	Mode string
	Text string
	// Lines is set in tree mode.
	Lines []outline.Line
}

// cachedReading lets the later parts of a long text come from the same moment as the first.
type cachedReading struct {
	mode, target string
	moves        int
	reading      *Reading
}

// Read returns the page, or a target in it. With `again` it may return the previous reading.
func (t *Tab) Read(ctx context.Context, mode, target string, again bool) (*Reading, error) {
	ctx, done := t.begin(ctx)
	defer done()
	moves := t.navState().moves
	if last := t.reading; again && last != nil && last.mode == mode && last.target == target && last.moves == moves {
		return last.reading, context.Cause(ctx)
	}
	reading := &Reading{Mode: mode}
	err := t.steadily(ctx, func() (err error) {
		if err := t.loadFailure(); err != nil {
			return err
		}
		var facts pageFacts
		if reading.View, facts, err = t.facts(ctx); err != nil {
			return err
		}
		if facts.ContentType == "application/pdf" {
			reading.Mode, reading.Text = "plain", pdfNotice
			return nil
		}
		if _, err := t.wakeFrames(ctx); err != nil {
			return err
		}
		from, err := t.scopeOf(ctx, target)
		if err != nil {
			return err
		}
		if mode == "tree" {
			return t.readTree(ctx, from, reading)
		}
		return t.readMarkup(ctx, from, reading)
	})
	if err != nil {
		return nil, err
	}
	t.reading = &cachedReading{mode, target, moves, reading}
	return reading, nil
}

func (t *Tab) scopeOf(ctx context.Context, target string) (scope, error) {
	if target == "" {
		top, err := t.top(ctx)
		return scope{doc: top}, err
	}
	element, err := t.only(ctx, target)
	if err != nil {
		return scope{}, err
	}
	return scope{element.doc, []int{element.ref}}, nil
}

func (t *Tab) readTree(ctx context.Context, from scope, reading *Reading) error {
	answer, err := survey[[]treeLine](ctx, from.doc, command{Name: "tree", Argument: params{"whole": true}, Scope: from.refs})
	if err != nil {
		return err
	}
	reading.Lines = treeOf(answer)
	for at := range reading.Lines {
		reading.Lines[at].Text = t.mint(reading.Lines[at].Text)
	}
	reading.Text = outline.Whole(reading.Lines)
	return nil
}

type markupReply struct {
	HTML   string
	Plain  bool
	Fields int
}

func joinedMarkup(answer *surveyed[markupReply]) string {
	return frameMark.ReplaceAllStringFunc(answer.value.HTML, func(mark string) string {
		owner, _ := strconv.Atoi(mark[1 : len(mark)-1])
		if frame := answer.frames[owner]; frame != nil && !frame.value.Plain {
			return "<div>" + joinedMarkup(frame) + "</div>"
		} else if frame != nil {
			return "<pre>" + html.EscapeString(frame.value.HTML) + "</pre>"
		}
		return "<p>(a frame that is not answering)</p>"
	})
}

func (t *Tab) readMarkup(ctx context.Context, from scope, reading *Reading) error {
	request := command{Name: "markup", Argument: params{"source": reading.Mode == "html"}, Scope: from.refs}
	answer, err := survey[markupReply](ctx, from.doc, request)
	if err != nil {
		return err
	}
	if answer.value.Plain {
		reading.Mode, reading.Text = "plain", answer.value.HTML
		return nil
	}
	if reading.Text = joinedMarkup(answer); reading.Mode == "html" {
		reading.Text = escapedSecret.ReplaceAllString(reading.Text, "<secret>$1</secret>")
		return nil
	}
	// Markdown would escape a secret's mark, so a plain word stands in for it meanwhile.
	standIn, marks := rand.Text(), []string{}
	reading.Text = escapedSecret.ReplaceAllStringFunc(reading.Text, func(mark string) string {
		marks = append(marks, fmt.Sprintf("%s%dX", standIn, len(marks)), html.UnescapeString(mark))
		return marks[len(marks)-2]
	})
	mayBeArticle := from.refs == nil && answer.value.Fields < formFields
	converted, err := await(ctx, func() (Reading, error) { return toMarkdown(*reading, mayBeArticle) })
	if err == nil {
		*reading = converted
		reading.Text = strings.NewReplacer(marks...).Replace(reading.Text)
	}
	return err
}

func toMarkdown(reading Reading, mayBeArticle bool) (Reading, error) {
	page, err := markdown.Parse(reading.Text, reading.URL)
	if err != nil {
		return reading, err
	}
	if reading.Mode == "article" || (reading.Mode == "auto" && mayBeArticle && page.LooksLikeProse()) {
		article, whole, err := page.Article()
		if err != nil || (article != "" && (whole || reading.Mode == "article")) {
			reading.Mode, reading.Text = "article", article
			return reading, err
		}
	}
	reading.Mode = "text"
	reading.Text, err = page.Text()
	return reading, err
}
