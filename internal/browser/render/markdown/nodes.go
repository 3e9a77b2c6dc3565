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

// isBoilerplate reports whether a node surrounds the page's content, as navigation, headers and footers do.
func isBoilerplate(node *html.Node) bool {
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

// textLength measures the text under a node. It leaves out links, since menus consist of them, and the subtrees for
// which skip returns true.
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

// prepareTables keeps data tables and turns layout tables into plain blocks. It flattens each cell, because the
// converter gives up on a table if any cell holds a line break or a list.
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
		if isTag(node, "table", "h1", "h2") || (isTag(node, "td") && textLength(node, nil) > layoutCellLength) {
			return true
		}
	}
	return attribute(table, "role") == "presentation"
}

// dissolve turns a table, with its rows and cells, into div elements.
func dissolve(part *html.Node) {
	rename(part, atom.Div)
	for child := range part.ChildNodes() {
		if isTag(child, tableParts[1:]...) {
			dissolve(child)
		}
	}
}

// flatten puts the content of a cell on one line.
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
