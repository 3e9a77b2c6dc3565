package writes

import (
	"regexp"
	"slices"
	"strings"
)

var (
	graphQLStart = regexp.MustCompile(`^\s*(\{\s*\w|(query|mutation|subscription|fragment)\b[^{]*\{)`)
	// graphQLText matches strings and comments, in which a word or a brace means nothing.
	graphQLText  = regexp.MustCompile(`(?s)""".*?"""|"(\\.|[^"\\])*"|#[^\n]*`)
	graphQLToken = regexp.MustCompile(`[{}]|\w+`)
)

// graphQLDocuments returns the documents in the body, without their strings and comments. A batch has several. One
// that is known only by its hash could be anything, so then there are none.
func (p post) graphQLDocuments() (documents []string) {
	for _, each := range p.fields {
		operation, isHash := strings.CutSuffix(each.name, "extensions.persistedQuery.sha256Hash")
		if isHash && !slices.ContainsFunc(p.fields, func(other field) bool { return other.name == operation+"query" }) {
			return nil
		}
		if each.isNested || (each.name != wholeBody && squeezed(each.name) != "query") {
			continue
		}
		if document := graphQLText.ReplaceAllString(each.value, " "); graphQLStart.MatchString(document) {
			documents = append(documents, document)
		}
	}
	return documents
}

// mutates reports whether a document defines a mutation.
func mutates(document string) bool {
	depth := 0
	for _, token := range graphQLToken.FindAllString(document, -1) {
		switch {
		case token == "{":
			depth++
		case token == "}":
			depth--
		case token == "mutation" && depth == 0:
			return true
		}
	}
	return false
}
