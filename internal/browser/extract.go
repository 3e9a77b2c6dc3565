package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"qz/internal/browser/event"
	"qz/internal/fault"
	"qz/internal/table"
	"qz/internal/words"
)

const (
	// storingMargin is kept back from an extraction's deadline, so that what it has is not lost.
	storingMargin  = 3 * time.Second
	largestHarvest = 64 << 20
)

var harvests atomic.Int64

// Extraction asks for the items of a table or list as rows.
type Extraction struct {
	// Rows and Next are targets. Without Rows, it is the page's table.
	Rows, Next string
	// Fields are pairs of a column and its CSS.
	Fields   [][2]string
	Scroll   bool
	Max      int
	Progress func(string)
}

// Harvest is what an extraction found.
type Harvest struct {
	Rows []table.Row
	// Sources holds the URL of each row's page.
	Sources []string
	Pages   int
	// Stopped says why the list's end was not reached, or is empty.
	Stopped string
	// ReachedMax says that the cause was Max.
	ReachedMax bool
	// Missing names the fields that no row has.
	Missing []string
	// Notes and Events may hold the page's words.
	Notes  []string
	Events event.List
}

// crawl is one extraction under way.
type crawl struct {
	Extraction
	Harvest
	tab *Tab
	run int64
	doc *document
	// handle is the element that Rows named, as long as its document lasts; css finds its like afterwards.
	handle elementRef
	css    string
	holds  bool
	next   Query
	// firstLooks tells when `next` has led back to a page that was read.
	firstLooks map[string]bool
	grew       time.Time
	filled     int
	size       int
}

// stop ends a crawl early, with its rows kept.
type stop string

func (s stop) Error() string { return string(s) }

// Extract reads a list to its end. Once it has rows, trouble only stops it early.
func (t *Tab) Extract(call context.Context, wanted Extraction) (Harvest, error) {
	deadline, _ := call.Deadline()
	ctx, cancel := context.WithDeadline(call, deadline.Add(-min(storingMargin, time.Until(deadline)/8)))
	defer cancel()
	ctx, done := t.begin(ctx)
	defer done()
	t.reading = nil
	c := &crawl{Extraction: wanted, tab: t, run: harvests.Add(1), css: strings.TrimPrefix(wanted.Rows, "css:"), firstLooks: map[string]bool{}}
	if err := c.begin(ctx); err != nil {
		return Harvest{}, err
	}
	c.noteEarlierPages(ctx)
	err := c.readAll(Patient(ctx, false))
	if errors.Is(call.Err(), context.Canceled) {
		return Harvest{}, call.Err()
	}
	switch reason, isStop := errors.AsType[stop](err); {
	case isStop:
		c.Stopped = string(reason)
	case err == nil:
		c.noteLeftovers(ctx)
	case isDeadline(context.Cause(ctx)):
		c.Stopped = "time ran out, and a larger timeout would read further"
	default:
		failure := fault.From(err)
		c.Stopped = fmt.Sprintf("%s: %s", failure.Code, strings.TrimSuffix(failure.Message, "."))
		for _, line := range failure.Details {
			c.Events = append(c.Events, event.Event{Kind: event.Detail, Text: line})
		}
	}
	if ctx.Err() == nil {
		_ = tell(ctx, c.doc, "release", nil)
	}
	c.finish()
	return c.Harvest, nil
}

