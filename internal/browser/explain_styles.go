package browser

import (
	"cmp"
	"context"
	"regexp"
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

// plainValue matches a value that the browser writes in only one way, so that another text is another value.
var plainValue = regexp.MustCompile(`^([a-z-]+|-?\d+(px)?|rgba?\([\d., ]+\))$`)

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
		lines = append(lines, "  … "+words.Count(s.MoreLosers, "losing rule")+" not shown")
	}
	for _, note := range s.Notes {
		lines = append(lines, "  "+note)
	}
	return lines
}

func (s *Style) keepWinners() {
	all := len(s.Rules)
	s.Rules = slices.DeleteFunc(s.Rules, func(rule StyleRule) bool { return !rule.Wins })
	s.MoreLosers += all - len(s.Rules)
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
			if !slices.Contains(properties, property) {
				style.keepWinners()
			}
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
		if slices.Contains(values.Longhands[property], "all") {
			return fault.New(fault.InvalidArguments, "styles takes the names of properties, not all.")
		}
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

// standingsIn ranks the declarations of each of a property's longhands, and joins the rankings.
func (r *ruleReader) standingsIn(
	ctx context.Context, element *styledElement, property string, values page.Styles,
) (standings []*standing, notes []string) {
	longhands, noted := values.Longhands[property], map[string][]string{}
	for _, longhand := range longhands {
		ranking := element.rank(longhand, values)
		if note := r.verify(ctx, element, ranking, longhand, values); note != "" {
			if noted[note] = append(noted[note], longhand); len(noted[note]) == 1 {
				notes = append(notes, note)
			}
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
	for at, note := range notes {
		if len(noted[note]) < len(longhands) {
			note = strings.Join(noted[note], ", ") + ": " + note
		}
		notes[at] = r.tab.pageWords(note, styleValueChars)
	}
	return standings, notes
}

func (r *ruleReader) styleOf(
	ctx context.Context, element *styledElement, property string, values page.Styles,
) (style Style, variables []string) {
	standings, notes := r.standingsIn(ctx, element, property, values)
	style = Style{Property: property, Rules: []StyleRule{}, Notes: notes}
	style.Value = r.tab.pageWords(values.Values[property].Resolved, styleValueChars)
	var losers []StyleRule
	for _, each := range standings {
		// One overridden default says enough.
		isDefault := func(rule StyleRule) bool { return rule.origin == cascade.BrowserDefault }
		isLostDefault := each.Loss != "" && each.Origin == cascade.BrowserDefault
		if isLostDefault && (each.Value == "" || slices.ContainsFunc(losers, isDefault)) {
			continue
		}
		if each.Loss != "" && len(losers) == listedLosers {
			style.MoreLosers++
			continue
		}
		rule := r.describe(ctx, element, each.Entry)
		if ancestor, isKnown := element.ancestorAt(each.Depth, values); isKnown {
			rule.InheritedFrom = r.tab.withHandles(ancestor.Mention)
		} else if each.Depth > 0 {
			rule.InheritedFrom = "an ancestor"
		}
		if !rule.Wins {
			losers = append(losers, rule)
			continue
		}
		if each.lost {
			rule.Reason = words.Clip("only "+strings.Join(each.won, ", "), selectorChars)
		}
		// A rule whose text the browser lacks comes as longhands, which would fill the result.
		if last := len(style.Rules) - 1; last >= 0 && rule.joins(style.Rules[last]) {
			style.Rules[last].Declaration = words.Clip(style.Rules[last].Declaration+"; "+rule.Declaration, selectorChars)
			continue
		}
		style.Rules, variables = append(style.Rules, rule), append(variables, each.Variables()...)
	}
	if len(style.Rules) == 0 && len(notes) == 0 {
		style.Notes = []string{"no rule sets it"}
	}
	style.Rules = append(style.Rules, losers...)
	return style, variables
}

func (r StyleRule) joins(other StyleRule) bool {
	return !r.isWritten && !other.isWritten && r.Reason == "" && other.Source == r.Source && other.Selector == r.Selector
}

func (e *styledElement) rank(longhand string, values page.Styles) cascade.Ranking {
	unseen := max(e.Ancestors()-len(values.Ancestors), 0)
	return e.Rank(longhand, values.Values[longhand].SharedWith+unseen)
}

// ancestorAt knows none if the browser has also counted ancestors in its own shadow trees, as inside <details>.
func (e *styledElement) ancestorAt(depth int, values page.Styles) (page.Ancestor, bool) {
	if depth == 0 || e.Ancestors() != len(values.Ancestors) {
		return page.Ancestor{}, false
	}
	return values.Ancestors[depth-1], true
}

// verify checks a ranking against the value that the element has. It marks a winner that does not give that value as
// a loser, and returns what else there is to say.
func (r *ruleReader) verify(
	ctx context.Context, element *styledElement, ranking cascade.Ranking, longhand string, values page.Styles,
) string {
	winner, isSet := ranking.Source()
	value := values.Values[longhand]
	var loss, note string
	ancestor, isKnown := element.ancestorAt(winner.Depth, values)
	switch {
	case value.Animation != "" && (!isSet || winner.Depth > 0):
		loss, note = "animated", value.Animation+" gives the value"
	case isSet && winner.Depth == 0:
		loss, note = element.contradiction(ctx, winner, longhand, value)
	case isKnown:
		// The declaration may be relative to its own element, so it is checked there.
		if outer, err := r.styled(ctx, elementRef{element.doc, ancestor.Ref}); err == nil {
			if there, err := outer.readStyles(ctx, []string{longhand}, nil); err == nil {
				loss, note = outer.contradiction(ctx, winner, longhand, there.Values[longhand])
			}
		}
	}
	for at := range ranking {
		ranking[at].Loss = cmp.Or(ranking[at].Loss, loss)
	}
	return note
}

// contradiction says why the strongest of the element's declarations does not give its value, if it does not.
func (e *styledElement) contradiction(
	ctx context.Context, winner cascade.Entry, longhand string, value page.StyleValue,
) (loss, note string) {
	if value.Animation != "" && (value.IsTransition || !winner.Important) {
		return "animated", value.Animation + " gives the value"
	}
	if len(winner.Variables()) > 0 && !strings.HasPrefix(longhand, "--") {
		request := page.DeclarationRequest{Ref: e.ref, Name: winner.Name, Value: winner.Value}
		if loss, _ := page.VariableFault(ctx, e.doc, request); loss != "" {
			return loss, "so the value is the inherited or initial one"
		}
	}
	declared := e.ValueFor(winner.Declaration, longhand)
	if value.Caveat != "" || declared == "" || value.Agrees(declared) || strings.HasPrefix(longhand, "--") {
		return "", value.Caveat
	}
	resolved, err := e.styles.Resolve(ctx, e.node, longhand, declared)
	isComparable := plainValue.MatchString(resolved) && plainValue.MatchString(value.Computed)
	if err != nil || value.Agrees(resolved) || !isComparable {
		return "", ""
	}
	return "the browser overrules it", value.Adjustment
}
