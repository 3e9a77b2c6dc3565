// Package markdown turns the visible HTML of a page into Markdown.
package markdown

import (
	"bytes"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	readability "codeberg.org/readeck/go-readability/v2"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
)

const (
	// articleShare is the share of a page's text, navigation aside, that an article must hold to represent the page.
	articleShare = 0.7
	// layoutCellLength is the length of text above which a cell marks its table as page layout, not data.
	layoutCellLength = 1000
)

var (
	blankLines = regexp.MustCompile(`\n{3,}`)
	// The converter escapes these characters for Markdown renderers, but a model reads them better unescaped.
	entities = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&")
	// The inspector writes these for the spaces and tabs that the page shows, and that the converter would collapse.
	keptSpaces = strings.NewReplacer("\x04", " ", "\x05", "\t")
)

// Page is the parsed HTML of a page. The caller has already removed hidden content.
type Page struct {
	root *html.Node
	url  *url.URL
}

// Parse parses the HTML of the page at an address. Its links must be absolute.
func Parse(markup, address string) (*Page, error) {
	root, err := html.Parse(strings.NewReader(markup))
	if err != nil {
		return nil, fmt.Errorf("the page's markup: %w", err)
	}
	location, _ := url.Parse(address)
	return &Page{root: root, url: location}, nil
}

// Text converts the whole page to Markdown. It changes the tree, so the page cannot be used afterwards.
func (p *Page) Text() (string, error) { return convert(p.root) }

// LooksLikeProse guesses quickly whether Article is worth trying.
func (p *Page) LooksLikeProse() bool {
	parser := readability.NewParser()
	return parser.CheckDocument(p.root)
}

// Article converts only the main content, or returns "" if there is none. whole is true if the article leaves out
// little but navigation.
func (p *Page) Article() (text string, whole bool, err error) {
	parser := readability.NewParser()
	parser.KeepClasses = true // They name the languages of code blocks.
	article, err := parser.ParseDocument(p.root, p.url)
	if err != nil || article.Node == nil {
		return "", false, nil //nolint:nilerr // A page without an article is no failure.
	}
	kept := textLength(article.Node, nil)
	whole = float64(kept) >= articleShare*float64(textLength(p.root, isBoilerplate)) && !p.losesAlert(article.Node)
	var rendered bytes.Buffer
	if err := article.RenderHTML(&rendered); err != nil {
		return "", false, err
	}
	root, err := html.Parse(&rendered)
	if err != nil {
		return "", false, err
	}
	text, err = convert(root)
	return withTitle(text, p.title()), whole, err
}

// losesAlert reports whether the page has an alert whose text is missing from the article.
func (p *Page) losesAlert(article *html.Node) bool {
	kept := textOf(article)
	for node := range p.root.Descendants() {
		if role := attribute(node, "role"); role == "alert" || role == "alertdialog" {
			if !strings.Contains(kept, textOf(node)) {
				return true
			}
		}
	}
	return false
}

func (p *Page) title() string {
	for node := range p.root.Descendants() {
		if isTag(node, "h1") {
			return textOf(node)
		}
	}
	return ""
}

// withTitle restores the heading that Readability drops or demotes.
func withTitle(text, title string) string {
	if title == "" || text == "" {
		return text
	}
	return "# " + title + "\n\n" + strings.TrimLeft(strings.TrimPrefix(text, "## "+title+"\n"), "\n")
}

func convert(root *html.Node) (string, error) {
	prepareTables(root)
	text, err := converter.NewConverter(converter.WithPlugins(
		base.NewBasePlugin(),
		commonmark.NewCommonmarkPlugin(
			commonmark.WithListEndComment(false),
			commonmark.WithLinkEmptyContentBehavior(commonmark.LinkBehaviorSkip),
			commonmark.WithLinkEmptyHrefBehavior(commonmark.LinkBehaviorSkip),
		),
		strikethrough.NewStrikethroughPlugin(),
		table.NewTablePlugin(
			table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal),
			table.WithSpanCellBehavior(table.SpanBehaviorMirror),
			table.WithHeaderPromotion(true),
			table.WithSkipEmptyRows(true),
		),
	), converter.WithEscapeMode(converter.EscapeModeDisabled)).ConvertNode(root)
	return keptSpaces.Replace(strings.TrimSpace(unescapeOutsideCode(string(text)))), err
}

// unescapeOutsideCode undoes HTML escapes and collapses blank lines, except in code, which the converter never escapes.
func unescapeOutsideCode(text string) string {
	parts := strings.Split(text, "`")
	for at := 0; at < len(parts); at += 2 {
		parts[at] = blankLines.ReplaceAllString(entities.Replace(parts[at]), "\n\n")
	}
	return strings.Join(parts, "`")
}