// begin waits for the list's first rows.
func (c *crawl) begin(ctx context.Context) error {
	t := c.tab
	if TabOfHandle(c.Extraction.Rows) != "" {
		element, err := t.only(ctx, c.Extraction.Rows)
		if err == nil {
			c.handle = element.elementRef
			c.css, err = ask[string](ctx, element.doc, "selectorFor", params{"ref": element.ref})
		}
		if err != nil {
			return err
		}
	}
	if err := c.learnNext(ctx); err != nil {
		return err
	}
	return t.retry(ctx, func() error {
		seen, err := c.look(ctx, false)
		switch {
		case err != nil || seen.State != "blank":
			return err
		case seen.Items > 0:
			return notYet{fault.New(fault.ElementNotFound, "rows gives %s, but no field matches anything in them.", words.Count(seen.Items, "item")).
				Show("The first item: " + seen.Sample).Advise("A field is CSS within an item, CSS@attribute, or \"\" for the item's own text.")}
		case c.Extraction.Rows == "":
			return notYet{fault.New(fault.ElementNotFound, "the page shows no table with rows.").Advise("Give rows: CSS for the items. read mode=html shows the markup.")}
		}
		return notYet{fault.New(fault.ElementNotFound, "%s gives no visible rows.", words.Quote(c.Extraction.Rows)).Advise("read mode=html shows the markup.")}
	})
}

type look struct {
	// State is blank, same, rewound, page (the first look at one) or read.
	State, Sample string
	Items         int
	Holds         bool
	Notes         []string
	Rows          []struct {
		Index int
		Cells [][2]*string
	}
}

func (c *crawl) source(doc *document) params {
	source := params{"css": c.css, "holds": c.holds}
	if doc != nil && doc == c.handle.doc {
		source["ref"] = c.handle.ref
	}
	return source
}

// findList picks the frame that has the most items.
func (c *crawl) findList(ctx context.Context) error {
	if c.handle.doc != nil && c.handle.doc.isCurrent() {
		c.doc = c.handle.doc
		return nil
	}
	if _, err := c.tab.wakeFrames(ctx); err != nil {
		return err
	}
	answer, err := surveyPage[int](ctx, c.tab, "countItems", c.source(nil))
	if err == nil {
		c.doc = slices.MaxFunc(answer.all(), func(a, b *surveyed[int]) int { return a.value - b.value }).doc
	}
	return err
}

// look adds what the list shows now.
func (c *crawl) look(ctx context.Context, turned bool) (look, error) {
	if c.Pages == 0 || !c.doc.isCurrent() {
		if err := c.findList(ctx); err != nil {
			return look{}, err
		}
	}
	var seen look
	_, err := c.doc.run(ctx, command{Name: "harvest", waits: freezePatience, Argument: params{
		"run": c.run, "source": c.source(c.doc), "fields": append([][2]string{}, c.Fields...), "count": len(c.Harvest.Rows), "scroll": c.Scroll, "turned": turned,
	}}, &seen)
	if fault.Is(err, fault.AmbiguousElement) {
		failure := fault.From(err)
		failure.Details = c.tab.mintAll(failure.Details)
		return seen, failure.Advise("Give one of these handles as rows.")
	} else if err != nil {
		return seen, err
	}
	if seen.State == "rewound" {
		if _, err := c.settle(ctx, settleLimit); err != nil {
			return seen, err
		}
		return c.look(ctx, false)
	}
	return seen, c.keep(ctx, seen)
}

func (c *crawl) keep(ctx context.Context, seen look) error {
	if len(seen.Rows) == 0 {
		return nil
	}
	if seen.State == "page" {
		content := make([]any, len(seen.Rows))
		for at, row := range seen.Rows {
			content[at] = row.Cells
		}
		signature, _ := json.Marshal(content)
		if c.firstLooks[string(signature)] {
			return stop("next led to a page with rows that were read already, which may be the end")
		}
		c.firstLooks[string(signature)], c.Pages = true, c.Pages+1
	}
	facts, err := ask[pageFacts](ctx, c.doc, "pageFacts", nil)
	if err != nil {
		return err
	} else if !strings.HasPrefix(facts.URL, "http") {
		facts.URL = c.tab.Info().URL
	}
	for _, each := range seen.Rows {
		row := make(table.Row, len(each.Cells))
		for at, cell := range each.Cells {
			if row[at] = (table.Cell{Column: *cell[0], Value: table.Value("null")}); cell[1] != nil {
				row[at].Value = table.Text(*cell[1])
			}
			c.size += len(row[at].Value)
		}
		if each.Index == len(c.Harvest.Rows) {
			c.Harvest.Rows, c.Sources = append(c.Harvest.Rows, nil), append(c.Sources, facts.URL)
		}
		if isBlankRow(c.Harvest.Rows[each.Index]) && !isBlankRow(row) {
			c.filled, c.grew = c.filled+1, time.Now()
		}
		c.Harvest.Rows[each.Index] = row
	}
	for _, note := range seen.Notes {
		c.note("%s", c.tab.mint(note))
	}
	c.holds = seen.Holds
	c.Progress(fmt.Sprintf("extract has %s from %s", words.Count(c.filled, "row"), words.Count(c.Pages, "page")))
	return nil
}

