//go:build linux

package main

import (
	"fmt"
	"time"
)

// application is a program that others wrote, and the chores that an agent does in it.
type application struct {
	name string
	// start starts the application and gives it the data that the chores work on.
	start func(*server)
	// entry is the path at which a person begins.
	entry  string
	signIn func(*client)
	chores []chore
	skills []skill
}

// chore is a piece of everyday work. It starts without a tab, and does not depend on another chore.
type chore struct {
	name string
	do   func(*client)
	// judge asks the application whether the work is done, and returns nil if it is. A chore that only reads is judged
	// by comparing answer, the text of its last result, with the application's data.
	judge func(s *server, answer string) error
}

type verdict string

const (
	done           verdict = "done"
	failedHonestly verdict = "failed honestly"
	falseSuccess   verdict = "FALSE SUCCESS"
)

// outcome is how one chore went. reason says why it is not done.
type outcome struct {
	verdict      verdict
	reason       string
	calls, chars int
	took         time.Duration
}

// saveTime is how long an application may take to store what the page has sent it.
const saveTime = 20 * time.Second

// run does a chore and judges it. An error means that there is no verdict, because the judge does not work.
func (ch chore) run(s *server, c *client) (outcome, error) {
	if ch.judge(s, "") == nil && s.err == nil {
		return outcome{}, fmt.Errorf("%s: the judge is satisfied before the chore has run", ch.name)
	}
	c.attempt = attempt{}
	began := time.Now()
	ch.do(c)
	result := outcome{calls: c.calls, chars: c.chars, took: time.Since(began)}
	var objection error
	eventually(s.ctx, saveTime, func() bool {
		objection = ch.judge(s, c.last)
		return objection == nil || c.err != nil
	})
	result.verdict, result.reason = decide(c.attempt, objection)
	c.closeTab()
	return result, s.err
}

// decide compares what qz said with what the judge found. A chore with a failed call is never done, since an agent
// would have to spend more calls on it.
func decide(said attempt, objection error) (verdict, string) {
	switch {
	case said.err != nil:
		return failedHonestly, said.err.Error()
	case objection == nil:
		return done, ""
	case said.doubt != "":
		return failedHonestly, fmt.Sprintf("%s (%v)", said.doubt, objection)
	default:
		return falseSuccess, objection.Error()
	}
}
