package page

import (
	"context"
	"fmt"
	"time"

	"qz/internal/browser/engine"
)

// axeLoadTime is how long a busy machine may take to compile axe-core.
const axeLoadTime = 3 * time.Second

var (
	hasAxe             = question[bool]("hasAxe")
	checkAccessibility = survey[AccessibilityRequest, Accessibility]("checkAccessibility")
)

// AccessibilityRequest gives the longest time to take, and how many elements to describe for each rule.
type AccessibilityRequest struct {
	Limit    Milliseconds `json:"limit"`
	Elements int          `json:"elements"`
}

func (r AccessibilityRequest) waits() time.Duration { return r.Limit.Duration() }

// Accessibility is what axe-core found in one document.
type Accessibility struct {
	Violations []Violation `json:"violations"`
	// Undecided counts, for each rule, the elements that a person must judge.
	Undecided map[string]int `json:"undecided"`
	// Unfinished lists the rules that did not get to all their elements in time.
	Unfinished []string `json:"unfinished"`
	// Satisfies lists the rules for a whole page that a frame's content meets.
	Satisfies []string `json:"satisfies"`
	// IsErrorPage is true for a frame that did not load.
	IsErrorPage bool `json:"isErrorPage"`
}

// Violation is a rule of axe-core, and the elements that break it.
type Violation struct {
	Rule     string    `json:"rule"`
	Impact   string    `json:"impact"`
	Help     string    `json:"help"`
	Count    int       `json:"count"`
	Elements []Culprit `json:"elements"`
}

// Culprit is an element that an audit names. Mention holds its token.
type Culprit struct {
	Token   string `json:"token"`
	Mention string `json:"mention"`
	Cause   string `json:"cause"`
}

// CheckAccessibility runs axe-core in a document, or in the elements of `scope`, but not in their frames. `script`
// runs in the inspector's world, where the page's Content-Security-Policy does not apply.
func CheckAccessibility(
	ctx context.Context, doc Document, script string, request AccessibilityRequest, scope []int,
) (Accessibility, error) {
	isLoaded, err := hasAxe(ctx, doc)
	if err == nil && !isLoaded {
		err = doc.inspector().loadAxe(ctx, script)
	}
	if err != nil {
		return Accessibility{}, err
	}
	reply, _, err := checkAccessibility(ctx, doc, request, scope)
	return reply, err
}

func (i *Inspector) loadAxe(ctx context.Context, script string) error {
	var reply evaluation
	err := i.guard(ctx, axeLoadTime, func(ctx context.Context) error {
		const wrapper = "function () { this.loadAxe(function (setTimeout, module, define) {\n%s\n}) }"
		call := engine.Params{"objectId": i.object, "functionDeclaration": fmt.Sprintf(wrapper, script)}
		return i.session.Send(ctx, "Runtime.callFunctionOn", call, &reply)
	})
	if err != nil {
		return err
	}
	return reply.thrown()
}
