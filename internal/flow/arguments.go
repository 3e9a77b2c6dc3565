package flow

import (
	"slices"
	"strings"

	"qz/internal/table"
)

// queryArguments are the arguments that make up a query for an element.
const queryArguments = "target within role name text row tag type pattern position exact"

// arguments are the members of a JSON object, in their given order.
type arguments table.Row

func argumentsOf(value []byte) arguments {
	var row table.Row
	_ = row.UnmarshalJSON(value)
	return arguments(row)
}

func (a arguments) value(name string) table.Value {
	if at := slices.IndexFunc(a, func(cell table.Cell) bool { return cell.Column == name }); at >= 0 {
		return a[at].Value
	}
	return nil
}

func (a arguments) text(name string) string { return a.value(name).String() }

func (a arguments) isSet(name string) bool {
	return !slices.Contains([]string{"", "0", "false"}, a.text(name))
}

// without leaves out the arguments with the given names, and those that are valid only in one session.
func (a arguments) without(names string) table.Row {
	left := strings.Fields(names + " tab session")
	return slices.DeleteFunc(slices.Clone(table.Row(a)), func(cell table.Cell) bool {
		return slices.Contains(left, cell.Column) || (cell.Column == "timeout" && !a.isSet("timeout"))
	})
}