func isBlankRow(row table.Row) bool {
	return !slices.ContainsFunc(row, func(cell table.Cell) bool { return !cell.Value.IsEmpty() })
}

func (c *crawl) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(c.Notes, text) {
		c.Notes = append(c.Notes, text)
	}
}

// noteEarlierPages warns of a pager that was left on a later page, as `next` only goes on from there.
func (c *crawl) noteEarlierPages(ctx context.Context) {
	if c.Next == "" {
		return
	}
	if back, err := ask[string](ctx, c.doc, "wayBack", nil); err == nil && back != "" {
		c.note("It may have begun past the first page, as %s was enabled. Earlier pages are not read.", c.tab.mint(back))
	}
}

// noteLeftovers looks for signs that the list has more, where nothing stopped the crawl.
func (c *crawl) noteLeftovers(ctx context.Context) {
	left, err := ask[struct {
		Stated, UndrawnColumns int
		KeepsRoom              bool
		Footer                 []string
		Onward                 string
	}](ctx, c.doc, "leftovers", nil)
	switch {
	case err != nil:
	case left.KeepsRoom && !c.Scroll:
		c.Stopped = "the list draws only part of its rows at a time; scroll=true reads them all"
	case left.Stated > len(c.Harvest.Rows):
		c.Stopped = fmt.Sprintf("the page says that the list has %d rows", left.Stated)
	}
	if left.Onward != "" && c.Next == "" {
		c.note("There may be more behind %s; give it as next.", c.tab.mint(left.Onward))
	}
	if left.UndrawnColumns > 0 {
		c.note("The grid has %s that it has not drawn; emulate a larger width.", words.Count(left.UndrawnColumns, "more column"))
	}
	if len(left.Footer) > 0 && len(c.Fields) == 0 {
		c.note("The table's footer is not among the rows: %s", words.Clip(strings.Join(left.Footer, "; "), 300))
	}
}

// finish drops the items that stayed blank and those past the maximum.
func (c *crawl) finish() {
	rows, sources := c.Harvest.Rows[:0], c.Sources[:0]
	for at, row := range c.Harvest.Rows {
		if !isBlankRow(row) && len(rows) < c.Max {
			rows, sources = append(rows, row), append(sources, c.Sources[at])
		}
	}
	if blank := len(c.Harvest.Rows) - c.filled; blank > 0 && len(c.Fields) > 0 {
		c.note("Left out %s in which no field had a value.", words.Count(blank, "item"))
	}
	c.Harvest.Rows, c.Sources = rows, sources
	for _, field := range c.Fields {
		if !slices.ContainsFunc(rows, func(row table.Row) bool { return string(row.Get(field[0])) != "null" }) {
			c.Missing = append(c.Missing, field[0])
			c.note("The field %s (%s) matched nothing in any row.", words.Quote(field[0]), words.Quote(field[1]))
		}
	}
	c.Events = append(c.Events, slices.DeleteFunc(c.tab.events(), func(each event.Event) bool { return each.Kind == event.Navigated })...)
}
