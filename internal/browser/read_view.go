package browser

import (
	"context"
	"fmt"
	"hash/crc32"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"

	"qz/internal/browser/page"
	"qz/internal/browser/render/outline"
	"qz/internal/browser/wait"
	"qz/internal/words"
)

const (
	viewBudget      = 3000
	popupViewBudget = 1200
	blankTimeout    = 3 * time.Second
	blankInterval   = 150 * time.Millisecond
)

// View is a short summary of a page.
type View struct {
	Tab    string `json:"tabRef"`
	URL    string `json:"url"`
	Title  string `json:"title"`
	Status int    `json:"status,omitempty"`
	Tree   string `json:"tree,omitempty"`
	// Folded is true if the tree leaves something out.
	Folded bool `json:"folded,omitempty"`
	// Blank is true if the page shows nothing, and SignIn if it shows a form that asks for a sign-in.
	Blank  bool `json:"blank,omitempty"`
	SignIn bool `json:"signIn,omitempty"`
	// Digest is the same for two first views that show the same.
	Digest uint32 `json:"-"`
}

// Heading returns the line that says which page this is.
func (v View) Heading() string {
	status := ""
	if v.Status > 0 {
		status = strconv.Itoa(v.Status)
	}
	return fmt.Sprintf("%s %s", v.Tab, words.Join(" · ", words.Line(v.Title, 100), words.Clip(v.URL, 300), status))
}

// viewFromPage asks the page for all of a view but its tree, and updates what the tab knows.
func (t *Tab) viewFromPage(ctx context.Context) (view View, contentType string, err error) {
	main, err := t.mainDocument(ctx)
	if err != nil {
		return View{}, "", err
	}
	facts, err := page.ReadFacts(ctx, main)
	if err != nil {
		return View{}, "", err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.title = facts.Title
	if t.nav.unreachable == "" {
		t.url = facts.URL
	}
	view = View{Tab: t.ID, URL: t.url, Title: facts.Title, Status: facts.Status, SignIn: facts.SignIn}
	return view, facts.ContentType, nil
}

// viewFromInfo is for a page that cannot be asked.
func (t *Tab) viewFromInfo() View {
	info := t.Info()
	return View{Tab: info.ID, URL: info.URL, Title: info.Title}
}

// firstView returns a view whose tree has at most `budget` characters.
func (t *Tab) firstView(ctx context.Context, budget int) (view View, err error) {
	err = t.acrossNavigations(ctx, func() error {
		var contentType string
		if view, contentType, err = t.viewFromPage(ctx); err != nil {
			return err
		}
		if contentType == pdfType {
			view.Tree = pdfNotice
			t.awaitPDFViewer(ctx)
			return nil
		}
		answer, err := surveyTab(ctx, t, page.Tree, page.TreeRequest{})
		if err != nil {
			return err
		}
		// The inspector's tokens are about as long as the handles that replace them.
		lines := joinTrees(answer)
		view.Digest = digestOf(lines)
		tree, folded := outline.Glance(lines, budget)
		view.Tree, view.Folded = t.withHandles(tree), folded
		if tree == "" {
			view.Tree, view.Blank = "(the page shows nothing)", true
		}
		view.Tree = t.withToolsLine(ctx, view.Tree, answer.documents())
		return nil
	})
	return view, err
}

// firstViewOnceDrawn is firstView for a page that has just loaded. A large application may show nothing for some
// seconds, while it starts in ways that the tracker cannot follow.
func (t *Tab) firstViewOnceDrawn(ctx context.Context) (View, error) {
	for end := endOfWait(ctx, blankTimeout); ; {
		view, err := t.firstView(ctx, viewBudget)
		// A page that has loaded no script, or has reported an error, is likely to stay blank.
		mayBeStarting := view.Blank && t.news.isEmpty() && t.log.RequestedResource(t.navState().committed)
		if err != nil || !mayBeStarting || time.Now().After(end) {
			return view, err
		}
		if err := wait.Sleep(ctx, blankInterval); err != nil {
			return view, err
		}
	}
}

// timeText matches a clock, an age or a duration, which differs between two visits whatever was done.
var timeText = regexp.MustCompile(`\b(\d\d?:\d\d(:\d\d)?|\d+ \pL+ ago|(just )?now|[\d.]+ ?(ms|seconds))\b`)

func digestOf(lines []outline.Line) uint32 {
	digest := crc32.NewIEEE()
	for _, line := range lines {
		text := page.ReplaceTokens(line.Text, func(int, int) string { return "" })
		_, _ = io.WriteString(digest, timeText.ReplaceAllString(text, ""))
	}
	return digest.Sum32()
}

// joinTrees puts each frame's lines under the line of its element.
func joinTrees(answer *surveyed[[]page.TreeLine]) []outline.Line {
	var lines []outline.Line
	for _, line := range answer.reply {
		if line.Frame == nil {
			lines = append(lines, line.Line)
			continue
		}
		inner := answer.frames[*line.Frame]
		if inner == nil {
			token := page.Token(answer.doc.number, *line.Frame)
			line.Text = fmt.Sprintf("%s [%s] (%s)", strings.TrimSuffix(line.Text, ":"), token, answer.whyNoReply(*line.Frame))
			lines = append(lines, line.Line)
			continue
		}
		nested := joinTrees(inner)
		if len(nested) > 0 {
			lines = append(lines, line.Line)
		}
		indent := strings.Repeat(" ", 2+len(line.Text)-len(strings.TrimLeft(line.Text, " ")))
		for _, each := range nested {
			each.Text = indent + each.Text
			each.InView = each.InView && line.InView
			each.Urgent = each.Urgent || line.Urgent
			lines = append(lines, each)
		}
	}
	return lines
}
