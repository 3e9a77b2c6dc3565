package tools

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"qz/catalog"
	"qz/internal/browser"
	"qz/internal/session"
	"qz/internal/words"
)

const usualEntries = 50

type logsArgs struct {
	Kind       string `json:"kind,omitempty" enum:"console,network,refused" doc:"Default: errors of all kinds first, then the console."`
	ErrorsOnly bool   `json:"errorsOnly,omitempty"`
	Pattern    string `json:"pattern,omitempty" doc:"A regex."`
	Request    int    `json:"request,omitempty" doc:"A request's number: its headers and bodies."`
	Limit      int    `json:"limit,omitempty"`
	Offset     int    `json:"offset,omitempty"`
	catalog.TabRef
}

func (a logsArgs) filter() (*regexp.Regexp, error) {
	pattern, err := regexp.Compile("(?i)" + a.Pattern)
	if err != nil {
		return nil, invalid("pattern is not a regular expression: %s.", words.Clip(err.Error(), 200))
	}
	return pattern, nil
}

func (a logsArgs) Check() error {
	_, err := a.filter()
	return err
}

var logsTool = catalog.Tool[logsArgs, logsResult]{
	Name:     "logs",
	Title:    "Read console and network logs",
	Doc:      "The tab's console messages or requests, errors first, repeats folded. Receipts already tell of new errors.",
	ReadOnly: true,
	// Logs are most wanted from a tab that is frozen or has a dialog open, so the call must not wait for it.
	Queue:   unqueued[logsArgs],
	Run:     runLogs,
	Summary: summaryIs[logsArgs]("Read the logs"),
}

type logsResult struct {
	Entries  []browser.LogEntry `json:"entries"`
	Total    int                `json:"total"`
	Dropped  int                `json:"dropped,omitempty"`
	Exchange *browser.Exchange  `json:"request,omitempty"`

	offset, room int
}

func runLogs(ctx context.Context, call *catalog.Call, args logsArgs) (result logsResult, err error) {
	result = logsResult{offset: args.Offset, room: call.Room}
	if args.Request > 0 {
		if result.Exchange, err = call.Tab.Exchange(ctx, args.Request); err == nil {
			for _, password := range call.Session.Passwords() {
				result.Exchange.Hide(password)
			}
		}
		return result, err
	}
	var entries []browser.LogEntry
	if args.Kind == "network" || args.Kind == "refused" {
		entries, result.Dropped = call.Tab.Requests(args.Kind == "refused")
	} else {
		entries, result.Dropped = call.Tab.Console()
	}
	if args.Kind == "" {
		requests, _ := call.Tab.Requests(false)
		failed := slices.DeleteFunc(requests, func(entry browser.LogEntry) bool { return !entry.Error })
		entries = append(failed, entries...)
	}
	pattern, err := args.filter()
	var errors, others []browser.LogEntry
	for _, entry := range entries {
		// Otherwise a pattern could find a password letter by letter.
		entry.Text = session.MaskURLs(call.Session, entry.Text)
		if matches := pattern.MatchString(entry.Text); matches && entry.Error {
			errors = append(errors, entry)
		} else if matches && !args.ErrorsOnly {
			others = append(others, entry)
		}
	}
	entries = slices.Concat(errors, others)
	result.Total = len(entries)
	entries = entries[min(args.Offset, len(entries)):]
	result.Entries = append([]browser.LogEntry{}, entries[:min(cmp.Or(args.Limit, usualEntries), len(entries))]...)
	return result, err
}

func (r logsResult) Text() catalog.Text {
	if r.Exchange != nil {
		return catalog.Text{Page: exchangeText(r.Exchange)}
	}
	lines := make([]string, len(r.Entries))
	for at, entry := range r.Entries {
		lines[at] = entry.Text
		if entry.Request > 0 {
			lines[at] = fmt.Sprintf("#%d %s", entry.Request, entry.Text)
		}
		if entry.Count > 1 {
			lines[at] += fmt.Sprintf(" (×%d)", entry.Count)
		}
	}
	lines = fitting(lines, r.room)
	text := catalog.Text{Page: strings.Join(lines, "\n"), Tail: continuation(r.offset+len(lines), r.Total)}
	if len(lines) == 0 {
		text.Lead = "No entries."
	}
	if r.Dropped > 0 {
		text.Lead = words.Join(" ", text.Lead, fmt.Sprintf("%d older entries are no longer kept.", r.Dropped))
	}
	return text
}

func exchangeText(exchange *browser.Exchange) string {
	lines := []string{fmt.Sprintf("%s %s", exchange.Method, exchange.URL)}
	add := func(headers map[string]string, body string) {
		for _, name := range slices.Sorted(maps.Keys(headers)) {
			lines = append(lines, name+": "+words.Clip(headers[name], 300))
		}
		if body != "" {
			lines = append(lines, "", body)
		}
	}
	add(exchange.RequestHeaders, exchange.RequestBody)
	lines = append(lines, "", "response: "+exchange.Outcome)
	add(exchange.ResponseHeaders, exchange.ResponseBody)
	return strings.Join(lines, "\n")
}
