package browser

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"qz/internal/browser/event"
	"qz/internal/browser/page"
	"qz/internal/fault"
	"qz/internal/words"
)

// promptNames holds what each of the browser's own prompts is called.
var promptNames = map[page.PromptKind]string{
	page.PromptPrint:               "print dialog",
	page.PromptPasskey:             "passkey prompt",
	page.PromptLocation:            "permission prompt for the location",
	page.PromptNotifications:       "permission prompt for notifications",
	page.PromptCamera:              "permission prompt for the camera",
	page.PromptMicrophone:          "permission prompt for the microphone",
	page.PromptCameraAndMicrophone: "permission prompt for the camera and microphone",
	page.PromptScreen:              "permission prompt for sharing the screen",
	page.PromptClipboard:           "permission prompt for the clipboard",
	page.PromptDevice:              "permission prompt for a device",
	page.PromptStorage:             "permission prompt for a frame's cookies",
	page.PromptShare:               "share dialog",
}

// openPrompt is one of the browser's own prompts. Unlike a dialog, it does not stop the page's scripts.
type openPrompt struct {
	doc  *document
	kind page.PromptKind
	// wasRefused is true if the browser has already said no, as a headless one always does.
	wasRefused bool
}

// isModal is true for a prompt that keeps all input from the page.
func (p openPrompt) isModal() bool { return p.kind == page.PromptPasskey }

func (p openPrompt) announcement() event.Event {
	text := "the page is waiting on the browser's " + promptNames[p.kind]
	if p.kind == page.PromptPrint {
		text = "the page asked for the browser's print dialog; nothing was printed (screenshot format=pdf saves the page)"
	}
	madeUp, dismissal := "", "dialog action=dismiss cancels it"
	if way := madeUpWays[p.kind]; way != "" {
		madeUp = "emulate " + way + " makes it up"
	}
	if p.isModal() {
		madeUp, dismissal = "", dismissal+", and then "+madeUp
	}
	if p.wasRefused {
		text, dismissal = "the page was refused the "+cmp.Or(personalThings[p.kind].name, string(p.kind)), ""
	}
	return event.Event{Kind: event.Prompt, Text: words.Join("; ", text, madeUp, dismissal)}
}

// notePrompts records which prompts the document has open, and has the next result announce the new ones, unless
// they close before that.
func (d *document) notePrompts(open []page.Prompt) {
	d.tab.mu.Lock()
	known := d.prompts
	d.prompts = open
	d.tab.mu.Unlock()
	for _, prompt := range known {
		if !slices.Contains(open, prompt) {
			d.tab.news.remove(openPrompt{d, prompt.Kind, prompt.WasRefused}.announcement())
		}
	}
	for _, prompt := range open {
		if !slices.Contains(known, prompt) {
			d.tab.news.add(openPrompt{d, prompt.Kind, prompt.WasRefused}.announcement())
		}
	}
}

// knownPrompt returns the prompt to answer first: a modal one, or else the newest. It does not ask the page.
func (t *Tab) knownPrompt() (first openPrompt, isOpen bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, doc := range t.docs.byNumber {
		for _, prompt := range doc.prompts {
			if !first.isModal() && !prompt.WasRefused {
				first = openPrompt{doc: doc, kind: prompt.Kind}
			}
		}
	}
	return first, first.doc != nil
}

// currentPrompt is knownPrompt, once the prompt's document has confirmed it. The person may have answered it, or its
// frame may have gone.
func (t *Tab) currentPrompt(ctx context.Context) (openPrompt, bool) {
	for {
		prompt, isOpen := t.knownPrompt()
		if !isOpen {
			return prompt, false
		}
		if _, _, err := page.Frames(ctx, prompt.doc, page.None{}, nil); err != nil {
			prompt.doc.notePrompts(nil)
		} else if now, _ := t.knownPrompt(); now == prompt {
			return prompt, true
		}
	}
}

// refuseUnderModalPrompt returns an error if a prompt would swallow input.
func (t *Tab) refuseUnderModalPrompt(ctx context.Context) error {
	if known, _ := t.knownPrompt(); !known.isModal() {
		return t.refuseIfStranded()
	}
	prompt, _ := t.currentPrompt(ctx)
	if !prompt.isModal() {
		return nil
	}
	return fault.New(fault.DialogOpen, "the browser's %s keeps input from %s.", promptNames[prompt.kind], t.ID).
		Advise("Cancel it with dialog action=dismiss, or ask the person to answer it.")
}

// answerPrompt answers the tab's open prompt, and reports what the page then did. Only the person can let it accept.
func (t *Tab) answerPrompt(call context.Context, accept bool) (*Receipt, error) {
	ctx, done := t.begin(call)
	defer done()
	// Each document's answer says which prompts it has open.
	if _, err := t.visibleDocuments(ctx); err != nil && ctx.Err() != nil {
		return nil, err
	}
	prompt, isOpen := t.currentPrompt(ctx)
	if !isOpen && accept {
		prompt, isOpen = t.refusedPrompt()
	}
	if !isOpen {
		return nil, t.noDialog()
	}
	name := promptNames[prompt.kind]
	t.news.remove(prompt.announcement())
	if _, isPersonal := personalThings[prompt.kind]; accept && isPersonal {
		return t.acceptPersonal(ctx, prompt)
	}
	if accept {
		advice := "Cancel it with action=dismiss, or ask the person to do this step in the window."
		if way := madeUpWays[prompt.kind]; way != "" {
			advice += " To test, cancel it, emulate " + way + " and repeat the action."
		}
		return nil, fault.New(fault.InvalidArguments, "only the person can accept the browser's %s.", name).
			Advise("%s", advice)
	}
	r := t.newRun()
	if err := r.watchUnderPrompt(ctx, nil); err != nil {
		return nil, err
	}
	wasOpen, err := prompt.doc.DismissPrompts(ctx, prompt.kind)
	if err == nil && !wasOpen {
		r.finish()
		return nil, t.noDialog()
	}
	r.did("Dismissed the %s.", name)
	r.delivery.markSent()
	if err == nil {
		err = r.settle(ctx, prompt.doc)
	}
	return r.conclude(ctx, err)
}

// browserSchemes are those of the addresses that the browser shows by itself.
var browserSchemes = []string{"http", "https", "about", "blob", "data", "file", "filesystem", "javascript"}

// noteOtherApplication reports a navigation that leaves the tab as it is, because its address is for another program.
func (t *Tab) noteOtherApplication(address string) {
	scheme, _, hasScheme := strings.Cut(address, ":")
	if !hasScheme || slices.Contains(browserSchemes, scheme) || strings.HasPrefix(scheme, "chrome") {
		return
	}
	address = t.shownURL(address)
	text := "the page asked to open " + words.Clip(address, 200) + " in another application"
	t.news.add(event.Event{Kind: event.OtherApplication, Text: text, URL: address})
}
