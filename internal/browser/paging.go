package browser

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"qz/internal/browser/event"
	"qz/internal/fault"
	"qz/internal/words"
)

const (
	// quietEnd is how long a list must add nothing, with no work under way, to have ended.
	quietEnd = time.Second
	// slowRows is how long rows that are on their way are awaited.
	slowRows     = 15 * time.Second
	lookInterval = 50 * time.Millisecond
	emptyScrolls = 60
)

// readAll scrolls and turns pages until the list ends, or with the reason why it stops before.
func (c *crawl) readAll(ctx context.Context) error {
	for turns := 0; ; turns++ {
		if c.Scroll {
			if err := c.scrollThrough(ctx); err != nil {
				return err
			}
		}
		if err := c.checkRoom(false); err != nil || c.Next == "" {
			return err
		}
		control, found, err := c.findNext(ctx)
		switch {
		case err != nil:
			return err
		case !found && turns == 0:
			return stop(fmt.Sprintf("nothing visible matches next (%s), so either this is the only page or next is wrong", words.Quote(c.Next)))
		case control == nil:
			return nil
		}
		if err := c.checkRoom(true); err != nil {
			return err
		}
		if err := c.turn(ctx, control); err != nil {
			return err
		}
	}
}

// checkRoom stops a crawl that has more than it may keep or, if it is about to go on, all that it may.
func (c *crawl) checkRoom(goingOn bool) error {
	if c.filled > c.Max || (c.filled == c.Max && goingOn) {
		c.ReachedMax = true
		return stop(fmt.Sprintf("it has the %s that max allows", words.Count(c.Max, "row")))
	} else if c.size > largestHarvest {
		return stop(fmt.Sprintf("it has read %d MiB, the most for one call", largestHarvest>>20))
	}
	return nil
}

func (c *crawl) settle(ctx context.Context, limit time.Duration) (pending event.Pending, err error) {
	var docs []*document
	if c.doc.isCurrent() {
		docs = []*document{c.doc}
	}
	state, err := c.tab.awaitQuiet(ctx, docs, settling{since: c.grew, until: limitWithin(ctx, limit), paint: true})
	return slices.DeleteFunc(state.Pending, func(work event.Work) bool { return work.Kind == event.TimerChain }), err
}

// scrollThrough goes on until the list's end is in view and has stayed its end.
func (c *crawl) scrollThrough(ctx context.Context) error {
	for fruitless, revisited := 0, false; ; fruitless++ {
		if err := c.checkRoom(false); err != nil {
			return err
		}
		before, items := c.filled, len(c.Harvest.Rows)
		moved, err := ask[bool](ctx, c.doc, "advance", nil)
		if err == nil && !moved && !revisited {
			revisited = true
			moved, err = c.revisitEnd(ctx)
		}
		if err != nil {
			return err
		}
		atEnd := !moved || fruitless >= emptyScrolls
		// Before a next page that is there to press, only work that is under way is awaited.
		quiet := time.Duration(0)
		if atEnd {
			if control, _, _ := c.findNext(ctx); control == nil {
				quiet = quietEnd
			}
		}
		if err := c.awaitRows(ctx, false, atEnd, quiet); err != nil {
			return err
		}
		switch {
		case c.filled > before:
			fruitless, revisited = 0, false
		case len(c.Harvest.Rows) > items && fruitless < emptyScrolls:
			// Items that came blank may have come above the view.
			revisited = false
		case atEnd:
			return c.blameRequests("loading more")
		}
	}
}

func (c *crawl) revisitEnd(ctx context.Context) (moved bool, err error) {
	for _, stage := range []string{"leave", "enter", "return"} {
		scrolled, err := ask[bool](ctx, c.doc, "revisitEnd", params{"stage": stage})
		if err == nil && scrolled && stage != "return" {
			_, err = c.settle(ctx, settleLimit)
		}
		if err != nil {
			return false, err
		}
		moved = moved || scrolled
	}
	return moved, nil
}

// awaitRows looks until the list has more rows, or has been quiet for long enough. Where more
// are `expected`, a sign that the page is loading keeps it waiting.
func (c *crawl) awaitRows(ctx context.Context, turned, expected bool, quiet time.Duration) error {
	before := c.filled
	for began, limit := time.Now(), settleLimit; ; limit = lookInterval {
		var pending event.Pending
		loading := false
		err := c.tab.steadily(ctx, func() (err error) {
			if err := c.tab.loadFailure(); err != nil {
				return err
			}
			if pending, err = c.settle(ctx, limit); err != nil {
				return err
			}
			// Rows that show while the next page is still on its way may be stand-ins.
			if turned && len(pending) > 0 && time.Since(began) < settleLimit {
				return nil
			}
			if _, err = c.look(ctx, turned); err == nil && expected && c.filled == before {
				loading, err = ask[bool](ctx, c.doc, "isLoadingMore", nil)
			}
			return err
		})
		switch waited, busy := time.Since(began), loading || len(pending) > 0; {
		case err != nil || c.filled > before || (!busy && waited >= quiet):
			return err
		case waited > slowRows && !expected:
			return nil
		case waited > slowRows:
			pending = append(pending, event.Work{Kind: event.Rows, Text: "more rows"})
			c.Events = append(c.Events, event.Event{Kind: event.StillPending, Text: pending.Line()})
			return stop(fmt.Sprintf("the page was still loading more after %.0f s", slowRows.Seconds()))
		}
		if err := sleep(ctx, lookInterval); err != nil {
			return err
		}
	}
}

