// Package cascade ranks the declarations that match an element, and says why each of the others loses.
package cascade

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

var (
	importantMark = regexp.MustCompile(`(?i)\s*!\s*important\s*$`)
	// fromShadowTree matches a selector with which a shadow tree styles an element outside itself.
	fromShadowTree = regexp.MustCompile(`::slotted\(|^:host(-context)?(\(.*\))?$`)
)

// Matched is the reply to CSS.getMatchedStylesForNode. Its rules come with the weakest first, if nothing is important.
type Matched struct {
	MatchedCSSRules              []ruleMatch
	InlineStyle, AttributesStyle style
	// Inherited holds the same for each ancestor, the parent first.
	Inherited []Matched
}

type ruleMatch struct {
	MatchingSelectors []int
	Rule              struct {
		Origin                string
		OriginTreeScopeNodeID int
		SelectorList          struct{ Selectors []selector }
		// NestingSelectors and the conditions come with the innermost first.
		NestingSelectors                                        []string
		Layers, Media, ContainerQueries, Scopes, StartingStyles []condition
		Style                                                   style
	}
}

type selector struct {
	Text        string
	Specificity struct{ A, B, C int }
}

func (s selector) weight() [3]int { return [3]int{s.Specificity.A, s.Specificity.B, s.Specificity.C} }

type condition struct {
	Text, StyleSheetID string
	Range              position
}

type position struct{ StartLine, StartColumn int }

// style lists the properties as they are written, each with a Range, and then the longhands that the browser kept.
type style struct {
	StyleSheetID  string
	CSSProperties []property
}

type property struct {
	Name, Value         string
	Important, Disabled bool
	ParsedOk            *bool
	Range               *position
	LonghandProperties  []struct{ Name, Value string }
}

// Origin says what kind of style a declaration is in.
type Origin string

// The origins.
const (
	BrowserDefault Origin = "browser default"
	// HTMLAttribute is one such as an image's width.
	HTMLAttribute  Origin = "HTML attribute"
	StyleSheet     Origin = "style sheet"
	StyleAttribute Origin = "style attribute"
)

// Declaration is one property with its value, in a rule or an attribute.
type Declaration struct {
	Name, Value        string
	Important, Invalid bool
	Origin             Origin
	// Selector is the one that matches, with those of the rules around it. Conditions are the at-rules around it.
	Selector, Conditions string
	// Sheet is a style sheet's id. Line and Column are in that, from 1, or 0 if they are not known.
	Sheet        string
	Line, Column int

	// parts holds what a shorthand gives each longhand, if the browser can tell.
	parts       map[string]string
	layerName   string
	isScoped    bool
	specificity [3]int
	// tree, layer and order rise with the strength that they give a declaration which is not important.
	tree, layer, order int
}

// Names lists the properties that are declared for the element and its ancestors, except for custom ones.
func (m Matched) Names() []string {
	names := map[string]bool{}
	for _, level := range append([]Matched{m}, m.Inherited...) {
		for _, declared := range level.declarations() {
			if !isCustom(declared.Name) {
				names[declared.Name] = true
			}
		}
	}
	return slices.Collect(maps.Keys(names))
}

func isCustom(name string) bool { return strings.HasPrefix(name, "--") }

// declarations lists the element's own.
func (m Matched) declarations() []*Declaration {
	all := m.AttributesStyle.declarations(Declaration{Origin: HTMLAttribute})
	inline := Declaration{Origin: StyleAttribute, tree: 1}
	var tree, layer, lastTree int
	var lastLayer string
	for _, match := range m.MatchedCSSRules {
		// Such a rule gives only the value from which a transition starts.
		if len(match.Rule.StartingStyles) > 0 {
			continue
		}
		rule, layerKey := match.describe()
		if rule.Origin == StyleSheet {
			// Trees are two apart, which leaves room for a style attribute whose own tree has no rule.
			if tree == 0 || match.Rule.OriginTreeScopeNodeID != lastTree {
				tree += 2
			}
			if layerKey != lastLayer {
				layer++
			}
			rule.tree, rule.layer, lastTree, lastLayer = tree, layer, match.Rule.OriginTreeScopeNodeID, layerKey
			if fromShadowTree.MatchString(rule.Selector) {
				inline.tree = tree + 1
			} else if !strings.Contains(rule.Selector, "::part(") {
				inline.tree = tree
			}
		}
		all = append(all, match.Rule.Style.declarations(rule)...)
	}
	all = append(all, m.InlineStyle.declarations(inline)...)
	for at, declared := range all {
		declared.order = at
	}
	return all
}

// describe returns what a rule's declarations have in common, and a key that tells its layer from others.
func (m ruleMatch) describe() (rule Declaration, layerKey string) {
	rule.Origin, rule.isScoped = StyleSheet, len(m.Rule.Scopes) > 0
	if m.Rule.Origin == "user-agent" {
		rule.Origin = BrowserDefault
	}
	for _, at := range m.MatchingSelectors {
		if at >= len(m.Rule.SelectorList.Selectors) {
			continue
		}
		matching := m.Rule.SelectorList.Selectors[at]
		if weight := matching.weight(); rule.Selector == "" || slices.Compare(weight[:], rule.specificity[:]) > 0 {
			rule.Selector, rule.specificity = matching.Text, weight
		}
	}
	for _, outer := range m.Rule.NestingSelectors {
		if strings.Contains(outer, ",") {
			outer = ":is(" + outer + ")"
		}
		rule.Selector = Nest(outer, rule.Selector)
	}
	var layers, conditions []string
	for _, layer := range m.Rule.Layers {
		layers = append(layers, cmp.Or(layer.Text, "(unnamed)"))
		layerKey += "." + cmp.Or(layer.Text, fmt.Sprint(layer))
	}
	rule.layerName = strings.Join(layers, ".")
	for at, list := range [][]condition{m.Rule.Media, m.Rule.ContainerQueries, m.Rule.Scopes} {
		for _, each := range slices.Backward(list) {
			conditions = append(conditions, []string{"@media ", "@container ", "@scope "}[at]+each.Text)
		}
	}
	rule.Conditions = strings.Join(conditions, " ")
	return rule, layerKey
}

// Nest returns what a selector means inside the rule of another.
func Nest(outer, inner string) string {
	if strings.Contains(inner, "&") {
		return strings.ReplaceAll(inner, "&", outer)
	}
	return strings.TrimSpace(outer + " " + inner)
}

func (s style) declarations(rule Declaration) []*Declaration {
	isWritten := slices.ContainsFunc(s.CSSProperties, func(each property) bool { return each.Range != nil })
	var all []*Declaration
	for _, each := range s.CSSProperties {
		if each.Disabled || (isWritten && each.Range == nil) {
			continue
		}
		declared := rule
		declared.Sheet = s.StyleSheetID
		declared.Name, declared.Value = each.Name, strings.TrimSpace(importantMark.ReplaceAllString(each.Value, ""))
		if !isCustom(each.Name) {
			declared.Name = strings.ToLower(each.Name)
		}
		declared.Important, declared.Invalid = each.Important, each.ParsedOk != nil && !*each.ParsedOk
		if each.Range != nil && rule.Origin == StyleSheet {
			declared.Line, declared.Column = each.Range.StartLine+1, each.Range.StartColumn+1
		}
		declared.parts = map[string]string{}
		for _, part := range each.LonghandProperties {
			declared.parts[part.Name] = importantMark.ReplaceAllString(part.Value, "")
		}
		all = append(all, &declared)
	}
	return all
}
