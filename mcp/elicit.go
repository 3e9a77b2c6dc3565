package mcp

import (
	"context"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"qz/catalog"
)

const choiceField = "allow"

func canElicit(request *sdk.CallToolRequest) bool {
	abilities := request.ClientCapabilities()
	return abilities != nil && abilities.Elicitation != nil && (abilities.Elicitation.Form != nil || abilities.Elicitation.URL == nil)
}

func elicitation(question catalog.Question) *sdk.ElicitParams {
	properties := map[string]any{}
	if len(question.Choices) > 0 {
		properties[choiceField] = map[string]any{"type": "string", "title": "Allow", "enum": question.Choices, "default": question.Choices[0]}
	}
	return &sdk.ElicitParams{Mode: "form", Message: question.Message, RequestedSchema: map[string]any{"type": "object", "properties": properties}}
}

func answerOf(result *sdk.ElicitResult) catalog.Answer {
	if result == nil || result.Action != "accept" {
		return catalog.Answer{}
	}
	choice, _ := result.Content[choiceField].(string)
	return catalog.Answer{Accepted: true, Choice: choice}
}

// openQuestions are those that clients of the older protocols are showing.
type openQuestions struct{ byKey sync.Map }

// asker asks in passing. A question that is asked again replaces the one that is still shown.
func (o *openQuestions) asker(call context.Context, session *sdk.ServerSession) func(context.Context, catalog.Question) catalog.Answer {
	return func(wanted context.Context, question catalog.Question) catalog.Answer {
		// The call's values route the question to its stream.
		ctx, cancel := context.WithCancel(context.WithoutCancel(call))
		defer cancel()
		defer context.AfterFunc(wanted, cancel)()
		if earlier, shown := o.byKey.Swap(question.Key, &cancel); shown {
			(*earlier.(*context.CancelFunc))()
		}
		defer o.byKey.CompareAndDelete(question.Key, &cancel)
		result, _ := session.Elicit(ctx, elicitation(question))
		return answerOf(result)
	}
}
