package browser

import (
	"context"
	"fmt"
	"slices"

	"qz/internal/browser/page"
)

const listedShortfalls = 5

// surveyMarkup reads a scope's markup. If that shows editors, it captures their text and reads again.
func surveyMarkup(ctx context.Context, from scope, request page.MarkupRequest) (*surveyed[page.Markup], error) {
	answer, err := survey(ctx, from, page.ReadMarkup, request)
	if err != nil {
		return nil, err
	}
	isUncaptured := func(each page.Shortfall) bool { return each.Kind == page.Uncaptured }
	hasCaptured := false
	for _, each := range answer.all() {
		if slices.ContainsFunc(each.reply.Shortfalls, isUncaptured) {
			// If this fails, the next reading says what is missing.
			_ = page.CaptureEditors(ctx, each.doc, page.WholeDocument)
			hasCaptured = true
		}
	}
	if !hasCaptured {
		return answer, nil
	}
	request.Captured = true
	return survey(ctx, from, page.ReadMarkup, request)
}

// missingFrom has a sentence for each place of which a reading has only a part.
func (t *Tab) missingFrom(answer *surveyed[page.Markup]) (sentences []string) {
	for _, markup := range answer.replies() {
		for _, each := range markup.Shortfalls {
			sentences = append(sentences, t.withHandles(each.Mention)+" "+describeShortfall(each))
		}
	}
	if more := len(sentences) - listedShortfalls; more > 0 {
		sentences = append(sentences[:listedShortfalls], fmt.Sprintf("… and %d more like these.", more))
	}
	return sentences
}

func describeShortfall(shortfall page.Shortfall) string {
	switch shortfall.Kind {
	case page.SomeLines:
		return fmt.Sprintf("has about %d lines, and only %d are here.", shortfall.Total, shortfall.Given)
	case page.PartOfPane:
		return fmt.Sprintf("draws only about %d%% of its content. Scroll it, or use extract with scroll.", shortfall.Given)
	case page.OnlyPicture:
		return "is drawn as a picture, which screenshot shows."
	}
	return "gave only the lines that are in view. Scroll it for any others."
}
