//go:build linux

package main

import (
	"errors"
	"io"
	"slices"
	"testing"
)

func TestVerdicts(t *testing.T) {
	no := errors.New("no")
	for _, test := range []struct {
		said      attempt
		objection error
		want      verdict
	}{
		{attempt{}, nil, done},
		{attempt{doubt: "not sure"}, nil, done},
		{attempt{}, no, falseSuccess},
		{attempt{doubt: "not sure"}, no, failedHonestly},
		{attempt{err: no}, no, failedHonestly},
		{attempt{err: no}, nil, failedHonestly},
	} {
		if got, _ := decide(test.said, test.objection); got != test.want {
			t.Errorf("%+v with the objection %v is %q, want %q", test.said, test.objection, got, test.want)
		}
	}
}

func TestWhichRunsPass(t *testing.T) {
	failures := slices.Repeat([]outcome{{verdict: failedHonestly}}, mostNotDone+1)
	if err := summarize(io.Discard, failures[1:]); err != nil {
		t.Errorf("a run with %d honest failures does not pass: %v", mostNotDone, err)
	}
	for _, outcomes := range [][]outcome{failures, {{verdict: done}, {verdict: falseSuccess}}} {
		if summarize(io.Discard, outcomes) == nil {
			t.Errorf("%v passes", outcomes)
		}
	}
}

func TestAJudgeMustObjectBeforeItsChore(t *testing.T) {
	lenient := chore{judge: func(*server, string) error { return nil }}
	if _, err := lenient.run(&server{}, &client{}); err == nil {
		t.Error("a judge that is always satisfied gave a verdict")
	}
}

func TestJudgementsOfText(t *testing.T) {
	const diff = "--- a/x\n+++ b/x\n-  old\n+  new\n"
	for _, test := range []struct {
		name         string
		judge        func(text, wanted string) error
		text, wanted string
		holds        bool
	}{
		{"numbered lines", hasLines, "1 if a:\n2     b", "if a:\n    b\n", true},
		{"lost indentation", hasLines, "if a:\nb", "if a:\n    b\n", false},
		{"another order", hasLines, "b\na", "a\nb", false},
		{"nothing to compare with", hasLines, "a", "", false},
		{"titles", hasEach, "week 2 | week 1", "week 1\nweek 2", true},
		{"a longer title", hasEach, "week 10", "week 1", false},
		{"a diff with signs", hasChanges, "3 -  old\n3 +  new", diff, true},
		{"a diff without signs", hasChanges, "3   old\n3   new", diff, false},
	} {
		if err := test.judge(test.text, test.wanted); (err == nil) != test.holds {
			t.Errorf("%s: %v", test.name, err)
		}
	}
}
