package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"iter"
	"slices"
	"sync"
	"time"

	"qz/internal/table"
	"qz/internal/words"
)

const cellChars = 500

var (
	// Style is the sheet that a report holds, and that the panel adds to.
	//go:embed style.css
	Style string
	//go:embed parts.gohtml
	partsSource string

	parts = sync.OnceValue(Parts)
)

// Parts returns the templates, for the panel to add its own to. They escape all that comes from a page.
func Parts() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"style":    func() template.CSS { return template.CSS(Style) },
		"count":    words.Count,
		"clock":    func(moment time.Time) string { return moment.Local().Format("15:04:05") },
		"day":      func(moment time.Time) string { return moment.Local().Format("2 Jan 2006, 15:04") },
		"took":     took,
		"cell":     Cell,
		"hundreds": func(steps []*Step) iter.Seq[[]*Step] { return slices.Chunk(steps, 100) },
		"minus":    func(a, b int) int { return a - b },
	}).Parse(partsSource))
}

// Render writes one of the parts.
func Render(to io.Writer, part string, value any) error {
	return parts().ExecuteTemplate(to, part, value)
}

func took(seconds float64) string {
	switch {
	case seconds == 0:
		return ""
	case seconds < 1:
		return fmt.Sprintf("%.0f ms", seconds*1000)
	case seconds < 60:
		return fmt.Sprintf("%.1f s", seconds)
	}
	return time.Duration(seconds * float64(time.Second)).Round(time.Second).String()
}

// Cell is a row's text under a column, shortened.
func Cell(row table.Row, column string) string {
	for _, cell := range row {
		if cell.Column == column {
			return words.Clip(cell.Value.String(), cellChars)
		}
	}
	return ""
}
