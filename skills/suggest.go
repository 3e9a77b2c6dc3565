package skills

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"qz/internal/words"
)

const (
	maxOffered = 8
	// stemLength is the shortest word that counts, which leaves out words such as "the". Longer words are cut to one
	// character more and lose a final "s", so that "reviews" matches "review".
	stemLength = 4
)

func stemsOf(text string) (stems []string) {
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for _, word := range strings.FieldsFunc(strings.ToLower(text), isSeparator) {
		if words.Len(word) >= stemLength {
			stem, _ := words.Split(word, stemLength+1)
			stems = append(stems, strings.TrimSuffix(stem, "s"))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(stems)))
}

// relevance scores how well the Skill fits a goal. One of its domains in the goal counts most, then a word of its name,
// then a word of its description.
func (s *Skill) relevance(goal string) int {
	wanted := stemsOf(goal)
	shared := func(text string) (count int) {
		for _, stem := range stemsOf(text) {
			if slices.Contains(wanted, stem) {
				count++
			}
		}
		return count
	}
	inGoal := func(domain string) bool {
		return strings.Contains(strings.ToLower(goal), strings.TrimPrefix(domain, "*."))
	}
	score := 2*shared(s.Name) + shared(s.Description)
	if slices.ContainsFunc(s.Domains, inGoal) {
		score += 10
	}
	return score
}

// Offer describes the Skills that may fit a goal, best first. It leaves out Skills that lack the person's consent,
// because their text is untrusted.
func (l Library) Offer(goal string) string {
	all, _ := l.List()
	all = slices.DeleteFunc(all, func(skill *Skill) bool { return !skill.Allowed || skill.relevance(goal) < 2 })
	slices.SortStableFunc(all, func(a, b *Skill) int { return b.relevance(goal) - a.relevance(goal) })
	if len(all) == 0 {
		return ""
	}
	lines := []string{"Skills that may fit; load_skill shows one:"}
	for _, skill := range all[:min(len(all), maxOffered)] {
		lines = append(lines, fmt.Sprintf("- %s: %s", skill.Name, words.Line(skill.Description, 300)))
	}
	return strings.Join(lines, "\n")
}
