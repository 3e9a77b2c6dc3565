package tools

import (
	"fmt"
	"net/http"
	"slices"

	"qz/internal/browser/event"
	"qz/internal/script"
	"qz/internal/store"
)

// shortfall is a call that succeeded with less than was asked for: it reached an error page, or left rows unread.
type shortfall struct {
	text, stage string
	// dismissed is true once the script has dealt with it.
	dismissed bool
}

// shortfalls are those of one script, numbered from 1. Each becomes a finding unless the script deals with it:
// it reads the field that shows the shortfall, and then records a finding or a failed check. The SDK tracks that.
type shortfalls []shortfall

// note records the shortfalls of a call. It returns the number of the one that the call's value shows, or 0.
// `stopped` is the reason that an extraction gave for stopping.
func (s *shortfalls) note(facts store.Facts, stopped, stage string) int {
	for _, each := range facts.Events {
		if each.Kind == event.Popup || each.Kind == event.ErrorPage {
			s.notePage(each.Page, stage)
		}
	}
	if facts.Extraction.IsShort() {
		return s.add("Not all rows were read: "+stopped, stage)
	}
	return s.notePage(facts.Page, stage)
}

func (s *shortfalls) notePage(page store.Page, stage string) int {
	if page.Status < http.StatusBadRequest {
		return 0
	}
	return s.add(fmt.Sprintf("%s answered %d", page.URL, page.Status), stage)
}

// add returns the shortfall's number, which a repeat shares. It returns 0 if the list is full.
func (s *shortfalls) add(text, stage string) int {
	isSame := func(known shortfall) bool { return known.text == text && known.stage == stage }
	if at := slices.IndexFunc(*s, isSame); at >= 0 {
		return at + 1
	}
	if len(*s) == keptRemarks {
		return 0
	}
	*s = append(*s, shortfall{text: text, stage: stage})
	return len(*s)
}

// dismiss ignores unknown numbers, because they come from the script's process.
func (s *shortfalls) dismiss(numbers []int) {
	for _, number := range numbers {
		if number >= 1 && number <= len(*s) {
			(*s)[number-1].dismissed = true
		}
	}
}

// findings returns a finding for each shortfall that the script has not dealt with.
func (s *shortfalls) findings() (findings []script.Event) {
	for _, each := range *s {
		if !each.dismissed {
			findings = append(findings, script.Event{Kind: script.Finding, Text: each.text, Stage: each.stage})
		}
	}
	return findings
}
