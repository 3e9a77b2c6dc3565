package cascade

import (
	"regexp"
	"slices"
	"strings"
)

// inheritedProperty matches the longhands that an element takes from its parent when no rule sets them.
var inheritedProperty = regexp.MustCompile(`^(--|font-|list-style-|white-space|word-|text-(align|indent|transform|` +
	`shadow|wrap|rendering|emphasis|orientation|underline|size-adjust|justify|decoration-skip|anchor|spacing|combine)|` +
	`stroke|fill|marker|caret-|ruby-|hyphen|math-|color|-webkit-(text-(fill|stroke|security)|font-smoothing|` +
	`tap-highlight|border-\w+-spacing))|^(accent-color|border-collapse|caption-side|clip-rule|cursor|direction|` +
	`empty-cells|forced-color-adjust|image-rendering|interpolate-size|letter-spacing|line-(break|height)|orphans|` +
	`overflow-wrap|paint-order|pointer-events|print-color-adjust|quotes|scrollbar-color|shape-rendering|tab-size|` +
	`user-select|visibility|widows|writing-mode)$`)

var variableUse = regexp.MustCompile(`var\(\s*(--[^\s,)]+)`)

// Entry is a declaration's part in one longhand's value.
type Entry struct {
	*Declaration
	// Depth is 0 for the element's own declaration, 1 for its parent's, and so on.
	Depth int
	// Loss says why the declaration loses. It is empty if it wins.
	Loss string
}

// Ranking holds the entries for one longhand, the strongest first. Several win if one hands on to the next, as
// `inherit` and `revert` do.
type Ranking []Entry

// Source returns the entry that gives the value, if one does.
func (r Ranking) Source() (Entry, bool) {
	for _, entry := range slices.Backward(r) {
		if entry.Loss == "" {
			return entry, true
		}
	}
	return Entry{}, false
}

// Cascade holds the declarations for an element and its ancestors.
type Cascade struct {
	levels    [][]*Declaration
	longhands map[string][]string
}

// New takes the physical longhands that each of the rules' Names sets.
func New(rules Matched, longhands map[string][]string) *Cascade {
	c := &Cascade{longhands: longhands, levels: [][]*Declaration{rules.declarations()}}
	for _, ancestor := range rules.Inherited {
		c.levels = append(c.levels, ancestor.declarations())
	}
	return c
}

// Ancestors counts them.
func (c *Cascade) Ancestors() int { return len(c.levels) - 1 }

// Rank ranks the declarations of a longhand. It follows an inherited value only as far as the ancestors have the same.
func (c *Cascade) Rank(longhand string, sharedWith int) Ranking {
	var ranking Ranking
	inherits := inheritedProperty.MatchString(longhand)
	for depth := range min(sharedWith+1, len(c.levels)) {
		level := c.rankAt(depth, longhand)
		source, isSet := level.Source()
		if isSet || depth == 0 {
			ranking = append(ranking, level...)
		}
		keyword := "unset"
		if isSet {
			keyword = strings.ToLower(source.Value)
		}
		if keyword != "inherit" && (!inherits || (keyword != "unset" && !strings.HasPrefix(keyword, "revert"))) {
			break
		}
	}
	return ranking
}

func (c *Cascade) rankAt(depth int, longhand string) Ranking {
	var ranking Ranking
	for _, declared := range c.levels[depth] {
		if c.sets(declared.Name, longhand) {
			ranking = append(ranking, Entry{Declaration: declared, Depth: depth})
		}
	}
	slices.SortFunc(ranking, func(a, b Entry) int {
		order, _ := compare(b.Declaration, a.Declaration)
		return order
	})
	var winner *Declaration
	for at, entry := range ranking {
		switch {
		case entry.Invalid:
			ranking[at].Loss = "invalid value"
		case winner == nil || winner.revertsTo(entry.Declaration):
			winner = entry.Declaration
		default:
			_, ranking[at].Loss = compare(winner, entry.Declaration)
		}
	}
	// One default that another overrides is of no interest.
	defaults := 0
	return slices.DeleteFunc(ranking, func(entry Entry) bool {
		defaults += rankOf(entry.Origin == BrowserDefault)
		return entry.Origin == BrowserDefault && defaults > 1 && entry.Loss != ""
	})
}

func (c *Cascade) sets(name, longhand string) bool {
	if name == "all" {
		return !isCustom(longhand) && longhand != "direction" && longhand != "unicode-bidi"
	}
	return name == longhand || slices.Contains(c.longhands[name], longhand)
}

func (d *Declaration) revertsTo(weaker *Declaration) bool {
	switch strings.ToLower(d.Value) {
	case "revert":
		return weaker.Origin == BrowserDefault
	case "revert-layer":
		return weaker.Origin != d.Origin || weaker.tree != d.tree || weaker.layer != d.layer
	}
	return false
}

func rankOf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// compare returns a positive number if `a` is stronger, and what `b` then lacks.
func compare(a, b *Declaration) (order int, loss string) {
	// Importance turns the order of origins, trees and layers around.
	sign := 1 - 2*rankOf(a.Important)
	has := func(origin Origin) int { return rankOf(a.Origin == origin) - rankOf(b.Origin == origin) }
	switch {
	case a.Important != b.Important:
		return rankOf(a.Important) - rankOf(b.Important), "not !important"
	case has(BrowserDefault) != 0 && a.Important:
		return has(BrowserDefault), "the browser insists"
	case has(BrowserDefault) != 0:
		return -has(BrowserDefault), "overridden"
	case has(HTMLAttribute) != 0:
		return -has(HTMLAttribute), "overridden"
	case a.tree != b.tree && a.Important:
		return b.tree - a.tree, "!important inside the shadow tree comes first"
	case a.tree != b.tree:
		return a.tree - b.tree, "styles from outside the shadow tree come first"
	case has(StyleAttribute) != 0:
		return has(StyleAttribute), "the style attribute comes first"
	case a.layer != b.layer:
		return sign * (a.layer - b.layer), lossOfLayer(a, b)
	case a.specificity != b.specificity:
		return slices.Compare(a.specificity[:], b.specificity[:]), "less specific"
	case a.isScoped && a.Conditions != b.Conditions:
		return a.order - b.order, "its @scope is no nearer"
	}
	return a.order - b.order, "earlier"
}

func lossOfLayer(winner, loser *Declaration) string {
	switch {
	case loser.Important:
		return "!important in the earlier @layer " + winner.layerName + " comes first"
	case winner.layerName == "":
		return "in @layer " + loser.layerName + ", below rules in no layer"
	}
	return "@layer " + loser.layerName + " is below " + winner.layerName
}

// ValueFor returns what the declaration gives one of its longhands, or "" if that cannot be told.
func (c *Cascade) ValueFor(declared *Declaration, longhand string) string {
	if len(c.longhands[declared.Name]) <= 1 {
		return declared.Value
	}
	if len(declared.Variables()) > 0 {
		return ""
	}
	return declared.parts[longhand]
}

// Variables lists the custom properties that the value uses.
func (d *Declaration) Variables() (names []string) {
	for _, use := range variableUse.FindAllStringSubmatch(d.Value, -1) {
		names = append(names, use[1])
	}
	return names
}
