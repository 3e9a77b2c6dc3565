package batch

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/unicode/norm"

	"qz/internal/table"
	"qz/internal/words"
	"qz/skills"
)

// target is an input or, for a column such as "fields.Name", one member of an input that is an object.
type target struct {
	input, member string
	isPassword    bool
}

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
	f.targets = map[string]target{}
	var unused []string
	for _, column := range f.columns {
		to := targetOf(column, f.skill.Intake)
		id := to.input
		overlaps := func(other target) bool {
			return other.input == id && (other.member == to.member || other.member == "" || to.member == "")
		}
		switch {
		case id == "":
			unused = append(unused, column)
		case slices.ContainsFunc(slices.Collect(maps.Values(f.targets)), overlaps):
			return fmt.Errorf("%s has two columns for the input %s; the second is %s", f.name, id, words.Quote(column))
		case slices.Contains(shared, id):
			return fmt.Errorf("%s is both a column of %s and an --intake; give it in one place", id, f.name)
		default:
			f.targets[column] = to
		}
	}
	var ids []string
	for _, input := range f.skill.Intake {
		ids = append(ids, columnFor(input))
		// Otherwise every row would run without an optional input whose column is misspelled.
		at := slices.IndexFunc(unused, func(column string) bool { return isMisspelling(column, input.ID) })
		if at >= 0 && !f.Gives(input.ID) && !slices.Contains(shared, input.ID) {
			return fmt.Errorf("%s has no column %s, but one called %s; give it the input's name, or one unlike it",
				f.name, input.ID, words.Quote(unused[at]))
		}
	}
	if len(f.targets) == 0 {
		// Without a header, the first row would be quoted here, and it may hold a password.
		return fmt.Errorf("no column of %s is an input of %s. Its first line must name them: %s",
			f.name, f.skill.Name, strings.Join(ids, ", "))
	}
	if len(unused) > 0 {
		f.Notes = append(f.Notes, fmt.Sprintf("Left out, as %s has no such input: %s.", f.skill.Name, quoteAll(unused)))
	}
	return nil
}

// columnFor says what to call an input's column.
func columnFor(input skills.Input) string {
	if input.Type == "object" {
		return fmt.Sprintf("%s (or %[1]s.KEY for each of its keys)", input.ID)
	}
	return input.ID
}

// targetOf returns what a column names, or the zero value. "First name" names firstName and first_name.
func targetOf(column string, inputs []skills.Input) target {
	if len(inputs) == 0 {
		return target{input: column, isPassword: passwordName.MatchString(column)}
	}
	for _, names := range []func(skills.Input) bool{
		func(input skills.Input) bool { return input.ID == column },
		func(input skills.Input) bool { return lettersOf(input.ID) == lettersOf(column) },
		func(input skills.Input) bool {
			return input.Prompt != "" && lettersOf(input.Prompt) == lettersOf(column)
		},
	} {
		if at := slices.IndexFunc(inputs, names); at >= 0 {
			return target{input: inputs[at].ID, isPassword: inputs[at].Type == "password" || passwordName.MatchString(column)}
		}
	}
	for _, input := range inputs {
		if member, found := strings.CutPrefix(column, input.ID+"."); found && input.Type == "object" {
			return target{input: input.ID, member: member, isPassword: passwordName.MatchString(member)}
		}
	}
	return target{}
}

// inputsIn returns the values that a row of the file gives, by input. Only a password keeps the spaces around it.
func (f *File) inputsIn(cells table.Row) (own table.Row) {
	for _, cell := range cells {
		to, isUsed := f.targets[cell.Column]
		value, text := slices.Clone(cell.Value), strings.TrimSpace(cell.Value.String())
		if !isUsed || text == "" {
			continue
		}
		if value.IsText() && !to.isPassword {
			value = table.Text(text)
		}
		if to.member != "" {
			// A member has no declared type, and a checkbox needs a boolean.
			if truth := strings.ToLower(text); (truth == "true" || truth == "false") && !to.isPassword {
				value = table.Value(truth)
			}
			var object table.Row
			_ = object.UnmarshalJSON(own.Get(to.input)) // Before its first member, there is no object.
			value, _ = append(object, table.Cell{Column: to.member, Value: value}).MarshalJSON()
		}
		own = own.With(table.Row{{Column: to.input, Value: value}})
	}
	return own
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
