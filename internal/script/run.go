package script

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"qz/internal/fault"
	"qz/internal/self"
	"qz/internal/words"
)

const (
	scriptsAtOnce = 16
	// unanswered limits the calls in progress. The SDK sends fewer at once, but a script may have tampered with it.
	unanswered     = 32
	listedFailures = 5
)

var running = make(chan struct{}, scriptsAtOnce)

// Host is all that a script can reach.
type Host struct {
	// Call runs a tool. It must return soon after ctx ends.
	Call  func(ctx context.Context, tool string, args json.RawMessage, stage string) Answer
	Tools func() json.RawMessage
	// Progress must not block.
	Progress func(string)
	Heard    func(Event)
	// Resume may be nil.
	Resume *Resumption
	// IsNested is true for a Skill that a running script has called.
	IsNested bool
}

// Outcome is how a script ended.
type Outcome struct {
	// Result is nil if the script returned nothing, or failed.
	Result  json.RawMessage
	Failure *fault.Error
	Trace   []string
	// Calls counts the script's calls, and Failed those that failed. Failures describes the first few failures.
	Calls, Failed int
	Failures      []string
}

// supervisor is the daemon's side of one script.
type supervisor struct {
	host    Host
	orders  *json.Encoder
	writing sync.Mutex
	calls   sync.WaitGroup
	trace   trace

	mu      sync.Mutex
	outcome Outcome
	// cutShort is the earliest call that was running when the script's time ran out, and cause is its error.
	cutShort report
	cause    *fault.Error
	// forPerson holds Answer.ForPerson by call, for the errors that a report words differently.
	forPerson map[int]string
}

// Run returns when the script and all of its calls have ended.
func Run(ctx context.Context, code string, args json.RawMessage, host Host) Outcome {
	return run(ctx, order{Code: code, Args: args, Resume: host.Resume}, host)
}

// CheckSyntax compiles a script without running it.
func CheckSyntax(ctx context.Context, code string) *fault.Error {
	return run(ctx, order{Code: code, OnlyCheck: true}, Host{}).Failure
}

func run(ctx context.Context, first order, host Host) Outcome {
	places := running
	if host.IsNested {
		// It would wait for a place that its own caller holds.
		places = make(chan struct{}, 1)
	}
	select {
	case places <- struct{}{}:
		defer func() { <-places }()
	case <-ctx.Done():
		failure := fault.New(fault.LimitExceeded,
			"%d other scripts ran until this one's deadline. Nothing was run.", scriptsAtOnce)
		return Outcome{Trace: []string{}, Failure: failure}
	}
	s := &supervisor{host: host, forPerson: map[int]string{}}
	work, stop := context.WithCancel(ctx)
	defer stop()
	last, err := s.supervise(work, stop, first)
	s.outcome.Trace = s.trace.lines()
	switch {
	case err == nil && last.Failure == nil:
		s.outcome.Result = last.Result
	case ctx.Err() != nil:
		s.outcome.Failure = s.interruption(ctx)
	case err != nil:
		s.outcome.Failure = fault.From(err)
	default:
		s.outcome.Failure = placed(last.Failure.TellPerson("%s", s.forPerson[last.ID]), last.Stage)
	}
	return s.outcome
}

// supervise serves the child until its last report. Then it calls `stop`, which ends the child and its remaining calls.
func (s *supervisor) supervise(ctx context.Context, stop func(), first order) (report, error) {
	child, err := self.Command(ctx, childWord)
	if err != nil {
		return report{}, err
	}
	var complaint firstBytes
	child.Stderr = &complaint
	stdin, inErr := child.StdinPipe()
	stdout, outErr := child.StdoutPipe()
	if err := errors.Join(inErr, outErr, child.Start()); err != nil {
		return report{}, fmt.Errorf("the script's process did not start: %w", err)
	}
	s.orders = json.NewEncoder(stdin)
	s.send(first)
	last, err := s.serve(ctx, stdout)
	stop()
	ending := child.Wait()
	s.calls.Wait()
	if err != nil {
		said, _, _ := strings.Cut(string(complaint), "\n")
		how := words.Join(": ", fmt.Sprint(ending), said)
		return last, fault.New(fault.ScriptFailed, "the script's process ended (%s).", how).
			Advise("It may have recursed too deep, or been killed.")
	}
	return last, nil
}

type firstBytes []byte

