package skills

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"qz/internal/words"
)

var (
	searchCapabilities = []string{"browser", "public", "secrets", "logins", "none"}
	// fillerWords say nothing about which Skill is meant.
	fillerWords = strings.Fields("a an and for from in into my of on or that the to with")
)

// Search picks Skills by words and by a capability. Either may be empty.
type Search struct {
	Words string
	// Capability is browser, public, secrets, logins or none.
	Capability string
	// ForAgent judges the capability by Access.RunSkill. Otherwise Access.Run counts.
	ForAgent bool
}

// Check returns an error if the capability is not known.
func (q Search) Check() error {
	if q.Capability != "" && !slices.Contains(searchCapabilities, q.Capability) {
		return fmt.Errorf("a capability is one of %s, not %s",
			strings.Join(searchCapabilities, ", "), words.Quote(q.Capability))
	}
	return nil
}

// In returns the Skills that have the capability and every word, best first. If none has every word, it returns those
// that have the most, and isPartial is true.
func (q Search) In(all []*Skill) (found []*Skill, isPartial bool) {
	wanted := searchTerms(q.Words)
	found, most := []*Skill{}, min(len(wanted), 1)
	weights := map[*Skill]int{}
	for _, skill := range all {
		count, weight := skill.match(wanted)
		if count < most || !q.hasCapability(skill) {
			continue
		}
		if count > most {
			found, most = found[:0], count
		}
		found, weights[skill] = append(found, skill), weight
	}
	slices.SortStableFunc(found, func(a, b *Skill) int { return weights[b] - weights[a] })
	return found, len(found) > 0 && most < len(wanted)
}

func (q Search) hasCapability(skill *Skill) bool {
	grant := skill.Access.Run
	if q.ForAgent {
		grant = skill.Access.RunSkill
	}
	switch q.Capability {
	case "browser":
		return grant.browser
	case "public":
		return grant.public
	case "secrets":
		return len(skill.Secrets()) > 0
	case "logins":
		return grant.logins
	case "none":
		return !grant.browser
	}
	return true
}

// searchTerms returns the words of a search without their endings, so that "testing" finds "test".
func searchTerms(text string) (terms []string) {
	all := strings.Fields(strings.ToLower(text))
	for _, word := range all {
		if slices.Contains(fillerWords, word) && len(all) > 1 {
			continue
		}
		if bare := strings.TrimFunc(word, unicode.IsPunct); bare != "" {
			word = bare
		}
		for _, ending := range []string{"ing", "ed", "es", "s"} {
			if stem, found := strings.CutSuffix(word, ending); found && words.Len(stem) >= stemLength {
				word = stem
				break
			}
		}
		terms = append(terms, word)
	}
	return terms
}

// match counts the terms that the Skill has. The weight is higher for those in its name or its sites.
func (s *Skill) match(terms []string) (count, weight int) {
	main := append([]string{s.Name}, s.Domains...)
	if s.Browser != nil {
		main = slices.Concat(main, s.Browser.Sites)
	}
	other := []string{s.Description}
	for _, input := range s.Intake {
		other = append(other, input.ID, input.Prompt)
	}
	for _, term := range terms {
		hasTerm := func(text string) bool { return strings.Contains(strings.ToLower(text), term) }
		if slices.ContainsFunc(main, hasTerm) {
			count, weight = count+1, weight+2
		} else if slices.ContainsFunc(other, hasTerm) {
			count, weight = count+1, weight+1
		}
	}
	return count, weight
}
