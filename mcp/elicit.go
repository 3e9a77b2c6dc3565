package mcp

import (
	"context"
	"slices"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"qz/catalog"
)

const choiceField = "allow"

func canElicit(request *sdk.CallToolRequest) bool {
	abilities := request.ClientCapabilities()
	if abilities == nil || abilities.Elicitation == nil {
		return false
	}
	// A client that names neither mode supports forms.
	return abilities.Elicitation.Form != nil || abilities.Elicitation.URL == nil
}

// choicesOf returns at least one choice.
func choicesOf(question catalog.Question) []string {
	if len(question.Choices) == 0 {
		return []string{"yes"}
	}
	return question.Choices
}

// elicitation has a required field with no default. Some clients accept a question without showing it if they can.
func elicitation(question catalog.Question) *sdk.ElicitParams {
	choice := map[string]any{"type": "string", "title": "Your answer", "enum": choicesOf(question)}
	return &sdk.ElicitParams{
		Mode:    "form",
		Message: question.Message,
		RequestedSchema: map[string]any{
			"type":       "object",
			"properties": map[string]any{choiceField: choice},
			"required":   []string{choiceField},
		},
	}
}

// answerOf takes nothing for a yes but one of the question's choices.
func answerOf(question catalog.Question, result *sdk.ElicitResult) catalog.Answer {
	if result == nil || result.Action != "accept" {
		return catalog.Answer{}
	}
	choice, _ := result.Content[choiceField].(string)
	if !slices.Contains(choicesOf(question), choice) {
		return catalog.Answer{}
	}
	return catalog.Answer{Accepted: true, Choice: choice}
}

// openQuestions holds the questions that clients of the older protocol versions are showing.
type openQuestions struct{ byKey sync.Map }

// askFunc puts a question to the person and waits for the answer.
type askFunc = func(context.Context, catalog.Question) catalog.Answer

// asker returns a function that sends an elicitation request while the call is still running. If the same question is
// asked again, it replaces the one that is still shown.
func (o *openQuestions) asker(call context.Context, session *sdk.ServerSession) askFunc {
	return func(wanted context.Context, question catalog.Question) catalog.Answer {
		// The SDK uses the values in the call's context to send the question on the right stream.
		ctx, cancel := context.WithCancel(context.WithoutCancel(call))
		defer cancel()
		defer context.AfterFunc(wanted, cancel)()
		if earlier, shown := o.byKey.Swap(question.Key, &cancel); shown {
			(*earlier.(*context.CancelFunc))()
		}
		defer o.byKey.CompareAndDelete(question.Key, &cancel)
		result, _ := session.Elicit(ctx, elicitation(question))
		return answerOf(question, result)
	}
}
