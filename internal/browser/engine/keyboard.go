package engine

import (
	"context"
	"runtime"
	"strings"
	"unicode"
	"unicode/utf8"
)

// modifierBits are the values of the modifiers in a DevTools key event.
var modifierBits = map[string]int{"Alt": 1, "Control": 2, "Meta": 4, "Shift": 8}

// IsBeyondLayout reports whether text is one character that another keyboard has a key for. The driver knows only the
// US layout, and would insert such a character with no key events.
func IsBeyondLayout(text string) bool {
	letter, size := utf8.DecodeRuneInString(text)
	return size == len(text) && letter > unicode.MaxASCII && letter < utf8.RuneError && unicode.IsPrint(letter)
}

// pressLetter presses a key that IsBeyondLayout.
func (p *Page) pressLetter(ctx context.Context, letter string, held []string) error {
	modifiers := 0
	for _, key := range held {
		if key == "ControlOrMeta" && runtime.GOOS == "darwin" {
			key = "Meta"
		}
		modifiers |= modifierBits[strings.TrimSuffix(key, "OrMeta")]
	}
	down := Params{"type": "keyDown", "key": letter, "modifiers": modifiers}
	if modifiers&^modifierBits["Shift"] == 0 {
		down["text"] = letter
	}
	session := p.session.Load()
	if err := session.Send(ctx, "Input.dispatchKeyEvent", down, nil); err != nil {
		return err
	}
	up := Params{"type": "keyUp", "key": letter, "modifiers": modifiers}
	return session.Send(ctx, "Input.dispatchKeyEvent", up, nil)
}

// PressKey presses and releases a key or a chord, such as "Control+a".
func (p *Page) PressKey(ctx context.Context, chord string) error {
	keys := strings.Split(chord, "+")
	if last := len(keys) - 1; IsBeyondLayout(keys[last]) {
		return p.pressLetter(ctx, keys[last], keys[:last])
	}
	return p.do(ctx, func() error { return p.page.Keyboard().Press(chord) })
}

// KeyDown holds a key down. Clicks and keys carry it as a modifier until KeyUp.
func (p *Page) KeyDown(ctx context.Context, key string) error {
	return p.do(ctx, func() error { return p.page.Keyboard().Down(key) })
}

// KeyUp lets go of a key.
func (p *Page) KeyUp(ctx context.Context, key string) error {
	return p.do(ctx, func() error { return p.page.Keyboard().Up(key) })
}

// TypeText sends the key events for a character.
func (p *Page) TypeText(ctx context.Context, text string) error {
	if IsBeyondLayout(text) {
		return p.pressLetter(ctx, text, nil)
	}
	return p.do(ctx, func() error { return p.page.Keyboard().Type(text) })
}

// InsertText puts text in at the focus all at once, without key events.
func (p *Page) InsertText(ctx context.Context, text string) error {
	return p.do(ctx, func() error { return p.page.Keyboard().InsertText(text) })
}
