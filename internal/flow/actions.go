package flow

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"qz/internal/browser/durable"
	"qz/internal/fault"
	"qz/internal/store"
	"qz/internal/table"
)

// popupHole stands where an action takes its options, which a popup that it opens adds to.
const popupHole = "\x02"

var (
	handleInCode = regexp.MustCompile(`\bt\d+\.\d+\b`)
	maskedSecret = regexp.MustCompile(`^<secret>(\w+)</secret>$`)
	verbs        = map[string]string{
		"click": "Click", "doubleClick": "Double-click", "rightClick": "Right-click", "hover": "Hover over", "fill": "Fill", "type": "Type into",
		"press": "Press a key in", "select": "Select", "check": "Tick", "uncheck": "Untick", "scroll": "Scroll to", "drag": "Drag", "upload": "Upload to",
	}
)

func isHandle(target string) bool {
	return handleInCode.MatchString(target) && !strings.HasPrefix(target, "css:")
}

// readActions keeps the steps that were done, those of a call that then failed too.
func (c *compiler) readActions(entry store.Entry, args arguments) error {
	var given []json.RawMessage
	if _ = json.Unmarshal(args.value("steps"), &given); len(given) == 0 {
		given = []json.RawMessage{entry.Args}
	}
	if entry.Args == nil && entry.Done > 0 {
		return fault.New(fault.LimitExceeded, "the arguments of step %d were too large for the journal.", entry.Step).Advise("Give code, or a later since.")
	}
	done := entry.Done
	if entry.EnterHeld {
		done++
	}
	for at := range min(done, len(given)) {
		step := argumentsOf(given[at])
		if at == entry.Done {
			step = arguments(step.without("submit waitFor"))
		}
		if verbs[step.text("action")] != "" {
			c.readAction(entry, at+1, step)
			c.byAction[fmt.Sprint(entry.Tab, " ", entry.Action+at)] = c.ops[len(c.ops)-1]
		}
	}
	return nil
}

func (c *compiler) readAction(entry store.Entry, number int, step arguments) {
	action, element := step.text("action"), pinned(entry, number, "")
	byPixel := step.isSet("x") || step.isSet("y") || (action == "drag" && pinned(entry, number, "destination") == nil)
	if byPixel {
		c.add(entry, "Take a screenshot to aim by").shape = tabHole + ".screenshot()"
		c.doubt("Step %d aims at a pixel, which lasts only while the layout does.", entry.Step)
	}
	if element != nil {
		c.params.nameRow(element.Query, step.text("row"))
		c.guardPlace(entry, element.Query)
	}
	if destination := pinned(entry, number, "destination"); destination != nil {
		c.guardPlace(entry, destination.Query)
	}
	added := c.add(entry, verbs[action])
	added.acts = action != "hover" && action != "scroll"
	if element == nil || byPixel || (action == "scroll" && step.isSet("value")) {
		c.writeCall(added, element, step)
		return
	}
	if element.Role != "button" && element.Role != "link" {
		added.subject = element.Name
	}
	subject := added.locator(element.Query)
	given := c.givenTo(added, entry, number, step)
	options := slices.DeleteFunc(step.without(queryArguments+" action value secret files to x y steps"), func(cell table.Cell) bool {
		return !step.isSet(cell.Column) || cell.Value.String() == "popup"
	})
	method := map[string]string{"scroll": "scrollIntoView", "drag": "dragTo"}[action]
	method = "." + cmp.Or(method, action)
	if choice := c.params.switchFor(action, element.Name); choice != "" {
		method, added.label[0] = fmt.Sprintf(`[%s ? "check" : "uncheck"]`, choice), "Set"
	}
	added.shape = fmt.Sprintf("%s%s(%s%s%s)", subject, method, given, popupHole, strings.Join(added.properties(options), ", "))
}

// guardPlace has a replay stop where an element is known only by its place, and the number of its twins has changed.
func (c *compiler) guardPlace(entry store.Entry, query *durable.Query) {
	if query.CSS != "" {
		c.doubt("Step %d finds its element by CSS, which may not last.", entry.Step)
	} else if query.Position > 0 {
		c.doubt("Step %d finds its element by its place among %d that look alike.", entry.Step, query.Of)
		all := *query
		all.Position = 0
		guard := c.add(entry, "Count")
		guard.shape = fmt.Sprintf("%s.wait({ count: %d })", guard.locator(&all), query.Of)
	}
}

// writeCall is for an action that no locator's method can do.
func (c *compiler) writeCall(added *op, element *store.Element, step arguments) {
	properties := []string{"tab: " + tabHole + ".tabRef"}
	if element != nil {
		properties = append(properties, fmt.Sprintf("target: (await %s.inspect()).target", added.locator(element.Query)))
	} else {
		added.label = []any{map[bool]string{true: "Press " + step.text("value"), false: strings.Fields(verbs[step.text("action")])[0]}[step.text("action") == "press"]}
	}
	added.shape = fmt.Sprintf(`qz.call("locate", %s)`, braces(append(properties, added.properties(step.without(queryArguments+" steps"))...)))
}

// givenTo writes what an action's method takes before its options.
func (c *compiler) givenTo(added *op, entry store.Entry, number int, step arguments) string {
	value, secret := step.text("value"), step.text("secret")
	if masked := maskedSecret.FindStringSubmatch(value); masked != nil {
		secret = masked[1]
	}
	switch action := step.text("action"); {
	case secret != "":
		if !slices.Contains(c.secrets, secret) {
			c.secrets = append(c.secrets, secret)
		}
		return fmt.Sprintf("{ secret: %s }", quote(secret))
	case action == "drag":
		added.label, added.subject = append(added.label, " to"), ""
		destination := pinned(entry, number, "destination").Query
		return added.locator(destination)
	case action == "upload":
		return added.literal("files", step.value("files"))
	case action == "select" && strings.HasPrefix(value, "[") && json.Valid([]byte(value)):
		return added.literal("value", table.Value(value))
	case action == "select" && entry.Labels[number] != "":
		c.params.rename(value, entry.Labels[number])
		return added.text("value", entry.Labels[number])
	case action == "press":
		return quote(value)
	case action == "fill" || action == "type" || action == "select":
		return added.text("value", value)
	}
	return ""
}
