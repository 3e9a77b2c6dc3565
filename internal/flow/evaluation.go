package flow

import (
	"regexp"

	"qz/internal/store"
)

// changesPage matches code that probably changes the page, and does not only read it.
var changesPage = regexp.MustCompile(`[.\]]\s*\w*\s*[-+]?=[^=>]|\bfetch\(|` +
	`\.(click|submit|requestSubmit|remove\w*|set[A-Z]\w*|dispatchEvent|scroll\w*|focus|append\w*|clear|\w+State)\(`)

// Evaluation repeats a call as the evaluate method of the page or of a locator.
type Evaluation struct{}

// MayChangePage reports whether code probably does more than read.
func (Evaluation) MayChangePage(code string) bool { return changesPage.MatchString(code) }

func (Evaluation) compile(c *compiler, entry store.Entry, args arguments) {
	added := c.addMethod(entry, "Run code in the page", "evaluate", func(o *op) string {
		if given := args.value("args"); given != nil {
			return quote(args.text("code")) + ", " + o.literal("args", given)
		}
		return quote(args.text("code"))
	})
	if changesPage.MatchString(args.text("code")) {
		added.effect = Acts
	} else {
		added.effect, added.result = Looks, "value"
	}
}
