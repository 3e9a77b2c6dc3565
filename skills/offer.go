package skills

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"qz/internal/words"
)

const (
	mostOffered = 8
	// stemLength lets "reviews" meet "review", and keeps short words such as "the" out.
	stemLength = 4
)

func stemsOf(text string) (stems []string) {
	for _, word := range strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if stem, _ := words.Split(word, stemLength+1); words.Len(word) >= stemLength {
			stems = append(stems, strings.TrimSuffix(stem, "s"))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(stems)))
}

// likeness counts a domain in the goal most, and a word of the Skill's name more than one of its description.
func (s *Skill) likeness(goal string) (score int) {
	wanted := stemsOf(goal)
	for weight, text := range map[int]string{2: s.Name, 1: s.Description} {
		score += weight * len(slices.DeleteFunc(stemsOf(text), func(stem string) bool { return !slices.Contains(wanted, stem) }))
	}
	if slices.ContainsFunc(s.Domains, func(domain string) bool {
		return strings.Contains(strings.ToLower(goal), strings.TrimPrefix(domain, "*."))
	}) {
		score += 10
	}
	return score
}

// Offer describes the Skills that may fit a goal, best first. One that the person has not agreed to is a stranger's text, and is left out.
func (l Library) Offer(goal string) string {
	all, _ := l.List()
	all = slices.DeleteFunc(all, func(skill *Skill) bool { return !skill.Allowed || skill.likeness(goal) < 2 })
	slices.SortStableFunc(all, func(a, b *Skill) int { return b.likeness(goal) - a.likeness(goal) })
	if len(all) == 0 {
		return ""
	}
	lines := []string{"Skills that may fit; load_skill shows one:"}
	for _, skill := range all[:min(len(all), mostOffered)] {
		lines = append(lines, fmt.Sprintf("- %s: %s", skill.Name, words.Line(skill.Description, 300)))
	}
	return strings.Join(lines, "\n")
}
