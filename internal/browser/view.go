package browser

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"qz/internal/browser/render/outline"
	"qz/internal/words"
)

const (
	viewBudget      = 3000
	popupViewBudget = 1200
	pdfNotice       = "(a PDF, whose text cannot be read here; screenshot shows it)"
)

// View is a page at a glance.
type View struct {
	Tab    string `json:"tabRef"`
	URL    string `json:"url"`
	Title  string `json:"title"`
	Status int    `json:"status,omitempty"`
	Tree   string `json:"tree,omitempty"`
	// Folded is true where the tree leaves something out.
	Folded bool `json:"folded,omitempty"`
}

// Heading is the line that says which page this is.
func (v View) Heading() string {
	status := ""
	if v.Status > 0 {
		status = strconv.Itoa(v.Status)
	}
	return fmt.Sprintf("%s %s", v.Tab, words.Join(" · ", words.Line(v.Title, 100), words.Clip(v.URL, 300), status))
}

type pageFacts struct {
	URL, Title, ContentType string
	Status                  int
}

func (t *Tab) facts(ctx context.Context) (View, pageFacts, error) {
	top, err := t.top(ctx)
	if err != nil {
		return View{}, pageFacts{}, err
	}
	facts, err := ask[pageFacts](ctx, top, "pageFacts", nil)
	if err != nil {
		return View{}, facts, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.title = facts.Title
	if t.nav.unreachable == "" {
		t.url = facts.URL
	}
	return View{Tab: t.ID, URL: t.url, Title: facts.Title, Status: facts.Status}, facts, nil
}

// blindView is for a page that cannot be asked.
func (t *Tab) blindView() View {
	info := t.Info()
	return View{Tab: t.ID, URL: info.URL, Title: info.Title}
}

func (t *Tab) firstView(ctx context.Context, budget int) (view View, err error) {
	err = t.steadily(ctx, func() error {
		var facts pageFacts
		if view, facts, err = t.facts(ctx); err != nil {
			return err
		}
		if facts.ContentType == "application/pdf" {
			view.Tree = pdfNotice
			return nil
		}
		answer, err := surveyPage[[]treeLine](ctx, t, "tree", params{"whole": false})
		if err != nil {
			return err
		}
		// The agent's tokens are about as long as the handles that replace them.
		tree, folded := outline.Glance(treeOf(answer), budget)
		view.Tree, view.Folded = t.mint(tree), folded
		if tree == "" {
			view.Tree = "(the page shows nothing)"
		}
		return nil
	})
	return view, err
}

type treeLine struct {
	outline.Line
	Frame *int
}

// treeOf puts each frame's lines under the line of its element.
func treeOf(answer *surveyed[[]treeLine]) []outline.Line {
	var lines []outline.Line
	for _, line := range answer.value {
		if line.Frame == nil {
			lines = append(lines, line.Line)
			continue
		}
		inner := answer.frames[*line.Frame]
		if inner == nil {
			handle := fmt.Sprintf("\x01%d:%d\x02", answer.doc.number, *line.Frame)
			line.Text = fmt.Sprintf("%s [%s] (not answering)", strings.TrimSuffix(line.Text, ":"), handle)
			lines = append(lines, line.Line)
			continue
		}
		nested := treeOf(inner)
		if len(nested) > 0 {
			lines = append(lines, line.Line)
		}
		indent := strings.Repeat(" ", 2+len(line.Text)-len(strings.TrimLeft(line.Text, " ")))
		for _, each := range nested {
			each.Text = indent + each.Text
			each.InView, each.Urgent = each.InView && line.InView, each.Urgent || line.Urgent
			lines = append(lines, each)
		}
	}
	return lines
}
