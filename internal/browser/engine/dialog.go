package engine

import (
	"context"
	"errors"
	"strings"

	"github.com/mxschmitt/playwright-go"

	"qz/internal/browser/wait"
)

// ErrDialogGone means that a dialog had closed before its answer arrived.
var ErrDialogGone = errors.New("the dialog has closed")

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
	return answerDialog(ctx, func() error { return d.dialog.Accept(value) })
}

// Dismiss presses Cancel.
func (d Dialog) Dismiss(ctx context.Context) error { return answerDialog(ctx, d.dialog.Dismiss) }

func answerDialog(ctx context.Context, answer func() error) error {
	err := wait.Do(ctx, answer)
	if err != nil && strings.Contains(err.Error(), "No dialog is showing") {
		return ErrDialogGone
	}
	return err
}
