package browser

import (
	"context"
	"slices"
	"strings"

	"qz/internal/browser/page"
	"qz/internal/fault"
)

func errNoClipboard() error {
	return fault.New(fault.Blocked, "a session with secrets has no clipboard, through which part of one could be read.").
		Advise("Use fill.")
}

// clipboardKeyOf returns a key with no Command for a chord that does not copy, cut or paste on any system.
func clipboardKeyOf(chord string) page.ClipboardKey {
	parts := strings.Split(chord, "+")
	key := page.ClipboardKey{Key: parts[len(parts)-1], Modifiers: parts[:len(parts)-1]}
	if letter := strings.TrimPrefix(key.Key, "Key"); len(letter) == 1 {
		key.Key = strings.ToLower(letter)
	}
	isShifted := slices.Contains(key.Modifiers, "Shift")
	isCommand := slices.ContainsFunc(key.Modifiers, func(held string) bool { return held != "Shift" && held != "Alt" })
	switch {
	case (key.Key == "v" && isCommand) || (key.Key == "Insert" && isShifted):
		key.Command = "paste"
	case (key.Key == "c" || key.Key == "Insert") && isCommand && !isShifted:
		key.Command = "copy"
	case (key.Key == "x" && isCommand && !isShifted) || (key.Key == "Delete" && isShifted && !isCommand):
		key.Command = "cut"
	}
	return key
}

// approvePaste asks before a chord gives a page the system's clipboard. A headless browser has a clipboard of its own.
func (t *Tab) approvePaste(ctx context.Context, chord string) error {
	hasSystemClipboard := t.profile.attached != nil || !t.profile.launch.Headless
	if !hasSystemClipboard || t.emulation.grants("clipboard") || clipboardKeyOf(chord).Command != "paste" {
		return nil
	}
	for {
		focus, err := t.intentOf(ctx, page.IntentRequest{Chord: chord})
		if err != nil {
			return err
		}
		site, err := focus.doc.site(ctx)
		if err != nil {
			return err
		}
		if isApproved, err := t.approvePersonal(ctx, site, page.PromptClipboard); isApproved || err != nil {
			return err
		}
	}
}

// pressKey keeps a tab that has a made-up clipboard away from the real one.
func (t *Tab) pressKey(ctx context.Context, chord string) error {
	key := clipboardKeyOf(chord)
	if key.Command == "" || !t.emulation.grants("clipboard") {
		return t.page.PressKey(ctx, chord)
	}
	focus, err := t.intentOf(ctx, page.IntentRequest{Chord: chord})
	if err != nil {
		return err
	}
	hasClipboard, err := page.PressClipboardKey(ctx, focus.doc, key)
	if err == nil && !hasClipboard {
		return fault.New(fault.ElementNotReady, "the emulated clipboard does not reach the document that has the focus.").
			Advise("Use action=paste or fill.")
	}
	return err
}
