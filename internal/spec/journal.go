package spec

import (
	"encoding/json"
	"fmt"
	"slices"

	"qz/internal/browser"
	"qz/internal/browser/event"
	"qz/internal/flow"
	"qz/internal/store"
	"qz/internal/words"
)

func (t *translator) readEntry() {
	entry := t.entry
	if entry.Kind == store.KindCheck {
		t.cannot("is a check that a script computed: %s", words.Line(entry.Text, 120))
	}
	if entry.Kind != store.KindCall {
		return
	}
	if t.hasEvent(event.Certificate) {
		t.setOption("ignoreHTTPSErrors", "true")
	}
	switch replay := t.Tools.Replay(entry).(type) {
	case flow.Actions:
		t.readActions()
	case flow.Check:
		t.readCheck()
	case flow.Navigation:
		t.readNavigation(replay)
	case flow.Script, flow.SkillRun:
		// Its calls follow it in the journal.
	default:
		if entry.Code == "" {
			t.readOther(replay)
		}
	}
}

// readOther reads a call that succeeded, and is neither an action, a check nor a navigation.
func (t *translator) readOther(replay flow.Replay) {
	switch replay := replay.(type) {
	case flow.Omit:
		if replay.Person {
			t.cannot("asked the person to do something")
		}
	case flow.Call:
		t.readCall(replay)
	case flow.Evaluation:
		t.readEvaluation(replay)
	case flow.Extraction:
		t.readExtraction()
	case flow.Method:
		if replay.Effect == flow.Acts {
			t.cannot("has no equal in Playwright: %s", replay.Label)
		} else if replay.Effect != flow.Looks {
			t.leaveOut(words.Quote(replay.Label) + " neither acts nor checks")
		}
	default:
		t.cannot("calls %s, which has no equal in Playwright", t.entry.Tool)
	}
}

func (t *translator) readCall(call flow.Call) {
	switch intent := call.Intent.(type) {
	case Answer:
		t.answerDialog(intent)
	case AddMock:
		t.addMock(intent)
	case ClearMocks:
		t.clearMocks(intent)
	case browser.Emulation:
		t.emulate(intent)
	default:
		if call.Effect == flow.Acts || call.Effect == flow.Prepares {
			t.cannot("has no equal in Playwright: %s", call.Label)
		} else {
			t.leaveOut(words.Quote(call.Label) + " neither acts nor checks")
		}
	}
}

func (t *translator) readEvaluation(replay flow.Evaluation) {
	var args struct {
		Code, Target string
		Args         json.RawMessage
	}
	if !t.decode(&args) || !replay.MayChangePage(args.Code) {
		return
	}
	subject := t.page()
	if element := t.element(0, "target"); element != nil {
		subject = t.locatorOf(element)
	} else if args.Target != "" {
		t.cannot("runs code on an element that the journal does not describe")
		return
	}
	given := t.literal(args.Code)
	if args.Args != nil {
		given += ", JSON.parse(" + t.literal(string(args.Args)) + ")"
	}
	t.addStep(fmt.Sprintf("await %s(%s, %s);", t.helper("runInPage"), subject, given))
	t.isBusy = true
}

func (t *translator) readExtraction() {
	var args struct{ Next string }
	if t.decode(&args) && args.Next != "" {
		t.cannot("reads a list across its pages")
		return
	}
	t.leaveOut("it only reads rows")
}

// decode reads the present call's arguments. If the journal lacks them, the test fails there.
func (t *translator) decode(args any) bool {
	if json.Unmarshal(t.entry.Args, args) != nil {
		t.cannot("had arguments that were too large for the journal")
		return false
	}
	return true
}

func (t *translator) hasEvent(kind event.Kind) bool {
	return slices.ContainsFunc(t.entry.Facts.Events, func(each store.Event) bool { return each.Kind == kind })
}

// element returns the latest element that a step of the present call used in one way, or nil.
func (t *translator) element(step int, use string) *store.Element {
	for _, element := range slices.Backward(t.entry.Elements) {
		if element.Step == step && element.Use == use {
			return &element
		}
	}
	return nil
}

// seenElement is an element that an earlier call used or found.
type seenElement struct {
	store.Element
	tab string
}

func (t *translator) rememberElements() {
	for _, element := range t.entry.Elements {
		t.seen = append(t.seen, seenElement{element, t.entry.Tab})
	}
}

// seenBefore returns the latest earlier element of the present tab that passes a test, or nil.
func (t *translator) seenBefore(test func(store.Element) bool) *store.Element {
	for _, each := range slices.Backward(t.seen) {
		if each.tab == t.entry.Tab && test(each.Element) {
			return &each.Element
		}
	}
	return nil
}
