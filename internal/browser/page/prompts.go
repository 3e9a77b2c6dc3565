package page

import (
	"context"

	"qz/internal/browser/engine"
)

// PromptKind says what one of the browser's own prompts asks for. tracker/prompts.js uses these strings too.
type PromptKind string

// The kinds of prompt.
const (
	PromptPrint               PromptKind = "print"
	PromptPasskey             PromptKind = "passkey"
	PromptLocation            PromptKind = "location"
	PromptNotifications       PromptKind = "notifications"
	PromptCamera              PromptKind = "camera"
	PromptMicrophone          PromptKind = "microphone"
	PromptCameraAndMicrophone PromptKind = "cameraAndMicrophone"
	PromptScreen              PromptKind = "screen"
	PromptClipboard           PromptKind = "clipboard"
	PromptDevice              PromptKind = "device"
	PromptShare               PromptKind = "share"
	PromptStorage             PromptKind = "storage"
)

// Prompt is a question that the browser is putting to the person for the page.
type Prompt struct {
	// ID counts the prompts of a document, from 1.
	ID   int
	Kind PromptKind
	// WasRefused is true if the browser has refused the page, and nothing is open.
	WasRefused bool
}

// Notices are what only the tracker knows of a document. They come with the answer to every command.
type Notices struct {
	// Prompts are those that are open, oldest first.
	Prompts []Prompt
	// SharedWorkerScripts are the addresses from which the document has started shared workers.
	SharedWorkerScripts []string
	// MayOfferTools comes only with a tree. It is true if OfferedTools is worth asking.
	MayOfferTools bool
}

// DismissPrompts cancels the open prompts of a kind, and reports whether there were any.
func (i *Inspector) DismissPrompts(ctx context.Context, kind PromptKind) (bool, error) {
	result, err := i.invoke(ctx, 0, "dismissPrompts", engine.Params{"value": string(kind)})
	return result.Value == true, err
}
