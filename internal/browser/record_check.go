package browser

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"qz/internal/browser/page"
	"qz/internal/words"
)

const (
	mostSoughtValues = 4
	// A shorter text would be found by chance, and a longer one is often shown cut off.
	shortestCue, longestCue = 4, 120
)

var (
	wordWithDigit = regexp.MustCompile(`\S*\d\S*`)
	notWordy      = regexp.MustCompile(`[^\pL\pN]+`)
)

// EndCheck is something that held when the recording ended, and did not hold before its last action. So a replay in
// which that action comes to nothing fails it. At least one of Text, URL and Gone is set.
type EndCheck struct {
	Tab       *Tab
	Text, URL string
	// Gone is the element of the last action, if that led to a page without it, and the URL cannot tell so.
	Gone *Query
}

// soughtValues returns the texts that the person has entered which a page may go on to show, such as a new item's
// title. The caller holds the recorder's lock.
func (r *Recorder) soughtValues() []string {
	values := []string{}
	for _, step := range slices.Backward(r.steps) {
		isEntered := (step.Action == "fill" || step.HasText) && !step.Password
		if isEntered && isCueLength(step.Value) && len(values) < mostSoughtValues && !slices.Contains(values, step.Value) {
			values = append(values, step.Value)
		}
	}
	slices.Reverse(values)
	return values
}

func isCueLength(text string) bool {
	return words.Len(text) >= shortestCue && words.Len(text) <= longestCue && !strings.Contains(text, "\n")
}

// endCheck returns nil if the last action left no sign. One that sets a field needs none: a replay reads it back.
func (r *Recorder) endCheck(steps []*RecordedStep) *EndCheck {
	var last *RecordedStep
	hasMovedSince := false
	for _, step := range slices.Backward(steps) {
		hasMovedSince = hasMovedSince || step.Move != ""
		if step.Action != "" && step.Action != "hover" {
			last = step
			break
		}
	}
	if last == nil || last.Replaces {
		return nil
	}
	in := r.tabs[steps[len(steps)-1].Tab]
	// A popup that closed before the others would not be there to check.
	if in.opener != nil && in.Ending() != nil {
		return nil
	}
	check := &EndCheck{Tab: in.Tab}
	if pattern := addressPattern(in.Info().URL, steps); !hasMovedSince && !urlMatches(pattern, last.From) {
		check.URL = pattern
	}
	kinds := []page.CueKind{page.ValueCue, page.NoticeCue}
	// These may name whatever the arguments led to, so they are the last resort.
	if check.URL == "" && !hasMovedSince {
		kinds = append(kinds, page.AnswerCue, page.HeadingCue)
	}
	check.Text = newText(kinds, last.before, in.cues)
	if check.URL == "" && last == steps[len(steps)-1] && last.outcome.lacksTarget {
		query, _ := queryByName(last.Target)
		check.Gone = &query
	}
	if check.Text == "" && check.URL == "" && check.Gone == nil {
		return nil
	}
	return check
}

// newText returns a text that shows now and did not before, of the first kind that has one.
func newText(kinds []page.CueKind, before, now []page.Cue) string {
	for _, kind := range kinds {
		for _, cue := range now {
			text := cue.Text
			if kind != page.ValueCue {
				text = steadyPart(text)
			}
			showedIt := func(old page.Cue) bool { return strings.Contains(strings.ToLower(old.Text), strings.ToLower(text)) }
			isUnderWay := strings.HasSuffix(cue.Text, "…") || strings.HasSuffix(cue.Text, "...")
			if cue.Kind == kind && isCueLength(text) && !isUnderWay && !slices.ContainsFunc(before, showedIt) {
				return text
			}
		}
	}
	return ""
}

// steadyPart returns the longest run of a text's words that has no number, date or id.
func steadyPart(text string) string {
	longest := slices.MaxFunc(wordWithDigit.Split(text, -1), func(a, b string) int { return len(a) - len(b) })
	return strings.TrimSpace(longest)
}

// addressPattern returns a URL's path or route, with * for each part that is an id or is made of what was entered.
func addressPattern(address string, steps []*RecordedStep) string {
	parsed, err := url.Parse(address)
	if err != nil || !isWebAddress(address) {
		return ""
	}
	path := parsed.Path
	if route, _, _ := strings.Cut(parsed.Fragment, "?"); strings.HasPrefix(route, "/") {
		path = route
	}
	plain := func(text string) string { return strings.ToLower(notWordy.ReplaceAllString(text, "")) }
	parts := strings.Split(path, "/")
	for at, part := range parts {
		isMadeOf := func(step *RecordedStep) bool {
			return plain(step.Value) != "" && step.Action != "press" && strings.Contains(plain(part), plain(step.Value))
		}
		if strings.ContainsFunc(part, unicode.IsDigit) || slices.ContainsFunc(steps, isMadeOf) {
			parts[at] = "*"
		}
	}
	pattern := strings.Join(parts, "/")
	// A pattern with * is matched against the end of the whole URL, and this one would match nearly any.
	if strings.Contains(pattern, "*") && (!urlMatches(pattern, address) || plain(pattern) == "") {
		return ""
	}
	return pattern
}
