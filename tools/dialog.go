package tools

import (
	"context"

	"qz/catalog"
)

type dialogArgs struct {
	Action string  `json:"action" enum:"accept,dismiss"`
	Value  *string `json:"value,omitempty" doc:"Text for a prompt."`
	catalog.TabRef
}

// A dialog ends the call that it interrupts, so this one never waits long for the tab's queue.
var dialogTool = catalog.Tool[dialogArgs, receipt]{
	Name:  "dialog",
	Title: "Answer a dialog",
	Doc:   "Answer the tab's open alert, confirm, prompt or beforeunload, and see what the page then did.",
	Run: func(ctx context.Context, call *catalog.Call, args dialogArgs) (receipt, error) {
		done, err := call.Tab.Answer(ctx, args.Action == "accept", args.Value)
		return receipt{Receipt: done}, err
	},
}