// blameRequests does not take a list for ended if a request has failed since its last row came.
func (c *crawl) blameRequests(doing string) error {
	if failed := c.tab.log.failedFetch(c.grew, c.tab.Info().URL); failed != "" {
		return stop(fmt.Sprintf("%s failed (%s)", doing, words.Quote(failed)))
	}
	return nil
}

// learnNext turns Next into a query that holds on later pages too.
func (c *crawl) learnNext(ctx context.Context) error {
	if c.next = (Query{Target: c.Next}); TabOfHandle(c.Next) == "" {
		if strings.HasPrefix(c.Next, "css:") {
			_, err := c.tab.Find(ctx, c.next, 0, 1)
			return err
		}
		return nil
	}
	element, err := c.tab.only(ctx, c.Next)
	if err != nil {
		return err
	}
	if c.next = (Query{Role: element.Role, Name: element.Name, Exact: true}); element.Name == "" {
		css, err := ask[string](ctx, element.doc, "selectorFor", params{"ref": element.ref})
		c.next = Query{Target: "css:" + css}
		return err
	}
	return nil
}

// findNext returns the control that leads on, or nil on the last page. `found` counts a disabled one too.
func (c *crawl) findNext(ctx context.Context) (control *Element, found bool, err error) {
	if c.Next == "" {
		return nil, false, nil
	}
	queries := []Query{c.next}
	if TabOfHandle(c.Next) != "" {
		queries = []Query{{Target: c.Next, Name: c.next.Name}, c.next, {Target: c.Next}}
	} else if !strings.HasPrefix(c.Next, "css:") {
		queries = append(queries, Query{Name: c.Next}, Query{Text: c.Next, Exact: true})
	}
	for _, query := range queries {
		matches, err := c.tab.search(ctx, query, "", 0, listedCandidates)
		if fault.Is(err, fault.StaleElement, fault.InvalidArguments) {
			continue
		} else if err != nil {
			return nil, false, err
		}
		if matches.keepVisible(query); matches.Total > 0 {
			return c.chooseNext(ctx, matches)
		}
	}
	return nil, false, nil
}

// chooseNext takes the pagers above and below a list for one.
func (c *crawl) chooseNext(ctx context.Context, matches *Matches) (*Element, bool, error) {
	last := matches.Elements[len(matches.Elements)-1]
	if matches.Total > 2 || matches.Elements[0].Name != last.Name || matches.Elements[0].Href != last.Href {
		return nil, true, ambiguity(fmt.Sprintf("%d different elements match next (%s).", matches.Total, words.Quote(c.Next)), matches.Elements, matches.Total)
	}
	if spent, err := ask[bool](ctx, last.doc, "isLastPage", params{"ref": last.ref}); spent || err != nil {
		return nil, true, err
	}
	return last, true, nil
}

// turn presses the control once, and waits for the rows that it brings.
func (c *crawl) turn(ctx context.Context, control *Element) error {
	before := c.filled
	receipt, err := c.tab.Perform(ctx, []Step{{Query: Query{Target: control.Target}, Action: "click"}})
	if err != nil {
		return err
	}
	if page := receipt.Page; page != nil && page.Status >= http.StatusBadRequest {
		return stop(fmt.Sprintf("the next page, %s, answered %d", words.Quote(page.URL), page.Status))
	}
	if len(receipt.Popups) > 0 {
		c.Events = append(c.Events, receipt.Events...)
	}
	// Ending its run has also ended the page's watch on the click's work, so what was pending is awaited by time.
	quiet := settleLimit
	if len(receipt.Pending) > 0 {
		quiet = slowRows
	}
	if err := c.awaitRows(ctx, true, true, quiet); err != nil || c.filled > before {
		return err
	}
	if err := c.blameRequests("loading the next page"); err != nil {
		return err
	}
	// A "load more" that finds nothing takes itself away, and the caller then sees the end.
	if control, _, err := c.findNext(ctx); control == nil && receipt.Page == nil {
		return err
	}
	return stop("pressing next brought no new rows, which may be the end")
}
