// Package fetch reads a whole page through the tools, for `qz read`.
package fetch

import (
	"context"
	"encoding/json"
	"strings"

	"qz/catalog"
	"qz/internal/fault"
)

// Page is a page's text in one mode.
type Page struct {
	URL    string `json:"url"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	Mode   string `json:"mode"`
	Text   string `json:"text"`
	// Missing says what the text lacks.
	Missing []string `json:"missing,omitempty"`
}

type caller func(context.Context, catalog.Request) catalog.Result

func (call caller) tool(ctx context.Context, name string, args map[string]any, value any) error {
	encoded, err := json.Marshal(args)
	if err != nil {
		return err
	}
	return call(ctx, catalog.Request{Tool: name, Args: encoded}).Decode(value)
}

// Read opens a URL in a tab of the caller's session and returns all of its text.
func Read(ctx context.Context, call caller, address, mode string) (Page, error) {
	var opened struct {
		TabRef   string
		Download bool
		PDF      bool
		Events   []string
	}
	if err := call.tool(ctx, "tabs", map[string]any{"url": address}, &opened); err != nil {
		return Page{}, err
	}
	if opened.Download && !opened.PDF {
		return Page{}, fault.New(fault.NavigationFailed, "that URL is a file, not a page.").
			Advise("%s", strings.Join(opened.Events, "\n"))
	}
	var text strings.Builder
	// The read tool folds a tree to fit a large limit, and that leaves parts out. With a very small first limit it
	// cuts the tree into parts instead.
	for offset, limit := 0, 500; ; limit = 48_000 {
		var part struct {
			Page
			HasMore    bool
			NextOffset int
		}
		args := map[string]any{"tab": opened.TabRef, "mode": mode, "offset": offset, "limit": limit}
		if err := call.tool(ctx, "read", args, &part); err != nil {
			return Page{}, err
		}
		text.WriteString(part.Text)
		offset = part.NextOffset
		if !part.HasMore {
			part.Text = text.String()
			return part.Page, nil
		}
	}
}
