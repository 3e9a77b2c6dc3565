package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"qz/internal/browser"
	"qz/internal/fault"
	"qz/internal/session"
	"qz/internal/words"
)

const (
	usualTimeout   = 30 * time.Second
	longestTimeout = 600
	largestRequest = 4 << 20
	// overrun is how long past its deadline a tool may take to name the cause, before it is given up on.
	overrun = 7 * time.Second
)

// Catalog is a list of tools.
type Catalog struct {
	// Mention, if set, may add a line to a result, about the page on which the call left its tab.
	Mention func(call *Call, url string) string

	entries []Entry
}

// New returns a catalog of the tools, in the order that clients see.
func New(tools ...Entry) *Catalog { return &Catalog{entries: tools} }

// Specs describes the tools.
func (c *Catalog) Specs() []Spec {
	specs := make([]Spec, len(c.entries))
	for at, entry := range c.entries {
		specs[at] = entry.spec()
	}
	return specs
}

// Request is one call as a client made it.
type Request struct {
	Tool string          `json:"tool"`
	Args json.RawMessage `json:"args,omitempty"`
	// Roots are the folders of the client's MCP roots.
	Roots []string `json:"roots,omitempty"`
	// Progress, if set, is told how far a long call has come. It must not block.
	Progress func(news string) `json:"-"`
	// Ask, if set, puts a question to the person. It may be in use after the call has ended.
	Ask func(context.Context, Question) Answer `json:"-"`

	parent *Call
	stage  string
}

// Result is the answer to a call.
type Result struct {
	Text   string  `json:"text"`
	Images []Image `json:"images,omitempty"`
	// Value is the tool's value or, if the call failed, {code, message, hint, details}.
	Value  json.RawMessage `json:"value,omitempty"`
	Failed bool            `json:"failed,omitempty"`
	// Notes are the person's, which Text has too.
	Notes []string `json:"notes,omitempty"`
}

// Decode reads the tool's value into `value` or, if the call failed, returns why.
func (r Result) Decode(value any) error {
	if !r.Failed {
		return json.Unmarshal(r.Value, value)
	}
	failure := new(fault.Error)
	return cmp.Or(json.Unmarshal(r.Value, failure), error(failure))
}

// Failure is the result for a call that failed before it reached the pipeline.
func Failure(err error) Result {
	failure := fault.From(err)
	value, _ := json.Marshal(failure)
	return Result{Text: failureText(failure).String(), Value: value, Failed: true}
}

// Call takes a request through the pipeline: mend, validate, guard, queue, run, mask, cut, record.
// It always returns, and no failure of a tool outlives its call.
func (c *Catalog) Call(ctx context.Context, caller session.Caller, request Request) (result Result) {
	defer func() {
		if cause := recover(); cause != nil {
			result = Failure(bug(cause))
		}
	}()
	began := time.Now()
	args, tool, err := c.admit(request)
	find := caller.Session
	if tool.past && err == nil {
		find = caller.Past
	}
	owner, sessionErr := find(tool.Session)
	if sessionErr != nil {
		return Failure(sessionErr)
	}
	call := &Call{Caller: caller, Session: owner, Folders: caller.Folders(owner), catalog: c, request: request, turn: session.TurnOf(ctx)}
	call.step = owner.Begun(call.entry(began))
	var outcome Outcome
	if err == nil {
		stoppable, end := owner.Stoppable(ctx, call.step)
		outcome, err = call.execute(stoppable, tool)
		if stoppable.Err() != nil && ctx.Err() == nil && err != nil {
			failure := fault.From(err)
			stopped := errStopped().Show(failure.Details...)
			stopped.Message = words.Join(" ", stopped.Message, strings.TrimSpace(strings.NewReplacer(stopped.Message, "", "the call was cancelled.", "").Replace(failure.Message)))
			err = stopped
		}
		end()
	}
	result = call.present(outcome, err)
	call.record(args, began, result, err)
	return result
}

func bug(cause any) error {
	slog.Error("a call panicked", "cause", cause, "stack", string(debug.Stack()))
	return fault.New(fault.Internal, "qz has a bug here (%v). An action may have taken effect.", cause).
		Advise("Look at the page before you go on; other calls still work.")
}

