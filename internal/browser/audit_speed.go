package browser

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"qz/internal/browser/netlog"
	"qz/internal/browser/page"
	"qz/internal/words"
)

const (
	// listedRequests is how many of the heaviest and of the slowest requests are named.
	listedRequests = 3
	// tracedTasks is how many of the longest tasks get their source looked up.
	tracedTasks       = 20
	speedTraceTimeout = 15 * time.Second
)

// rating holds the values above which a measurement is a moderate and a serious problem.
type rating struct{ good, poor float64 }

// The first three are those of the Core Web Vitals.
var (
	paintRating       = rating{2500, 4000}
	shiftRating       = rating{0.1, 0.25}
	interactionRating = rating{200, 500}
	taskRating        = rating{200, 500}
	sizeRating        = rating{500e3, 2e6}
	requestRating     = rating{1000, 3000}
)

// finding rates a measurement.
func (r rating) finding(rule string, value float64, unit string) AuditFinding {
	found := AuditFinding{Rule: rule, Severity: NoFault, Value: &value, Unit: unit, Message: withUnit(value, unit)}
	if value > r.good {
		found.Severity = Moderate
		found.Message += fmt.Sprintf(" (good is up to %s)", withUnit(r.good, unit))
	}
	if value > r.poor {
		found.Severity = Serious
	}
	return found
}

func withUnit(value float64, unit string) string {
	switch unit {
	case "ms":
		return fmt.Sprintf("%.0f ms", value)
	case "":
		return fmt.Sprintf("%.3g", value)
	}
	return humanize.Bytes(uint64(value))
}

func wholeMilliseconds(length page.Milliseconds) float64 { return math.Round(float64(length)) }

// speedAudit is an audit of speed that is under way.
type speedAudit struct {
	*Audit
	tab      *Tab
	measured *surveyed[page.Speed]
	// tasks are the long tasks, the longest first. traced holds the causes of the first few.
	tasks  []taskInDocument
	traced []LongTask
}

func (t *Tab) auditSpeed(ctx context.Context, from scope, audit *Audit) error {
	if from.refs != nil {
		audit.leaveUnchecked("Speed is measured for the whole page, so target was not used.")
	}
	measured, err := surveyTab(ctx, t, page.MeasureSpeed, page.SpeedRequest{Listed: listedRequests})
	if err != nil {
		return err
	}
	a := &speedAudit{Audit: audit, tab: t, measured: measured}
	a.traceTasks(ctx)
	a.addPaint()
	a.addShifts()
	a.addInteraction()
	a.addLongTasks()
	a.addRequests()
	if left := measured.omissions(); left != (omissions{}) {
		a.leaveUnchecked("Not measured: %s.", words.Count(left.frames(), "frame"))
	}
	if measured.reply.IsLoading {
		a.leaveUnchecked("The page is still loading, so these figures may grow.")
	}
	return context.Cause(ctx)
}

func (a *speedAudit) traceTasks(ctx context.Context) {
	ctx, cancel := limitWait(ctx, speedTraceTimeout)
	defer cancel()
	a.tasks = tasksByLength(a.measured, func(speed page.Speed) []page.LongTask { return speed.LongTasks })
	a.traced = make([]LongTask, min(len(a.tasks), tracedTasks))
	for _, doc := range a.measured.documents() {
		var places []int
		var tasks []page.LongTask
		for at, task := range a.tasks[:len(a.traced)] {
			if task.doc == doc {
				places, tasks = append(places, at), append(tasks, task.LongTask)
			}
		}
		for at, traced := range doc.traceLongTasks(ctx, tasks) {
			a.traced[places[at]] = traced
		}
	}
}

func (a *speedAudit) shortURL(address string) string {
	return netlog.ShortURL(a.tab.shownURL(address), a.URL)
}

func (a *speedAudit) addPaint() {
	paint := a.measured.reply.LargestPaint
	if paint == nil {
		a.leaveUnchecked("LCP was not measured: no text or picture was drawn while the tab was in view, before any input.")
		return
	}
	found := paintRating.finding("LCP", wholeMilliseconds(paint.Time), "ms")
	loaded := withoutFragment(a.tab.shownURL(a.measured.reply.LoadedURL))
	if loaded != "" && loaded != withoutFragment(a.URL) {
		found.Message += ", when " + a.shortURL(loaded) + " loaded"
	}
	where := a.tab.occurrenceOf(paint.Element)
	if paint.Element == nil {
		where.Cause = "its element is gone"
	}
	if paint.Picture != nil {
		where.URL = a.tab.shownURL(paint.Picture.URL)
	}
	if found.Severity != NoFault {
		where.Cause = words.Join(", ", where.Cause, a.explainPaint(paint))
	}
	found.Occurrences = []Occurrence{where}
	a.add(found)
}

