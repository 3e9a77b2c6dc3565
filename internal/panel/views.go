package panel

import (
	"cmp"
	"io"
	"net/http"
	"net/url"
	"slices"

	"qz/internal/report"
	"qz/internal/store"
	"qz/internal/table/sheet"
	"qz/policy"
	"qz/skills"
)

const rowsAtOnce = 100

func show(w http.ResponseWriter, part string, value any) error {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, err := io.WriteString(w, rendered(part, value))
	return err
}

func (p *Panel) results(w http.ResponseWriter, r *http.Request) error {
	record, err := report.Load(p.Store, r.FormValue("session"), p.Tools)
	if err != nil {
		record = &report.Record{}
	}
	slices.Reverse(record.Runs)
	return show(w, "resultsView", record)
}

func (p *Panel) about(r *http.Request) store.Session {
	if about, _ := p.Store.Session(r.FormValue("session")); about != nil {
		return *about
	}
	return store.Session{}
}

func (p *Panel) refused(w http.ResponseWriter, r *http.Request) error {
	return show(w, "refusedView", p.about(r))
}

func (p *Panel) skills(w http.ResponseWriter, r *http.Request) error {
	workspace := policy.Folders{Home: p.Home, Roots: []string{p.about(r).Workspace}}.Workspace()
	all, broken := skills.Library{Home: p.Home, Workspace: workspace}.List()
	return show(w, "skillsView", map[string]any{"Skills": all, "Broken": broken})
}

type tablesView struct {
	All []store.About
	report.Table
	// First and Last are the rows that are shown, from 1. Previous and Next are the offsets of the pages around them.
	First, Last, Previous, Next int
	// Tiles is nil for a table with no pictures. Hosts are the hosts of its remote pictures.
	Tiles        []tile
	Hosts        []string
	Grid, Remote bool
}

func (p *Panel) tables(w http.ResponseWriter, r *http.Request) (err error) {
	view := tablesView{Grid: r.FormValue("grid") != "", Remote: r.FormValue("remote") != ""}
	if view.All, err = p.Store.Tables("").List(); err != nil || len(view.All) == 0 {
		return cmp.Or(err, show(w, "tablesView", view))
	}
	name := slices.MaxFunc(view.All, func(a, b store.About) int { return a.Updated.Compare(b.Updated) }).Name
	query := store.Query{Limit: rowsAtOnce}
	if slices.ContainsFunc(view.All, func(known store.About) bool { return known.Name == r.FormValue("table") }) {
		name, query.Sort, query.Offset = r.FormValue("table"), r.FormValue("sort"), max(number(r, "offset"), 0)
	}
	if view.Table, err = report.ReadTable(p.Store, name, query); err != nil {
		return err
	}
	view.Sortable, view.First, view.Last = true, query.Offset+1, query.Offset+len(view.Rows)
	view.Previous, view.Next = max(query.Offset-rowsAtOnce, 0), view.Last
	view.Tiles, view.Hosts = tilesOf(view.Table, view.Remote)
	return show(w, "tablesView", view)
}

func download(w http.ResponseWriter, name string) {
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", "attachment; filename*=UTF-8''"+url.PathEscape(name))
}

func (p *Panel) exportSession(w http.ResponseWriter, r *http.Request) error {
	record, err := report.Load(p.Store, r.FormValue("session"), p.Tools)
	if err != nil {
		return err
	}
	download(w, record.FileName(r.FormValue("format")))
	return record.Write(w, r.FormValue("format"))
}

func (p *Panel) exportTable(w http.ResponseWriter, r *http.Request) error {
	name, format := r.FormValue("table"), cmp.Or(sheet.FormatOf("."+r.FormValue("format")), "csv")
	return p.Store.Tables("").Select(name, store.Query{Sort: r.FormValue("sort")}, func(selection store.Selection) error {
		download(w, name+"."+format)
		_, err := sheet.Export(w, format, sheet.Source{Name: name, Columns: selection.Columns, Each: selection.Each})
		return err
	})
}
