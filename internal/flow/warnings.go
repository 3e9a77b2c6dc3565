package flow

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"qz/internal/store"
	"qz/internal/words"
)

func listOfSteps(names []string) string {
	return words.Clip(strings.Join(slices.Compact(names), "; "), 300)
}

// warnOfFixedLists names the list parameters that did not become loops.
func (c *compiler) warnOfFixedLists() {
	for _, one := range c.params.all {
		if c.params.isFixedList(one) {
			c.warn("%s did not become a loop, and takes just %s. For a loop, do the same steps for each of two or more.",
				one.Name, words.Count(len(itemsOf(one.Example)), "item"))
		}
	}
}

// warnOfCoincidences names the parameters that may have matched a text only by chance.
func (c *compiler) warnOfCoincidences(ops []*op) {
	for _, each := range c.params.bindings {
		var places []string
		fields := 0
		use := regexp.MustCompile(regexp.QuoteMeta(each.expression) + `\b`)
		for _, one := range ops {
			for _, given := range one.leaves {
				for range use.FindAllString(given.template, -1) {
					places = append(places, one.words())
					if given.argument == "value" && one.effect == Acts {
						fields++
					}
				}
			}
		}
		if len(places) > 1 && (each.isShort() || fields > 1) && each.owner.Type != "password" {
			c.warn("%s stands in %d places: %s. If one of them is a coincidence, mend flow.js.",
				strings.TrimPrefix(each.expression, "args."), len(places), listOfSteps(places))
		}
	}
}

// warnOfKeptItems names the steps outside a loop that still use an item of the list which the saved run had.
func (c *compiler) warnOfKeptItems(blocks []block) {
	for _, one := range c.params.all {
		isItem := func(given *leaf) bool {
			return given.template == "" && slices.ContainsFunc(c.params.bindings, func(each *binding) bool {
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
			c.warn("Outside its loop, this run's items of %s stay as they are in: %s. "+
				"Give such a value a parameter of its own, or mend flow.js.", one.Name, listOfSteps(places))
		}
	}
}

// warnOfLeftovers warns if the last check looks for a text that every run types. The saved run has left that
// on the page, so it would be there even if a replay did nothing.
func (c *compiler) warnOfLeftovers(ops []*op) {
	typed, last := map[string]bool{}, (*op)(nil)
	for _, one := range ops {
		for _, each := range one.leaves {
			if one.effect == Acts && each.argument == "value" && each.template == "" {
				typed[each.text] = true
			}
		}
		isTyped := func(each *leaf) bool { return each.argument != "value" && each.template == "" && typed[each.text] }
		if one.isCheck && slices.ContainsFunc(one.leaves, isTyped) {
			last = one
		} else if one.effect == Acts || one.effect == Proves {
			last = nil
		}
	}
	if last != nil {
		c.warn("Step %d checks for a text that this run entered, and may have left there. Make that text a parameter.",
			last.step)
	}
}

// tokenInQuery finds a value in a URL that is named like a credential.
var tokenInQuery = regexp.MustCompile(`(?i)[?&#](\w*(?:token|secret|api_?key|signature))=[^&$]`)

// warnOfTokens names the steps that would write a credential into the flow, as a part of a URL.
func (c *compiler) warnOfTokens(ops []*op) {
	for _, one := range ops {
		for _, each := range one.leaves {
			if found := tokenInQuery.FindStringSubmatch(cmp.Or(each.template, each.text)); found != nil {
				c.warn("Step %d writes the value of %s= into flow.js. If that is a secret, do not share the Skill.",
					one.step, found[1])
			}
		}
	}
}

// UncheckedEnd is the warning of a flow that ends with no check. Its advice is for an agent.
const UncheckedEnd = "No check follows the last action, so a replay cannot tell that it worked. " +
	"Use expect, and save again with overwrite."

// warnOfUncheckedEnd warns if no check follows the last action.
func (c *compiler) warnOfUncheckedEnd(ops []*op) {
	for _, one := range slices.Backward(ops) {
		if one.onlyReports {
			continue
		}
		switch one.effect {
		case Proves:
			return
		case Acts:
			c.warn("%s", UncheckedEnd)
			return
		}
	}
}

// markIncomplete keeps a flow from running until someone has looked at it. Without a lost step, a replay could send
// a form half filled, and report success.
func (c *compiler) markIncomplete(flow *Flow, gap *store.Gap) {
	message := "This Skill is incomplete. " + gap.String() + " Add what is missing to flow.js, and remove its throw."
	flow.Code = strings.Replace(flow.Code, firstLine+"\n", firstLine+"\nthrow new Error("+quote(message)+");\n", 1)
	c.warn("%s", message)
}