// explainPaint says where the time before the largest paint went.
func (a *speedAudit) explainPaint(paint *page.LargestPaint) string {
	parts := []string{fmt.Sprintf("first byte at %.0f ms", paint.FirstByte)}
	blocker, code, picture := paint.Blocker, paint.LastCode, paint.Picture
	if blocker != nil && blocker.Duration > paint.Time/10 {
		file := a.shortURL(blocker.URL)
		parts = append(parts, fmt.Sprintf("%s blocked drawing until %.0f ms", file, blocker.Start+blocker.Duration))
	}
	if picture != nil {
		parts = append(parts, fmt.Sprintf("asked for at %.0f ms and took %.0f ms", picture.Start, picture.Duration))
	} else if code != nil && (blocker == nil || code.URL != blocker.URL) && code.Start+code.Duration > paint.Time/2 {
		file := a.shortURL(code.URL)
		parts = append(parts, fmt.Sprintf("%s arrived at %.0f ms", file, code.Start+code.Duration))
	}
	return strings.Join(parts, ", ")
}

func roundedScore(score float64) float64 { return math.Round(score*1000) / 1000 }

func (a *speedAudit) addShifts() {
	main := a.measured.reply
	found := shiftRating.finding("CLS", roundedScore(main.ShiftScore), "")
	if *found.Value > 0 {
		found.Count = main.ShiftCount
		for _, shift := range main.Shifts {
			where := a.tab.occurrenceOf(shift.Element)
			where.Value = roundedScore(shift.Score)
			where.Cause = fmt.Sprintf("%s at %.0f ms", describeMove(shift), shift.Time)
			if shift.Element == nil {
				where.Cause = "an element that is gone " + where.Cause
			}
			if shift.Below != nil {
				where.Cause += ", about the height of " + a.tab.withHandles(shift.Below.Mention) + " above it"
			}
			found.Occurrences = append(found.Occurrences, where)
		}
	}
	a.add(found)
	if slices.ContainsFunc(a.measured.replies()[1:], func(frame page.Speed) bool { return frame.ShiftCount > 0 }) {
		a.leaveUnchecked("The layout also shifted inside a frame, which this CLS leaves out.")
	}
}

func describeMove(shift page.LayoutShift) string {
	distance, forward, back := shift.Down, "down", "up"
	if math.Abs(shift.Right) > math.Abs(shift.Down) {
		distance, forward, back = shift.Right, "right", "left"
	}
	switch {
	case distance > 0:
		return fmt.Sprintf("moved %.0f px %s", distance, forward)
	case distance < 0:
		return fmt.Sprintf("moved %.0f px %s", -distance, back)
	}
	return "moved"
}

func (a *speedAudit) addInteraction() {
	var slowest *page.Interaction
	var doc *document
	count := 0
	for _, each := range a.measured.all() {
		count += each.reply.Interactions
		if own := each.reply.SlowestInteraction; own != nil && (slowest == nil || own.Duration > slowest.Duration) {
			slowest, doc = own, each.doc
		}
	}
	if slowest == nil && count == 0 {
		a.leaveUnchecked("INP was not measured: there has been no click or key yet.")
		return
	}
	if slowest == nil {
		a.add(AuditFinding{Rule: "INP", Severity: NoFault, Message: "no click or key was slow enough to be timed"})
		return
	}
	found := interactionRating.finding("INP", wholeMilliseconds(slowest.Duration), "ms")
	where := a.tab.occurrenceOf(slowest.Element)
	where.Cause = slowest.Type
	if found.Severity != NoFault {
		drawing := max(slowest.Duration-slowest.Delay-slowest.Handling, 0)
		where.Cause += fmt.Sprintf(": %.0f ms waiting, %.0f in handlers, %.0f to the paint",
			slowest.Delay, slowest.Handling, drawing)
	}
	during := slices.IndexFunc(a.tasks[:len(a.traced)], func(task taskInDocument) bool {
		return task.doc == doc && task.Script.From < slowest.Start+slowest.Duration && task.Script.To > slowest.Start
	})
	if during >= 0 {
		where.Source = a.traced[during].Source
	}
	found.Occurrences = []Occurrence{where}
	a.add(found)
}