// admit mends and validates.
func (c *Catalog) admit(request Request) (json.RawMessage, bound, error) {
	at := slices.IndexFunc(c.entries, func(entry Entry) bool { return entry.name() == request.Tool })
	if at < 0 {
		names := make([]string, len(c.entries))
		for at, entry := range c.entries {
			names[at] = entry.name()
		}
		return nil, bound{}, invalid("there is no tool %s.", words.Quote(request.Tool)).Advise("The tools are: %s.", strings.Join(names, ", "))
	}
	if len(request.Args) > largestRequest {
		return nil, bound{}, fault.New(fault.LimitExceeded, "the arguments are over %d MiB.", largestRequest>>20)
	}
	args, err := mend(request.Args, c.entries[at].arguments())
	if err != nil {
		return nil, bound{}, err
	}
	tool, err := c.entries[at].bind(args)
	if err == nil && tool.Timeout > longestTimeout {
		err = invalid("timeout is in seconds, and at most %d.", longestTimeout).Advise("For %v milliseconds, give %v.", tool.Timeout, tool.Timeout/1000)
	}
	if err != nil {
		return nil, tool, err
	}
	return args, tool, nil
}

// execute runs the tool apart from its caller, who then gets an answer even if the tool panics or hangs.
func (c *Call) execute(ctx context.Context, tool bound) (Outcome, error) {
	timeout := tool.usual
	if tool.Timeout > 0 {
		timeout = time.Duration(tool.Timeout * float64(time.Second))
	}
	clock, stop := startClock(ctx, timeout)
	defer stop()
	working := *c
	working.gate = gate{call: &working, clock: clock, patient: tool.Timeout > 0}
	ctx = browser.Gated(browser.Patient(clock, tool.Timeout > 0), working.gate)
	type finished struct {
		outcome Outcome
		err     error
	}
	done := make(chan finished, 1)
	go func() {
		var result finished
		defer func() {
			if cause := recover(); cause != nil {
				result.err = bug(cause)
			}
			done <- result
		}()
		result.outcome, result.err = working.guardQueueAndRun(ctx, tool)
	}()
	for ended, givenUp := ctx.Done(), (<-chan time.Time)(nil); ; {
		select {
		case result := <-done:
			*c = working
			return result.outcome, result.err
		case <-ended:
			ended, givenUp = nil, time.After(overrun)
		case <-givenUp:
			c.abandoned = true
			return nil, fault.New(fault.ToolTimeout, "the call did not end at its deadline. An action may have taken effect.")
		}
	}
}

func (c *Call) guardQueueAndRun(ctx context.Context, tool bound) (Outcome, error) {
	for _, target := range tool.targets {
		if err := c.Session.Secrets().CheckSelector(target); err != nil {
			return nil, err
		}
	}
	if err := tool.guard(ctx, c); err != nil {
		return nil, err
	}
	if driver := c.Session.Driver(); driver != nil && driver != c.turn.Driver && !tool.beside && !c.Nested() {
		return nil, fault.New(fault.LimitExceeded, "task %s is at work in this session. Nothing was sent.", driver.ID()).
			Advise("Wait for it or stop it with task, or work in another session.")
	}
	if c.turn.Driver != nil && c.Session.Driver() != c.turn.Driver {
		return nil, invalid("a task works only in its own session.").Advise("Leave session out.")
	}
	// What was done can always be reported, and a task stopped.
	if watches := tool.beside && c.Session.Driver() != nil && c.turn.Driver == nil; !tool.past && !watches {
		if err := c.gate.Proceed(ctx); err != nil {
			failure := fault.From(err)
			failure.Message += " Nothing was sent."
			return nil, failure
		}
	}
	if tool.queue == Apart {
		defer c.Session.Occupy()()
	} else if tool.queue != Unqueued {
		end, err := c.Session.Begin(ctx)
		if err != nil {
			return nil, err
		}
		defer end()
	}
	if tool.queue == Queued || tool.queue == Unqueued {
		tab, err := c.Session.Tab(ctx, tool.tabName())
		if err != nil {
			return nil, err
		}
		c.Tab = tab
	}
	if tool.queue == Queued {
		leave, err := c.Tab.Queue(ctx)
		if err != nil {
			return nil, err
		}
		defer leave()
		c.earlier, c.from = c.Tab.News().Lines(), c.Tab.Info().URL
	}
	c.Room = resultLimit - framing - words.Len(c.earlierText())
	outcome, err := tool.run(ctx, c)
	if err != nil && tool.evidence && !errors.Is(ctx.Err(), context.Canceled) && !fault.Is(err, fault.InvalidArguments) {
		c.evidence, _ = c.Tab.Evidence(ctx) // A page that is frozen or gone has none to give.
	}
	return outcome, err
}

func (b bound) tabName() string {
	if b.Tab != "" {
		return b.Tab
	}
	for _, target := range b.targets {
		if tab := browser.TabOfHandle(target); tab != "" {
			return tab
		}
	}
	return ""
}
