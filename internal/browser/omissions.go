package browser

import (
	"fmt"
	"strings"

	"qz/internal/words"
)

// omissions counts the parts of a page that were not looked at. No absence is claimed while there are any.
type omissions struct {
	silentFrames, skippedFrames int
	// skippedScopes counts the matches of a query's `within` that are past the limit.
	skippedScopes int
}

func (o *omissions) add(more omissions) {
	o.silentFrames += more.silentFrames
	o.skippedFrames += more.skippedFrames
	o.skippedScopes += more.skippedScopes
}

// frames counts the frames that were left out for either reason.
func (o omissions) frames() int { return o.silentFrames + o.skippedFrames }

// String is empty if nothing was left out.
func (o omissions) String() string {
	var reasons []string
	if o.silentFrames > 0 {
		reasons = append(reasons, words.Count(o.silentFrames, "frame")+" did not answer.")
	}
	if o.skippedFrames > 0 {
		reasons = append(reasons, fmt.Sprintf("Not searched: %s past the limit; give one as within.",
			words.Count(o.skippedFrames, "frame")))
	}
	if o.skippedScopes > 0 {
		reasons = append(reasons, fmt.Sprintf("Not searched: %s of within after the first %d; narrow it.",
			words.Count(o.skippedScopes, "match"), mostScopes))
	}
	return strings.Join(reasons, " ")
}
