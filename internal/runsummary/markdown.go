package runsummary

import (
	"fmt"
	"strings"

	"qz/internal/report"
	"qz/internal/store"
	"qz/internal/words"
)

// With these limits, a summary stays below the 65,536 characters of a comment on GitHub.
const (
	markdownFailures = 20
	markdownItems    = 50
	markdownDetails  = 3
	markdownChars    = 250
)

// code makes a code span. Within one, a page's text makes no link, picture, tag or mention of a person.
func code(text string) string {
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}

// pageText returns a text that may come from a page as a code span of one line, or "" if there is none.
func pageText(text string) string {
	// A long run of backticks would need a fence that is too long for some renderers.
	text = oneLine(text, markdownChars)
	for strings.Contains(text, "``") {
		text = strings.ReplaceAll(text, "``", "` `")
	}
	if text == "" {
		return ""
	}
	return code(text)
}

// Markdown returns the summary for a pull request, or for the page of a CI job.
func (s Summary) Markdown() string {
	mark, verdict := "✅", "passed"
	if s.failed {
		mark, verdict = "❌", "failed"
	} else if len(s.overview.Findings) > 0 {
		mark, verdict = "⚠️", "passed, with findings"
	}
	parts := []string{
		fmt.Sprintf("## %s %s %s", mark, s.skill, verdict),
		words.Join(" ", fmt.Sprintf("In %s: %s.", s.seconds(), s.tally(pageText)), s.mockNote()),
		section("What failed", s.overview.Failures, markdownFailures, failureItem),
	}
	if s.signIn != "" {
		parts = append(parts, "It landed on a sign-in page: "+pageText(s.signIn))
	}
	parts = append(parts, s.advice...)
	if s.hint != "" {
		parts = append(parts, pageText(s.hint))
	}
	parts = append(parts,
		section("Findings", s.overview.Findings, markdownItems, pageText),
		section("Refused", s.overview.Refusals, markdownItems, func(refused store.Refusal) string {
			return fmt.Sprintf("%s is %s (%s)", pageText(refused.Place), refused.Reason, words.Count(refused.Count, "request"))
		}),
		strings.Join(s.cures, " "),
		"Every step and picture is in the run's `reports/report.html`.")
	return words.Join("\n\n", parts...) + "\n"
}

func section[T any](title string, items []T, limit int, item func(T) string) string {
	return list("### "+title+"\n", items, limit, func(each T) string { return "- " + item(each) }, "- … and %d more")
}

func failureItem(failure report.Failure) string {
	details, _ := first(failure.Details, markdownDetails)
	lines := []string{words.Join(" on ", pageText(failure.Name), pageText(failure.URL)), pageText(failure.Why)}
	for _, detail := range details {
		lines = append(lines, pageText(detail))
	}
	return words.Join("\n  - ", lines...)
}