// addLongTasks folds the tasks that have one source into the longest of them.
func (a *speedAudit) addLongTasks() {
	if len(a.tasks) == 0 {
		a.add(AuditFinding{Rule: "long-tasks", Severity: NoFault, Message: "none", Value: new(0.0), Unit: "ms"})
		return
	}
	found := taskRating.finding("long-tasks", float64(a.traced[0].Milliseconds), "ms")
	if len(a.tasks) > 1 {
		found.Message = fmt.Sprintf("%d, the longest %s", len(a.tasks), found.Message)
	}
	repeats := map[string]int{}
	for _, task := range a.traced {
		repeats[cmp.Or(task.Source, task.Cause)]++
	}
	for _, task := range a.traced {
		count := repeats[cmp.Or(task.Source, task.Cause)]
		delete(repeats, cmp.Or(task.Source, task.Cause))
		if count == 0 {
			continue
		}
		cause := words.Join(" ", fmt.Sprintf("%d ms", task.Milliseconds), task.Cause)
		if count > 1 {
			cause += fmt.Sprintf(" (longest of %d)", count)
		}
		where := Occurrence{Cause: cause, Source: task.Source, Value: float64(task.Milliseconds)}
		found.Occurrences = append(found.Occurrences, where)
	}
	found.Count = len(found.Occurrences) + len(a.tasks) - len(a.traced)
	a.add(found)
}

func (a *speedAudit) addRequests() {
	var all page.Speed
	for _, each := range a.measured.replies() {
		all.Requests += each.Requests
		all.Bytes += each.Bytes
		all.HiddenSizes += each.HiddenSizes
		all.Revalidated += each.Revalidated
		all.DroppedRequests += each.DroppedRequests
		all.Heaviest, all.Slowest = append(all.Heaviest, each.Heaviest...), append(all.Slowest, each.Slowest...)
	}
	size := func(request page.TimedRequest) float64 { return request.Bytes }
	if found, ok := a.rankRequests("heaviest-requests", all.Heaviest, sizeRating, "bytes", size); ok {
		found.Message += fmt.Sprintf("; %s in all, in %s", withUnit(all.Bytes, "bytes"), words.Count(all.Requests, "request"))
		a.add(found)
	}
	length := func(request page.TimedRequest) float64 { return wholeMilliseconds(request.Duration) }
	if found, ok := a.rankRequests("slowest-requests", all.Slowest, requestRating, "ms", length); ok {
		a.add(found)
	}
	isUnbundled := func(request page.TimedRequest) bool { return strings.Contains(request.URL, "/node_modules/") }
	if slices.ContainsFunc(all.Heaviest, isUnbundled) {
		a.leaveUnchecked("The page loads node_modules, as from a dev server. A production build was not measured.")
	}
	if all.HiddenSizes > 0 {
		a.leaveUnchecked("Sizes leave out %s to other origins that sent no Timing-Allow-Origin.",
			words.Count(all.HiddenSizes, "request"))
	}
	if all.Revalidated > 0 {
		a.leaveUnchecked("Sizes leave out %s that the cache probably answered; tabs action=reload skips it.",
			words.Count(all.Revalidated, "request"))
	}
	if all.DroppedRequests > 0 {
		a.leaveUnchecked("Not measured: the latest %s, past the limit.", words.Count(all.DroppedRequests, "request"))
	}
}

func (a *speedAudit) rankRequests(
	rule string, requests []page.TimedRequest, limits rating, unit string, measure func(page.TimedRequest) float64,
) (found AuditFinding, ok bool) {
	if len(requests) == 0 {
		return found, false
	}
	slices.SortStableFunc(requests, func(x, y page.TimedRequest) int { return cmp.Compare(measure(y), measure(x)) })
	found = limits.finding(rule, measure(requests[0]), unit)
	for _, request := range requests {
		request.URL = a.tab.shownURL(request.URL)
		// A frame's document is a request of both the frame and its parent.
		isListed := slices.ContainsFunc(found.Occurrences, func(known Occurrence) bool { return known.URL == request.URL })
		if isListed || len(found.Occurrences) == listedRequests {
			continue
		}
		where := a.tab.occurrenceOf(request.Element)
		where.URL, where.Value, where.Cause = request.URL, measure(request), withUnit(measure(request), unit)
		if unit == "ms" && where.Value > limits.good && request.Waiting > request.Duration/2 {
			where.Cause += fmt.Sprintf(", %.0f of them waiting for the server", request.Waiting)
		} else if request.IsCached {
			where.Cause += ", from the cache"
		}
		found.Occurrences = append(found.Occurrences, where)
	}
	return found, true
}
