package browser

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"qz/internal/browser/page"
	"qz/internal/fault"
	"qz/internal/words"
)

const (
	namedTools    = 12
	toolNameChars = 60
)

// PageTool is a tool that a page offers through WebMCP. All its text is the page's.
type PageTool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"inputSchema,omitempty"`
	// NeedsSubmit is true for a form that a call only fills.
	NeedsSubmit bool `json:"needsSubmit,omitempty"`
}

// offeredTool is a tool with the document that offers it.
type offeredTool struct {
	page.Tool
	doc *document
}

// toolsOf lists the tools of some documents. Of those with the same name, only the first can be called.
func toolsOf(ctx context.Context, docs []*document) (all []offeredTool, err error) {
	for _, doc := range docs {
		tools, err := page.OfferedTools(ctx, doc)
		if err != nil && doc.parent == nil {
			return nil, err
		}
		if tools == nil && doc.parent == nil && doc.tab.profile.attached != nil {
			return nil, fault.New(fault.ElementNotFound, "the attached browser has no WebMCP on this page.").
				Advise("Use locate. The browser needs --enable-features=WebMCP, and the page https or localhost.")
		}
		if tools == nil {
			continue
		}
		for _, tool := range *tools {
			if !slices.ContainsFunc(all, func(earlier offeredTool) bool { return earlier.Name == tool.Name }) {
				all = append(all, offeredTool{tool, doc})
			}
		}
	}
	return all, nil
}

func (t *Tab) offeredTools(ctx context.Context) (tools []offeredTool, err error) {
	err = t.acrossNavigations(ctx, func() error {
		docs, err := t.visibleDocuments(ctx)
		if err == nil {
			tools, err = toolsOf(ctx, docs)
		}
		return err
	})
	return tools, err
}

// PageTools lists the tools that a tab's page and its visible frames offer now.
func PageTools(call context.Context, t *Tab) ([]PageTool, error) {
	ctx, done := t.begin(call)
	defer done()
	offered, err := t.offeredTools(ctx)
	tools := []PageTool{}
	for _, each := range offered {
		tool := PageTool{Name: each.Name, Description: t.secrets.Mask(each.Description), NeedsSubmit: each.NeedsSubmit}
		if json.Valid([]byte(each.Schema)) {
			tool.Schema = t.secrets.MaskJSON(json.RawMessage(each.Schema))
		}
		tools = append(tools, tool)
	}
	return tools, err
}

// withToolsLine adds the names of the tools to a tree of some documents. It asks only those that seem to have any.
func (t *Tab) withToolsLine(ctx context.Context, tree string, docs []*document) string {
	t.mu.Lock()
	docs = slices.DeleteFunc(docs, func(doc *document) bool { return !doc.mayOfferTools })
	t.mu.Unlock()
	tools, _ := toolsOf(ctx, docs) // The view is worth having without them.
	if len(tools) == 0 {
		return tree
	}
	return tree + "\ntools for page_tool: " + t.toolNames(tools) + " (with no name, it describes them)"
}

func (t *Tab) toolNames(tools []offeredTool) string {
	var names []string
	for _, tool := range tools[:min(len(tools), namedTools)] {
		names = append(names, words.Line(t.secrets.Mask(tool.Name), toolNameChars))
	}
	if more := len(tools) - namedTools; more > 0 {
		names = append(names, words.Count(more, "more tool"))
	}
	return strings.Join(names, ", ")
}
