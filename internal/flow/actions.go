package flow

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"qz/internal/browser/durable"
	"qz/internal/store"
	"qz/internal/table"
)

const (
	// popupHole marks where an action's options go. If the action opens a popup, more options are added there.
	popupHole = "\x02"
	// onlyStep is the number of an action in its entry, once Tidy has given each action an entry of its own.
	onlyStep = 1
)

var (
	handleInCode = regexp.MustCompile(`\bt\d+\.\d+\b`)
	maskedSecret = regexp.MustCompile(`^<secret>(\w+)</secret>$`)
	// verbs begin the names of steps. An action that has none is not replayed.
	verbs = map[string]string{
		"click":       "Click",
		"doubleClick": "Double-click",
		"rightClick":  "Right-click",
		"hover":       "Hover over",
		"fill":        "Fill",
		"type":        "Type into",
		"press":       "Press a key in",
		"paste":       "Paste into",
		"selectText":  "Select text in",
		"expand":      "Expand",
		"collapse":    "Collapse",
		"select":      "Select",
		"check":       "Tick",
		"uncheck":     "Untick",
		"scroll":      "Scroll to",
		"drag":        "Drag",
		"upload":      "Upload to",
	}
)

func isHandle(target string) bool {
	return handleInCode.MatchString(target) && !strings.HasPrefix(target, "css:")
}

// Actions repeats each step of a call as a locator's method. It keeps the steps that were done, even if a later
// step failed.
type Actions struct{}

func (Actions) compile(c *compiler, entry store.Entry, args arguments) {
	if entry.Args == nil && entry.Done > 0 {
		c.failTooLarge(entry)
		return
	}
	if entry.EnterHeld {
		args = arguments(args.without("submit waitFor"))
	} else if entry.Done == 0 {
		return
	}
	if verbs[args.text("action")] != "" && canRepeat(c, entry, args) {
		c.readAction(entry, args)
		c.byAction[tabAction{entry.Tab, entry.Action}] = c.ops[len(c.ops)-1]
	}
}

// canRepeat is false for an optional step that was skipped, if it named its element by a handle or had text to enter.
// The journal hides such text, since its field was never seen and may be a password's.
func canRepeat(c *compiler, entry store.Entry, step arguments) bool {
	if !step.isSet("optional") || pinned(entry, onlyStep, "") != nil {
		return true
	}
	usesHandle := isHandle(step.text("target")) || isHandle(step.text("within")) || isHandle(step.text("to"))
	if usesHandle || slices.Contains([]string{"fill", "type", "paste"}, step.text("action")) {
		c.warn("Step %d skipped an optional %s, which the Skill leaves out.", entry.Step, step.text("action"))
		return false
	}
	return true
}

// methodFor returns the name of the locator's method for an action.
func methodFor(action string) string {
	switch action {
	case "scroll":
		return "scrollIntoView"
	case "drag":
		return "dragTo"
	}
	return action
}

func (c *compiler) readAction(entry store.Entry, step arguments) {
	action, element := step.text("action"), pinned(entry, onlyStep, "")
	byPixel := step.isSet("x") || step.isSet("y") || (action == "drag" && pinned(entry, onlyStep, "destination") == nil)
	if byPixel {
		c.add(entry, "Take a screenshot to aim by").shape = tabHole + ".screenshot()"
		c.warn("Step %d aims at a pixel, which lasts only while the layout does.", entry.Step)
	}
	if element != nil {
		c.params.nameRow(element.Query, step.text("row"))
		c.guardPlace(entry, element.Query)
	}
	if destination := pinned(entry, onlyStep, "destination"); destination != nil {
		c.guardPlace(entry, destination.Query)
	}
	added := c.add(entry, verbs[action])
	if action != "hover" && action != "scroll" {
		added.effect = Acts
	}
	if element == nil || byPixel || (action == "scroll" && step.isSet("value")) {
		c.writeRawAction(added, entry, element, step)
		return
	}
	if element.Role != "button" && element.Role != "link" {
		added.subject = element.Name
	}
	added.element = element
	subject := added.locator(c.steadied(entry, element))
	given := c.givenTo(added, entry, step)
	options := step.without(queryArguments + " action value secret files to x y steps")
	options = slices.DeleteFunc(options, func(cell table.Cell) bool {
		return !step.isSet(cell.Column) || cell.Value.String() == "popup"
	})
	method := "." + methodFor(action)
	if choice := c.params.switchFor(action, element.Name); choice != "" {
		method, added.label[0] = fmt.Sprintf(`[%s ? "check" : "uncheck"]`, choice), "Set"
	}
	properties := strings.Join(added.properties(options), ", ")
	added.shape = fmt.Sprintf("%s%s(%s%s%s)", subject, method, given, popupHole, properties)
}

