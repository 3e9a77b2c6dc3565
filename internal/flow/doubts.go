package flow

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"qz/internal/words"
)

// doubts names the lists that did not become loops, and the values that may stand in a place only by chance.
func (p *parameters) doubts(ops []*op) (doubts []string) {
	for _, one := range p.all {
		if p.isFixedList(one) {
			doubts = append(doubts, fmt.Sprintf("%s did not become a loop, and takes just %s. For a loop, do the same steps for each of two or more.",
				one.Name, words.Count(len(itemsOf(one.Example)), "item")))
		}
	}
	for _, each := range p.bindings {
		var places []string
		fields, taken := 0, regexp.MustCompile(regexp.QuoteMeta(each.expression)+`\b`)
		for _, one := range ops {
			for _, given := range one.leaves {
				for range taken.FindAllString(given.template, -1) {
					places, fields = append(places, one.words()), fields+map[bool]int{true: 1}[given.key == "value" && one.acts]
				}
			}
		}
		if len(places) > 1 && (each.isShort() || fields > 1) && each.owner.Type != "password" {
			doubts = append(doubts, fmt.Sprintf("%s stands in %d places: %s. If one of them is a coincidence, mend flow.js.",
				strings.TrimPrefix(each.expression, "args."), len(places), words.Clip(strings.Join(slices.Compact(places), "; "), 300)))
		}
	}
	return doubts
}

// keptItems names the steps that go on using an item of this run's list, though the list has become a loop.
func (p *parameters) keptItems(blocks []block) (doubts []string) {
	for _, one := range p.all {
		isItem := func(given *leaf) bool {
			return given.template == "" && slices.ContainsFunc(p.bindings, func(each *binding) bool {
				return each.owner == one && !each.isShort() && each.literal == given.text
			})
		}
		var places []string
		for _, each := range blocks {
			if step := each.ops[0]; one.looped && each.head == "" && slices.ContainsFunc(step.leaves, isItem) {
				places = append(places, step.words())
			}
		}
		if len(places) > 0 {
			doubts = append(doubts, fmt.Sprintf("Outside its loop, this run's items of %s stay as they are in: %s. Give such a value a parameter of its own, or mend flow.js.",
				one.Name, words.Clip(strings.Join(slices.Compact(places), "; "), 300)))
		}
	}
	return doubts
}
