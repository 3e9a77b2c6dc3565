package daemon

import (
	"context"
	"sync"

	"qz/catalog"
)

// askFunc puts a question to the person and waits for the answer.
type askFunc = func(context.Context, catalog.Question) catalog.Answer

// questions tracks the open questions of one connection. The daemon's side uses answers, and the client's side shown.
type questions struct {
	mu      sync.Mutex
	last    int
	answers map[int]chan catalog.Answer
	shown   map[int]context.CancelFunc
}

// asker returns the function with which the daemon asks during a call. A question may stay open after the call ends,
// but not after the connection does.
func (q *questions) asker(connection context.Context, w *wire, call int) askFunc {
	return func(ctx context.Context, question catalog.Question) (answer catalog.Answer) {
		answered := make(chan catalog.Answer, 1)
		q.mu.Lock()
		if q.answers == nil {
			q.answers = map[int]chan catalog.Answer{}
		}
		q.last++
		number := q.last
		q.answers[number] = answered
		q.mu.Unlock()
		_ = w.write(message{ID: call, Asked: number, Question: &question}) // A failed write ends the connection.
		select {
		case answer = <-answered:
		case <-ctx.Done():
			q.answer(number, answer)
			_ = w.write(message{Asked: number})
		case <-connection.Done():
		}
		return answer
	}
}

func (q *questions) answer(number int, answer catalog.Answer) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if answered := q.answers[number]; answered != nil {
		answered <- answer
		delete(q.answers, number)
	}
}

// show puts a question to the person and sends their answer. A message without a question withdraws the earlier one.
func (q *questions) show(connection context.Context, w *wire, asked message, ask askFunc) {
	if asked.Question == nil {
		q.withdraw(asked.Asked)
		return
	}
	ctx, cancel := context.WithCancel(connection)
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.shown == nil {
		q.shown = map[int]context.CancelFunc{}
	}
	q.shown[asked.Asked] = cancel
	go func() {
		defer q.withdraw(asked.Asked)
		var answer catalog.Answer
		if ask != nil {
			answer = ask(ctx, *asked.Question)
		}
		_ = w.write(message{Asked: asked.Asked, Answer: &answer})
	}()
}

func (q *questions) withdraw(number int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if cancel := q.shown[number]; cancel != nil {
		cancel()
		delete(q.shown, number)
	}
}
