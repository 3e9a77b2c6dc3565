package tools

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"qz/catalog"
	"qz/internal/fault"
	"qz/internal/store"
	"qz/internal/table"
	"qz/internal/table/sheet"
	"qz/internal/words"
)

// importTurn lets one import run at a time, so that their memory does not add up.
var importTurn = make(chan struct{}, 1)

func importRows(ctx context.Context, call *catalog.Call, args dataArgs) (written, error) {
	result, err := importInTurn(ctx, call, args)
	if fault.Is(err, fault.ToolTimeout) {
		err = fault.New(fault.ToolTimeout, "the import did not finish in time. Nothing was written.").
			Advise("Split the file, or try again when no other import is running.")
	}
	return result, err
}

func importInTurn(ctx context.Context, call *catalog.Call, args dataArgs) (written, error) {
	path, err := call.Folders.Readable(args.File)
	if err != nil {
		return written{}, err
	}
	select {
	case importTurn <- struct{}{}:
		defer func() { <-importTurn }()
	case <-ctx.Done():
		return written{}, fault.From(ctx.Err()).Surround("", " Nothing was written.")
	}
	file, err := sheet.Import(ctx, path, cmp.Or(args.Format, sheet.FormatOf(args.File)), args.Sheet)
	if err != nil {
		return written{}, err
	}
	defer file.Close()
	secrets := call.Session.Secrets()
	rows := store.Stream{Columns: file.Columns, Count: file.Count, Key: args.Key}
	rows.Each = func(visit func(table.Row) error) error {
		return file.Each(func(row table.Row) error {
			for at := range row {
				row[at].Value = secrets.MaskJSON(row[at].Value)
			}
			return visit(row)
		})
	}
	changed, err := call.Session.Tables().Import(ctx, args.Table, rows)
	return written{Changed: changed, Note: strings.Join(file.Notes, " ")}, err
}

type exported struct {
	File string `json:"file"`
	Rows int    `json:"rows"`
	Note string `json:"note,omitempty"`
}

func exportRows(
	ctx context.Context, call *catalog.Call, args dataArgs, query store.Query,
) (result exported, err error) {
	named := sheet.FormatOf(args.File)
	format := cmp.Or(args.Format, named, "csv")
	if named != "" && named != format {
		return result, invalid("file %s does not fit format %s.", words.Quote(args.File), format)
	}
	err = call.Session.Tables().Select(args.Table, query, func(selection store.Selection) (err error) {
		each := func(visit func(table.Row) error) error {
			return selection.Each(func(row table.Row) error { return cmp.Or(ctx.Err(), visit(row)) })
		}
		source := sheet.Source{Name: args.Table, Columns: selection.Columns, Each: each}
		content, pipe := io.Pipe()
		failure := make(chan error, 1)
		go func() {
			note, err := sheet.Export(pipe, format, source)
			result.Note = words.Join(" ", query.Where.Doubt(), note)
			pipe.CloseWithError(err)
			failure <- err
		}()
		var path string
		switch {
		case args.File == "":
			path, err = call.Folders.Save(args.Table+"."+format, content)
		case filepath.Ext(args.File) == "":
			path, err = call.Folders.SaveAs(args.File+"."+format, content)
		default:
			path, err = call.Folders.SaveAs(args.File, content)
		}
		// The rows are valid only until this function returns, so the writer must have ended by then.
		content.CloseWithError(err)
		err = cmp.Or(<-failure, err)
		result.File, result.Rows = path, selection.Count
		return err
	})
	return result, err
}

func (e exported) Text() catalog.Text {
	saved := fmt.Sprintf("Saved %s in %s", words.Count(e.Rows, "row"), e.File)
	return catalog.Text{Lead: words.Join("\n", saved, e.Note)}
}
