package flow

import (
	"fmt"
	"slices"
	"strings"
)

// mostSignInSteps allows for a user's name on a page of its own, a password, a checkbox, and the clicks between.
const mostSignInSteps = 7

// signIn holds the first and the last action of the sign-in with which a run begins. A profile that is signed in
// already is not asked again, so a flow takes those steps only if it is. The zero value is for a run with none.
type signIn struct {
	first, last tabAction
	// step is that of the last in the journal.
	step int
}

func (m *move) id() tabAction { return tabAction{m.Tab, m.Action} }

func (m *move) typesPassword() bool {
	return m.setsField() && m.element() != nil && m.element().Password
}

// findSignIn also makes the click optional that led to the form.
func (all moves) findSignIn() signIn {
	working := all.working()
	first := slices.IndexFunc(working, (*move).setsField)
	password := slices.IndexFunc(working, (*move).typesPassword)
	if password < 0 || working[first].element() == nil {
		return signIn{}
	}
	last := password + slices.IndexFunc(working[password:], (*move).submits)
	if last < password || last-first >= mostSignInSteps || !working[first:last+1].isOneSignIn() {
		return signIn{}
	}
	if !all.showSignIn(working[first : last+1]) {
		return signIn{}
	}
	// With nothing after it, a replay that skipped the sign-in would have proved nothing.
	if !slices.ContainsFunc(working[last+1:], isWork) {
		return signIn{}
	}
	// A click that only put the focus into the first field belongs to the form.
	if first > 0 && working[first-1].hasElementOf(working[first]) {
		first--
	}
	before := slices.DeleteFunc(slices.Clone(working[:first]), func(each *move) bool {
		return each.action() == "" || each.args.isSet("optional")
	})
	if len(before) > 1 {
		return signIn{}
	} else if len(before) == 1 && before[0].isPlainClick() {
		before[0].makeOptional()
	}
	return signIn{working[first].id(), working[last].id(), working[last].Step}
}

// showSignIn reports whether the pages around a form make it a sign-in, and not a setting with a password. It has to
// be the main thing on its page, or lead to another. A form with no user's name has to do both.
func (all moves) showSignIn(form moves) bool {
	asked := false
	for _, each := range all[:slices.Index(all, form[0])].inTab(form[0].Tab) {
		if each.Facts.Page.URL != "" {
			asked = each.Facts.Page.SignIn
		}
	}
	// The page of a call with several steps is known only for its last.
	sent := form[len(form)-1]
	ledOn := slices.ContainsFunc(all, func(each *move) bool {
		return each.Step == sent.Step && (each.From != "" || each.Facts.Page.URL != "") && !each.Facts.Page.SignIn
	})
	hasUser := slices.ContainsFunc(form, func(each *move) bool { return each.typesText() && !each.typesPassword() })
	return (asked && ledOn) || (hasUser && (asked || ledOn))
}

// isOneSignIn is true for actions in one tab that type one password, and at most two other texts.
func (all moves) isOneSignIn() bool {
	passwords, texts := 0, 0
	for _, each := range all {
		switch {
		case each.Tab != all[0].Tab || each.action() == "":
			return false
		case each.typesPassword():
			passwords++
		case each.typesText():
			texts++
		}
	}
	return passwords == 1 && texts <= 2
}

// dropWrongPasswords leaves out a try at a sign-in that was directly followed by another.
func (all moves) dropWrongPasswords() {
	working := all.working()
	for at, try := range working {
		sent := at + slices.IndexFunc(working[at:], (*move).submits)
		if !try.typesPassword() || try.inScript || sent < at || !working[at:sent+1].isOneSignIn() {
			continue
		}
		again := working[sent+1:]
		if end := slices.IndexFunc(again, func(each *move) bool { return !each.setsField() }); end >= 0 {
			again = again[:end]
		}
		if !slices.ContainsFunc(again, try.hasElementOf) {
			continue
		}
		// With another name, it is the same form for somebody else, as when users are added.
		given, isForAnother := moves{try, working[sent]}, false
		for before := at - 1; before >= 0 && working[before].setsField() && !working[before].submits(); before-- {
			if refill := slices.IndexFunc(again, working[before].hasElementOf); refill >= 0 {
				given = append(given, working[before])
				isForAnother = isForAnother || again[refill].args.text("value") != working[before].args.text("value")
			}
		}
		if !isForAnother && sent-at <= 2 && !slices.ContainsFunc(working[at+1:sent+1], (*move).typesText) {
			given.drop()
		}
	}
}

func (m *move) typesText() bool { return m.action() == "fill" || m.action() == "type" }

// arrange puts the ops into blocks: the sign-in, the loops, and the single steps.
func (c *compiler) arrange(ops []*op, steps signIn) []block {
	first, last := slices.Index(ops, c.byAction[steps.first]), slices.Index(ops, c.byAction[steps.last])
	if first < 0 || last < first || ops[first].element == nil || ops[first].element.Query.Position > 0 {
		return fold(ops, c.params, namesTakenBy(ops))
	}
	form := ops[first]
	look := &op{step: form.step, tab: form.tab, effect: Prepares}
	look.shape = look.locator(form.element.Query) + ".inspect({ optional: true })"
	look.label = []any{"Look for the sign-in form"}
	names := namesTakenBy(ops)
	return slices.Concat(
		fold(ops[:first], c.params, names),
		[]block{{ops: ops[first : last+1], condition: look}},
		fold(ops[last+1:], c.params, names),
	)
}

// signInCode writes the block of a sign-in.
func (c *compiler) signInCode(b block) string {
	b.condition.result = "signInForm"
	code := "\n" + b.condition.code("") + "if (signInForm) {\n"
	for _, one := range b.ops {
		code += one.code("  ")
	}
	for _, each := range c.params.bindings {
		isTyped := func(one *op) bool {
			return slices.ContainsFunc(one.leaves, func(given *leaf) bool { return given.template == "${"+each.expression+"}" })
		}
		// Skipping the sign-in for another user would do the work in the wrong account.
		if each.owner.Type == "text" && slices.ContainsFunc(b.ops, isTyped) {
			name := strings.TrimPrefix(each.expression, "args.")
			message := "The page asks for no sign-in, so it may be signed in with another " + name + ". Sign out first."
			code += fmt.Sprintf("} else if (%s !== %s) {\n  throw new Error(%s);\n",
				each.expression, quote(each.literal), quote(message))
		}
	}
	const skipped = "The page asked for no sign-in, so the run went on as whoever was signed in."
	return code + "} else {\n  qz.finding(" + quote(skipped) + ");\n}\n\n"
}
