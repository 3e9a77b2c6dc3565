package mcp

import (
	"context"
	"crypto/rand"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"qz/catalog"
	"qz/internal/fault"
)

const (
	parkedPrefix = "parked "
	parkedLife   = 30 * time.Minute
	// mostRounds is under the ten after which clients give a call up.
	mostRounds = 8
)

// parked is a call that goes on while its client shows a question. From protocol 2026-07-28 a server asks by
// returning, and the client answers by calling again; that call must join this one, and not start its steps anew.
type parked struct {
	news      atomic.Value
	cancel    context.CancelFunc
	questions chan pendingQuestion
	result    chan catalog.Result
	rounds    atomic.Int32
	asked     pendingQuestion
}

type pendingQuestion struct {
	catalog.Question
	answer chan catalog.Answer
}

func (p *parked) ask(ctx context.Context, question catalog.Question) (answer catalog.Answer) {
	if p.rounds.Add(1) > mostRounds {
		return answer
	}
	pending := pendingQuestion{question, make(chan catalog.Answer, 1)}
	select {
	case p.questions <- pending:
	case <-ctx.Done():
	}
	select {
	case answer = <-pending.answer:
	case <-ctx.Done():
	}
	return answer
}

// parking holds parked calls by their request state.
type parking struct{ calls sync.Map }

// attend waits for a call's result or its next question.
func (p *parking) attend(ctx context.Context, request *sdk.CallToolRequest, call *parked) *sdk.CallToolResult {
	defer context.AfterFunc(ctx, call.cancel)()
	defer reportProgress(ctx, request, &call.news)()
	select {
	case result := <-call.result:
		return resultOf(result)
	case call.asked = <-call.questions:
	}
	state := parkedPrefix + rand.Text()
	p.calls.Store(state, call)
	time.AfterFunc(parkedLife, func() { p.calls.Delete(state) })
	return &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{"question": elicitation(call.asked.Question)}, RequestState: state}
}

func isResumed(request *sdk.CallToolRequest) bool {
	return strings.HasPrefix(request.Params.RequestState, parkedPrefix)
}

func (p *parking) resume(ctx context.Context, request *sdk.CallToolRequest) *sdk.CallToolResult {
	found, known := p.calls.LoadAndDelete(request.Params.RequestState)
	if !known {
		return resultOf(catalog.Failure(fault.New(fault.Aborted, "the call that asked this is no longer known. Its earlier steps may have taken effect.").
			Advise("Look at the page before you go on.")))
	}
	call := found.(*parked)
	elicited, _ := request.Params.InputResponses["question"].(*sdk.ElicitResult)
	answer, isLate := answerOf(elicited), len(call.result) > 0
	call.asked.answer <- answer
	if isLate && answer.Accepted {
		result := <-call.result
		if result.Failed {
			result.Text += "\nThe person has agreed since, after this call's deadline: go on now."
		}
		return resultOf(result)
	}
	return p.attend(ctx, request, call)
}
