package engine

import (
	"context"

	"github.com/mxschmitt/playwright-go"

	"qz/internal/browser/wait"
)

// Dialog is an alert, confirm, prompt or beforeunload. Two values are equal if they are the same dialog.
type Dialog struct{ dialog playwright.Dialog }

// Type is "alert", "confirm", "prompt" or "beforeunload".
func (d Dialog) Type() string { return d.dialog.Type() }

// Message is the text that the page put into the dialog.
func (d Dialog) Message() string { return d.dialog.Message() }

// DefaultValue is the text that a prompt begins with.
func (d Dialog) DefaultValue() string { return d.dialog.DefaultValue() }

// Accept presses OK. Only a prompt uses the value.
func (d Dialog) Accept(ctx context.Context, value string) error {
	return wait.Do(ctx, func() error { return d.dialog.Accept(value) })
}

// Dismiss presses Cancel.
func (d Dialog) Dismiss(ctx context.Context) error { return wait.Do(ctx, d.dialog.Dismiss) }
