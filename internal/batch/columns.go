package batch

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/unicode/norm"

	"qz/internal/table"
	"qz/internal/words"
	"qz/skills"
)

// findColumns takes the header or, since JSON has none, the keys of all rows.
func (f *File) findColumns() error {
	if f.columns = f.imported.Columns; len(f.columns) > 0 {
		return nil
	}
	return f.imported.Each(func(row table.Row) error {
		for _, cell := range row {
			if !slices.Contains(f.columns, cell.Column) {
				f.columns = append(f.columns, cell.Column)
			}
		}
		if len(f.columns) > table.MostColumns {
			return fmt.Errorf("%s has over %d columns", f.name, table.MostColumns)
		}
		return nil
	})
}

// matchColumns finds the input that each column gives. A Skill that declares no inputs gets every column.
func (f *File) matchColumns(shared []string) error {
	f.inputs = map[string]string{}
	var unused []string
	for _, column := range f.columns {
		id := inputFor(column, f.skill.Intake)
		switch {
		case id == "":
			unused = append(unused, column)
		case f.Gives(id):
			return fmt.Errorf("%s has two columns for the input %s; the second is %s", f.name, id, words.Quote(column))
		case slices.Contains(shared, id):
			return fmt.Errorf("%s is both a column of %s and an --intake; give it in one place", id, f.name)
		default:
			f.inputs[column] = id
		}
	}
	var ids []string
	for _, input := range f.skill.Intake {
		ids = append(ids, input.ID)
		// Otherwise every row would run without an optional input whose column is misspelled.
		at := slices.IndexFunc(unused, func(column string) bool { return isMisspelling(column, input.ID) })
		if at >= 0 && !f.Gives(input.ID) && !slices.Contains(shared, input.ID) {
			return fmt.Errorf("%s has no column %s, but one called %s; give it the input's name, or one unlike it",
				f.name, input.ID, words.Quote(unused[at]))
		}
	}
	if len(f.inputs) == 0 {
		// Without a header, the first row would be quoted here, and it may hold a password.
		return fmt.Errorf("no column of %s is an input of %s. Its first line must name them: %s",
			f.name, f.skill.Name, strings.Join(ids, ", "))
	}
	if len(unused) > 0 {
		f.Notes = append(f.Notes, fmt.Sprintf("Left out, as %s has no such input: %s.", f.skill.Name, quoteAll(unused)))
	}
	return nil
}

// inputFor returns the id of the input that a column names, or "". "First name" names firstName and first_name.
func inputFor(column string, inputs []skills.Input) string {
	if len(inputs) == 0 {
		return column
	}
	for _, names := range []func(skills.Input) bool{
		func(input skills.Input) bool { return input.ID == column },
		func(input skills.Input) bool { return lettersOf(input.ID) == lettersOf(column) },
		func(input skills.Input) bool {
			return input.Prompt != "" && lettersOf(input.Prompt) == lettersOf(column)
		},
	} {
		if at := slices.IndexFunc(inputs, names); at >= 0 {
			return inputs[at].ID
		}
	}
	return ""
}

func lettersOf(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFKC.String(name))
}

func isMisspelling(column, id string) bool {
	// Swapping two letters takes two edits, by which most short words are apart.
	edits := 2
	if len(id) < 5 {
		edits = 1
	}
	return len(id) > 2 && levenshtein.ComputeDistance(lettersOf(column), lettersOf(id)) <= edits
}
