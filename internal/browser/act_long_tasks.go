package browser

import (
	"cmp"
	"context"
	"slices"
	"time"

	"qz/internal/browser/page"
	"qz/policy"
)

const (
	// A receipt names a task from longOwnTask on if a developer can mend it: the page is on this computer, and the task
	// is traced to its own code. Other pages often take that long on a slow machine, and get longTask.
	longOwnTask page.Milliseconds = 250
	longTask    page.Milliseconds = 1000
	// traceTimeout is how long a receipt may wait for the source of a long task.
	traceTimeout = 8 * time.Second
)

// noteLongTask puts the longest task that the action caused into the receipt. The comparison has said whether there
// may be one, so an action with no long task costs no round trip.
func (r *run) noteLongTask(ctx context.Context) {
	least := longTask
	if policy.IsLoopback(r.startURL) {
		least = longOwnTask
	}
	if r.longestTask < least {
		return
	}
	ctx, cancel := limitWait(ctx, traceTimeout)
	defer cancel()
	answer, err := surveyTab(ctx, r.tab, page.LongTasksOfAction, page.LongTaskRequest{Least: least})
	if err != nil {
		return // The action's own outcome matters more.
	}
	tasks := tasksByLength(answer, func(tasks []page.LongTask) []page.LongTask { return tasks })
	if len(tasks) == 0 {
		return
	}
	traced := tasks[0].doc.traceLongTasks(ctx, []page.LongTask{tasks[0].LongTask})[0]
	if traced.isOwn || tasks[0].Duration >= longTask {
		r.receipt.LongTask = &traced
	}
}

type taskInDocument struct {
	page.LongTask
	doc *document
}

// tasksByLength lists the long tasks in all the replies to a survey, the longest first.
func tasksByLength[Reply any](answer *surveyed[Reply], tasksOf func(Reply) []page.LongTask) (tasks []taskInDocument) {
	for _, each := range answer.all() {
		for _, task := range tasksOf(each.reply) {
			tasks = append(tasks, taskInDocument{task, each.doc})
		}
	}
	slices.SortStableFunc(tasks, func(a, b taskInDocument) int { return cmp.Compare(b.Duration, a.Duration) })
	return tasks
}
