package engine

import "context"

// PressKey presses and releases a key or a chord, such as "Control+a".
func (p *Page) PressKey(ctx context.Context, chord string) error {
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

// TypeText sends key events for each character.
func (p *Page) TypeText(ctx context.Context, text string) error {
	return p.do(ctx, func() error { return p.page.Keyboard().Type(text) })
}

// InsertText puts text in at the focus all at once, without key events.
func (p *Page) InsertText(ctx context.Context, text string) error {
	return p.do(ctx, func() error { return p.page.Keyboard().InsertText(text) })
}
