package browser

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"qz/internal/browser/cascade"
	"qz/internal/browser/page"
	"qz/internal/fault"
	"qz/internal/words"
)

const (
	listedLosers    = 4
	mostVariables   = 6
	styleValueChars = 200
)

// Style is a property's value in an element, and the rules behind it.
type Style struct {
	Property string `json:"property"`
	Value    string `json:"value"`
	// Rules has those that win first.
	Rules []StyleRule `json:"rules"`
	// MoreLosers counts the losing rules that are not listed.
	MoreLosers int `json:"moreLosers,omitempty"`
	// Notes say what else decides the value.
	Notes []string `json:"notes,omitempty"`
}

func (s Style) lines() []string {
	lines := []string{s.Property + ": " + cmp.Or(s.Value, "(no value)")}
	for _, rule := range s.Rules {
		verdict := "loses"
		if rule.Wins {
			verdict = "wins"
		}
		if rule.Reason != "" {
			verdict += " (" + rule.Reason + ")"
		}
		if rule.InheritedFrom != "" && rule.Wins {
			verdict += ", inherited from " + rule.InheritedFrom
		}
		lines = append(lines, "  "+verdict+": "+rule.String())
	}
	if s.MoreLosers > 0 {
		lines = append(lines, fmt.Sprintf("  … %d more lose", s.MoreLosers))
	}
	for _, note := range s.Notes {
		lines = append(lines, "  "+note)
	}
	return lines
}

// stylesOf explains properties, and after them the custom properties that their winning rules use.
func (r *ruleReader) stylesOf(ctx context.Context, subject elementRef, properties []string) ([]Style, error) {
	var styles []Style
	known := slices.Clone(properties)
	for next := properties; len(next) > 0; {
		values, err := subject.readStyles(ctx, next, nil)
		if err == nil {
			err = checkProperties(next, values)
		}
		if err != nil {
			return nil, err
		}
		element, err := r.styled(ctx, subject)
		if err != nil {
			return nil, err
		}
		explained := len(known)
		for _, property := range next {
			style, variables := r.styleOf(ctx, element, property, values)
			styles = append(styles, style)
			for _, name := range variables {
				if !slices.Contains(known, name) && len(known) < len(properties)+mostVariables {
					known = append(known, name)
				}
			}
		}
		next = known[explained:]
	}
	return styles, nil
}

func checkProperties(properties []string, values page.Styles) error {
	for _, property := range properties {
		if len(values.Longhands[property]) > 0 {
			continue
		}
		failure := fault.New(fault.InvalidArguments, "the browser knows no CSS property %s.", words.Quote(property))
		if similar := values.Similar[property]; similar != "" {
			return failure.Advise("Did you mean %s?", similar)
		}
		return failure.Advise("Give names such as color, margin or --brand.")
	}
	return nil
}

// standing is how one declaration fares in all the longhands of a property.
type standing struct {
	cascade.Entry
	won  []string
	lost bool
}

func (r *ruleReader) styleOf(
	ctx context.Context, element *styledElement, property string, values page.Styles,
) (style Style, variables []string) {
	style = Style{Property: property, Rules: []StyleRule{}}
	style.Value = r.tab.pageWords(values.Values[property].Resolved, styleValueChars)
	var standings []*standing
	for _, longhand := range values.Longhands[property] {
		value := values.Values[longhand]
		ranking := element.Rank(longhand, value.SharedWith)
		note := element.overrule(ctx, ranking, longhand, value)
		if note = r.tab.pageWords(note, styleValueChars); note != "" && !slices.Contains(style.Notes, note) {
			style.Notes = append(style.Notes, note)
		}
		for _, entry := range ranking {
			at := slices.IndexFunc(standings, func(known *standing) bool { return known.Declaration == entry.Declaration })
			if at < 0 {
				at, standings = len(standings), append(standings, &standing{Entry: entry})
			}
			if entry.Loss == "" {
				standings[at].won, standings[at].Loss = append(standings[at].won, longhand), ""
			} else {
				standings[at].lost = true
			}
		}
	}
	var winners, losers []StyleRule
	for _, each := range standings {
		if each.Loss != "" && len(losers) == listedLosers {
			style.MoreLosers++
			continue
		}
		rule := r.describe(ctx, element, each.Entry)
		if each.Depth > 0 {
			rule.InheritedFrom = "an ancestor"
			// The browser also counts the ancestors in its own shadow trees.
			if element.Ancestors() == len(values.Ancestors) {
				rule.InheritedFrom = r.tab.withHandles(values.Ancestors[each.Depth-1])
			}
		}
		if !rule.Wins {
			losers = append(losers, rule)
			continue
		}
		if each.lost {
			rule.Reason = words.Clip("only "+strings.Join(each.won, ", "), selectorChars)
		}
		winners, variables = append(winners, rule), append(variables, each.Variables()...)
	}
	style.Rules = append(append(style.Rules, winners...), losers...)
	if len(winners) == 0 && len(style.Notes) == 0 {
		style.Notes = []string{"no rule sets it"}
	}
	return style, variables
}

// overrule checks a ranking against the value that the element has. It marks a winner that does not give that value
// as a loser, and returns what else there is to say.
func (e *styledElement) overrule(
	ctx context.Context, ranking cascade.Ranking, longhand string, value page.StyleValue,
) (note string) {
	lose := func(loss string) {
		for at := range ranking {
			ranking[at].Loss = cmp.Or(ranking[at].Loss, loss)
		}
	}
	winner, isSet := ranking.Source()
	if value.Animation != "" && (value.IsTransition || !isSet || !winner.Important || winner.Depth > 0) {
		lose("animated")
		return value.Animation + " gives the value"
	}
	if !isSet || value.Caveat != "" {
		if isSet {
			return value.Caveat
		}
		return ""
	}
	if missing := e.missingVariable(ctx, winner); missing != "" {
		lose(missing + " has no value")
		return "so the value is the inherited or initial one"
	}
	declared := e.ValueFor(winner.Declaration, longhand)
	// A custom property is kept as it is written, and an ancestor's value may be relative to that ancestor.
	if declared == "" || winner.Depth > 0 || strings.HasPrefix(longhand, "--") {
		return ""
	}
	resolved, err := e.styles.Resolve(ctx, e.node, longhand, declared)
	if err != nil || value.Agrees(declared) || value.Agrees(resolved) {
		return ""
	}
	lose("the browser uses another value here")
	return value.Adjustment
}

// missingVariable returns a custom property that a declaration needs, and that has no value.
func (e *styledElement) missingVariable(ctx context.Context, winner cascade.Entry) string {
	needed := winner.NeededVariables()
	if len(needed) == 0 || winner.Depth > 0 {
		return ""
	}
	values, err := e.readStyles(ctx, needed, nil)
	at := slices.IndexFunc(needed, func(name string) bool { return values.Values[name].IsUnset })
	if err != nil || at < 0 {
		return ""
	}
	return needed[at]
}