func (b *firstBytes) Write(data []byte) (int, error) {
	*b = append(*b, data[:min(len(data), 200-len(*b))]...)
	return len(data), nil
}

func (s *supervisor) send(message order) {
	s.writing.Lock()
	defer s.writing.Unlock()
	_ = s.orders.Encode(message) // A child that has ended is noticed by its reader.
}

func (s *supervisor) serve(ctx context.Context, from io.Reader) (report, error) {
	places := make(chan struct{}, unanswered)
	for reports := json.NewDecoder(from); ctx.Err() == nil; {
		var next report
		if err := reports.Decode(&next); err != nil {
			return next, err
		}
		switch next.Kind {
		case kindEnd:
			return next, nil
		case kindTrace:
			s.trace.add(next.Text)
			s.host.Progress(words.Line(next.Text, 200))
		case kindCall, kindTools:
			places <- struct{}{}
			s.calls.Go(func() {
				defer func() { <-places }()
				s.send(s.answer(ctx, next))
			})
		default:
			s.host.Heard(Event{
				Kind:       next.Kind,
				Stage:      next.Stage,
				Line:       next.Line,
				Text:       next.Text,
				Seen:       next.Seen,
				Tab:        next.Tab,
				Failed:     next.Failed,
				Value:      next.Result,
				Shortfalls: next.Shortfalls,
			})
		}
	}
	return report{}, ctx.Err()
}

func (s *supervisor) answer(ctx context.Context, call report) order {
	if call.Kind == kindTools {
		return order{ID: call.ID, Value: s.host.Tools()}
	}
	answer := s.host.Call(ctx, call.Tool, call.Args, call.Stage)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.outcome.Calls++
	failure := new(fault.Error)
	if answer.Failed && json.Unmarshal(answer.Value, failure) == nil {
		if answer.ForPerson != failure.Message {
			s.forPerson[call.ID] = answer.ForPerson
		}
		s.noteFailure(ctx, call, failure)
	}
	return order{ID: call.ID, Failed: answer.Failed, Value: answer.Value, Shortfall: answer.Shortfall}
}

// noteFailure records a call that failed. The caller holds the lock.
func (s *supervisor) noteFailure(ctx context.Context, call report, failure *fault.Error) {
	if hasEnded(ctx) {
		if s.cause == nil || call.ID < s.cutShort.ID {
			s.cutShort, s.cause = call, failure.TellPerson("%s", s.forPerson[call.ID])
		}
		return
	}
	s.outcome.Failed++
	if s.outcome.Failed <= listedFailures {
		line := fmt.Sprintf("line %d: %s: %s", call.Line, failure.Code, words.Clip(failure.Message, 200))
		s.outcome.Failures = append(s.outcome.Failures, line)
	}
}

// hasEnded also looks at the deadline, because the context's own timer may fire just after that of a call.
func hasEnded(ctx context.Context) bool {
	deadline, limited := ctx.Deadline()
	return ctx.Err() != nil || (limited && time.Now().After(deadline))
}

// interruption returns the most specific cause for a script that was ended from outside.
func (s *supervisor) interruption(ctx context.Context) *fault.Error {
	failure := fault.New(fault.ToolTimeout, "the script ran until its deadline.").
		Advise("It was computing or sleeping then. Look for an endless loop, or pass a larger timeout.")
	if errors.Is(ctx.Err(), context.Canceled) {
		failure = fault.New(fault.Aborted, "the script was cancelled.")
	} else if s.cause != nil {
		failure = s.cause.Surround(fmt.Sprintf("the script's deadline came during %s: ", s.cutShort.Tool), "")
		failure.Hint = words.Join(" ", failure.Hint, "If the script only needs longer, pass a larger timeout.")
	}
	failure.Line = s.cutShort.Line
	return placed(failure, s.cutShort.Stage)
}

// placed starts a failure's message with the script's line and step.
func placed(failure *fault.Error, stage string) *fault.Error {
	place := ""
	if failure.Line > 0 {
		place = fmt.Sprintf("line %d", failure.Line)
	}
	if stage != "" {
		place = words.Join(", ", place, "step "+words.Quote(stage))
	}
	failure.Message, failure.Hint = words.Clip(failure.Message, 1000), words.Clip(failure.Hint, 1000)
	if place == "" {
		return failure
	}
	return failure.Surround(place+": ", "")
}
