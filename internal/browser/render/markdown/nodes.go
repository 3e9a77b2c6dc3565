package markdown

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

var (
	tableParts = []string{"table", "thead", "tbody", "tfoot", "tr", "td", "th", "caption"}
	inlineTags = []string{"a", "b", "strong", "i", "em", "code", "span", "img", "del", "s", "sub", "sup"}
)

func isTag(node *html.Node, tags ...string) bool {
	return node.Type == html.ElementNode && slices.Contains(tags, node.Data)
}

func attribute(node *html.Node, name string) string {
	for _, each := range node.Attr {
		if each.Key == name {
			return each.Val
		}
	}
	return ""
}

// isChrome picks the parts of a page that surround its content.
func isChrome(node *html.Node) bool {
	return isTag(node, "nav", "header", "footer", "aside") ||
		slices.Contains([]string{"navigation", "banner", "contentinfo", "complementary"}, attribute(node, "role"))
}

func textOf(node *html.Node) string {
	var text strings.Builder
	for inner := range node.Descendants() {
		if inner.Type == html.TextNode {
			text.WriteString(inner.Data)
		}
	}
	return strings.Join(strings.Fields(text.String()), " ")
}

// textLength leaves out links, of which menus are made, and the subtrees that skip picks.
func textLength(node *html.Node, skip func(*html.Node) bool) int {
	if node.Type == html.TextNode {
		return len(strings.TrimSpace(node.Data))
	}
	length := 0
	if !isTag(node, "a") && (skip == nil || !skip(node)) {
		for child := range node.ChildNodes() {
			length += textLength(child, skip)
		}
	}
	return length
}

// prepareTables keeps records as tables and takes layout tables apart. The converter gives up
// on a table as soon as one cell holds a line break or a list.
func prepareTables(root *html.Node) {
	for _, node := range slices.Collect(root.Descendants()) {
		if !isTag(node, "table") {
			continue
		}
		if isLayout(node) {
			dissolve(node)
			continue
		}
		for _, cell := range slices.Collect(node.Descendants()) {
			if isTag(cell, "td", "th") {
				flatten(cell)
			}
		}
	}
}

func isLayout(table *html.Node) bool {
	for node := range table.Descendants() {
		if isTag(node, "table", "h1", "h2") || (isTag(node, "td") && textLength(node, nil) > layoutCell) {
			return true
		}
	}
	return attribute(table, "role") == "presentation"
}

func dissolve(part *html.Node) {
	rename(part, atom.Div)
	for child := range part.ChildNodes() {
		if isTag(child, tableParts[1:]...) {
			dissolve(child)
		}
	}
}

func flatten(cell *html.Node) {
	for _, node := range slices.Collect(cell.Descendants()) {
		if node.Type == html.TextNode {
			node.Data = strings.NewReplacer("\n", " ", "|", `\|`).Replace(node.Data)
		}
		if node.Type != html.ElementNode || isTag(node, inlineTags...) {
			continue
		}
		gap := " "
		if isTag(node, "li") && node.NextSibling != nil {
			gap = "; "
		}
		rename(node, atom.Span)
		node.Parent.InsertBefore(&html.Node{Type: html.TextNode, Data: " "}, node)
		node.Parent.InsertBefore(&html.Node{Type: html.TextNode, Data: gap}, node.NextSibling)
	}
}

func rename(node *html.Node, tag atom.Atom) { node.Data, node.DataAtom = tag.String(), tag }