// guardPlace handles an element that is known only by its position among identical ones. It adds a step that stops
// the replay if their number has changed.
func (c *compiler) guardPlace(entry store.Entry, query *durable.Query) {
	if query.CSS != "" {
		c.warn("Step %d finds its element by CSS, which may not last.", entry.Step)
	} else if query.Position > 0 {
		c.warn("Step %d finds its element by its place among %d that look alike.", entry.Step, query.Of)
		all := *query
		all.Position = 0
		guard := c.add(entry, "Count")
		guard.shape = fmt.Sprintf("%s.wait({ count: %d })", guard.locator(&all), query.Of)
	}
}

// writeRawAction uses qz.call, for an action that no method of a locator can do.
func (c *compiler) writeRawAction(added *op, entry store.Entry, element *store.Element, step arguments) {
	properties := []string{"tab: " + tabHole + ".tabRef"}
	switch action := step.text("action"); {
	case element != nil:
		properties = append(properties, "target: "+added.handleOf(c.steadied(entry, element)))
	case action == "press":
		added.label = []any{"Press " + step.text("value")}
	default:
		added.label = []any{strings.Fields(verbs[action])[0]}
	}
	omitted := queryArguments + " steps"
	// An optional step that was skipped has no element, and keeps its query as it was given.
	if element == nil && step.isSet("optional") {
		omitted = "tab steps"
	}
	properties = append(properties, added.properties(step.without(omitted))...)
	added.shape = fmt.Sprintf("qz.call(%s, %s)", quote(entry.Tool), braces(properties))
}

// givenTo writes the argument that an action's method takes before its options.
func (c *compiler) givenTo(added *op, entry store.Entry, step arguments) string {
	value, secret := step.text("value"), step.text("secret")
	if masked := maskedSecret.FindStringSubmatch(value); masked != nil && slices.Contains(c.maskable, masked[1]) {
		secret = masked[1]
	}
	if value == hidden && added.element.Password && c.params.areSecrets {
		secret = c.params.secretFor(added.element.Name)
	}
	switch action := step.text("action"); {
	case secret != "":
		if !slices.Contains(c.secrets, secret) {
			c.secrets = append(c.secrets, secret)
		}
		return fmt.Sprintf("{ secret: %s }", quote(secret))
	case action == "drag":
		added.label, added.subject = append(added.label, " to"), ""
		destination := pinned(entry, onlyStep, "destination").Query
		return added.locator(destination)
	case action == "upload":
		return added.literal("files", step.value("files"))
	case action == "select" && strings.HasPrefix(value, "[") && json.Valid([]byte(value)):
		return added.literal("value", table.Value(value))
	case action == "select" && entry.Labels[onlyStep] != "":
		c.params.rename(value, entry.Labels[onlyStep])
		return added.text("value", entry.Labels[onlyStep])
	case action == "press":
		return quote(value)
	case slices.Contains([]string{"fill", "type", "select", "paste", "selectText"}, action):
		return added.text("value", value)
	}
	return ""
}
