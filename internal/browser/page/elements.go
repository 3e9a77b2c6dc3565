package page

import (
	"fmt"
	"regexp"
	"strconv"

	"qz/internal/browser/durable"
)

// The commands that find and describe elements.
var (
	// Search finds a query's matches. With a Plan, it may go on to get ready for an action on the only match.
	Search = survey[SearchRequest, SearchReply]("search")
	// Nearest lists the elements that are most like what a query without matches asked for.
	Nearest = survey[Query, []NearMatch]("nearest")
	// DescribeAt scrolls back to where a screenshot was taken, and describes what is at a point of the page.
	DescribeAt = command[DescribeAtRequest, ElementAt]("describeAt")
	// DescribeFocus describes the field that has the focus, if one in this document has it.
	DescribeFocus = question[*Description]("describeFocus")
	// DurableQueries lists the queries that should find an element again on another day, the best first.
	DurableQueries = command[DurableRequest, []durable.Query]("durableQueries")
	// SelectorFor returns CSS that finds an element, and its like on a similar page.
	SelectorFor = command[Target, string]("selectorFor")
	// FrameSelector returns the shortest lasting CSS for a frame's element.
	FrameSelector = command[Target, string]("frameSelector")
)

// Target names an element by its ref: the number that its document's inspector has given it.
type Target struct {
	Ref int `json:"ref"`
}

// Point is in CSS pixels.
type Point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// Rect is a box in CSS pixels.
type Rect struct {
	X      float64 `json:"x"`
	Y      float64 `json:"y"`
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
}

// Centre returns the middle of the box.
func (r Rect) Centre() Point { return Point{r.X + r.Width/2, r.Y + r.Height/2} }

// Description is an element as the inspector describes it. Mention and Line hold its token.
type Description struct {
	Token    string   `json:"token"`
	Role     string   `json:"role"`
	Name     string   `json:"name"`
	Tag      string   `json:"tag"`
	Text     string   `json:"text"`
	Value    string   `json:"value"`
	States   []string `json:"states"`
	Row      string   `json:"row"`
	Href     string   `json:"href"`
	Rect     Rect     `json:"rect"`
	Password bool     `json:"password"`
	// NameGuessed is true if the page gives no name, and Name comes from a caption, an icon or an attribute.
	NameGuessed bool `json:"nameGuessed"`
	// Checked is "checked", "unchecked", "mixed" or empty.
	Checked string `json:"checked"`
	Hidden  bool   `json:"hidden"`
	Scrolls bool   `json:"scrolls"`
	Layer   Layer  `json:"layer,omitempty"`
	// Badge is a number at the end of the element, in a box of its own.
	Badge string `json:"badge,omitempty"`
	// Mention is the element's role and name, for a sentence. Line is the element as the tree shows it, with its row.
	Mention string `json:"mention"`
	Line    string `json:"line"`

	Markup durable.Markup `json:"markup,omitempty"`
}

// tokenSyntax is how the inspector writes an element in text: its document's number, and its ref. Page text cannot
// hold a token, because the inspector removes control characters from it.
var tokenSyntax = regexp.MustCompile("\x01(\\d+):(\\d+)\x02")

// Token writes an element as the inspector would.
func Token(document, ref int) string { return fmt.Sprintf("\x01%d:%d\x02", document, ref) }

func parseToken(token string) (document, ref int) {
	if parts := tokenSyntax.FindStringSubmatch(token); parts != nil {
		document, _ = strconv.Atoi(parts[1])
		ref, _ = strconv.Atoi(parts[2])
	}
	return document, ref
}

// ReplaceTokens replaces each token in the inspector's text with what `name` returns for it.
func ReplaceTokens(text string, name func(document, ref int) string) string {
	return tokenSyntax.ReplaceAllStringFunc(text, func(token string) string { return name(parseToken(token)) })
}

// Ref returns the element's ref.
func (d Description) Ref() int {
	_, ref := parseToken(d.Token)
	return ref
}

// Query picks elements of one document. All the fields that are set must match.
type Query struct {
	Ref     *int   `json:"ref,omitempty"`
	CSS     string `json:"css,omitempty"`
	Role    string `json:"role,omitempty"`
	Name    string `json:"name,omitempty"`
	Text    string `json:"text,omitempty"`
	Tag     string `json:"tag,omitempty"`
	Type    string `json:"type,omitempty"`
	Pattern string `json:"pattern,omitempty"`
	Row     string `json:"row,omitempty"`
	Exact   bool   `json:"exact,omitempty"`
	// AnyBadge lets the name of a link, a tab or an item of a menu be followed by a count.
	AnyBadge bool `json:"anyBadge,omitempty"`
}

// SearchRequest asks for the first Limit matches. With an Action, it prefers the elements which that can work on.
type SearchRequest struct {
	Query  Query  `json:"query"`
	Action string `json:"action"`
	Limit  int    `json:"limit"`
	Plan   *Plan  `json:"plan,omitempty"`
	// FormerNames is for a query that may have been written for the names that the first release gave.
	FormerNames bool `json:"formerNames,omitempty"`
}

// SearchReply holds one document's matches.
type SearchReply struct {
	// Rank compares the replies of several frames. The lowest matches best.
	Rank    int           `json:"rank"`
	Total   int           `json:"total"`
	Matches []Description `json:"matches"`
	// Hidden counts the matches that are left out because they are not visible.
	Hidden int `json:"hidden"`
	// Loose is true if nothing matched exactly.
	Loose bool `json:"loose"`
	// Moved is true if the ref has moved to the element that replaced its own.
	Moved bool `json:"moved"`
	// Renamed is the line of an element that matches now, but did not for the first release. It is set only with
	// FormerNames, and there are no matches then.
	Renamed string `json:"renamed"`
	// RowToHover is the row that holds the hidden matches, which may show under the pointer.
	RowToHover *Description `json:"rowToHover"`
	Prepared   *Prepared    `json:"prepared"`
}

// NearMatch is an element that is like what a query asked for. The highest score is the most alike.
type NearMatch struct {
	Score float64 `json:"score"`
	Line  string  `json:"line"`
}

// DescribeAtRequest gives a point of the whole page, and where the page was scrolled to in the screenshot.
type DescribeAtRequest struct {
	Point  Point `json:"point"`
	Scroll Point `json:"scroll"`
}

// ElementAt gives the point in the viewport, and the element there if there is one.
type ElementAt struct {
	Point   Point        `json:"point"`
	Element *Description `json:"element"`
}

// DurableRequest says what the element is used for, and what the agent called its row, if anything.
type DurableRequest struct {
	Ref int    `json:"ref"`
	Use string `json:"use"`
	Row string `json:"row"`
}
