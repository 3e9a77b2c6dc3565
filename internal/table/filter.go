package table

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"qz/internal/fault"
	"qz/internal/words"
)

const operators = "eq, ne, gt, gte, lt, lte, contains, in"

// Filter picks rows. The zero value picks all.
type Filter struct {
	conditions []condition
	// unreadable counts the rows that were left out for a cell that is no number, and example is one.
	unreadable int
	example    Cell
}

type condition struct {
	column string
	// holds gives false for `judged` where a number was wanted and the cell has none.
	holds func(Value) (holds, judged bool)
}

// ParseFilter reads {column: value} and {column: {operator: value}}.
func ParseFilter(where json.RawMessage) (*Filter, error) {
	filter := &Filter{}
	var wanted Row
	if where == nil {
		return filter, nil
	} else if err := wanted.UnmarshalJSON(where); err != nil {
		return nil, invalid("where %v.", err).Advise(`For example: {"city": "Oslo", "amount": {"gt": 5}}.`)
	}
	for _, each := range wanted {
		tests := Row{{"eq", each.Value}}
		if each.Value[0] == '{' && (tests.UnmarshalJSON(each.Value) != nil || len(tests) == 0) {
			return nil, invalid("where needs each operator once for %s.", words.Quote(each.Column)).Advise("The operators are: %s.", operators)
		}
		for _, test := range tests {
			holds, err := testFor(strings.ToLower(strings.TrimPrefix(test.Column, "$")), test.Value)
			if err != nil {
				return nil, err
			}
			filter.conditions = append(filter.conditions, condition{each.Column, holds})
		}
	}
	return filter, nil
}

func invalid(format string, args ...any) *fault.Error {
	return fault.New(fault.InvalidArguments, format, args...)
}

func testFor(operator string, operand Value) (func(Value) (bool, bool), error) {
	switch operator {
	case "eq", "ne":
		return func(cell Value) (bool, bool) { return equal(cell, operand) == (operator == "eq"), true }, nil
	case "in":
		var choices []json.RawMessage
		if json.Unmarshal(operand, &choices) != nil {
			return nil, invalid("the operator in takes a list.")
		}
		values := make([]Value, len(choices))
		for at, choice := range choices {
			values[at] = compact(choice)
		}
		return func(cell Value) (bool, bool) {
			return slices.ContainsFunc(values, func(value Value) bool { return equal(cell, value) }), true
		}, nil
	}
	orders, isOrdering := map[string][]int{"gt": {1}, "gte": {0, 1}, "lt": {-1}, "lte": {-1, 0}}[operator]
	switch {
	case !isOrdering && operator != "contains":
		return nil, invalid("where has no operator %s.", words.Quote(operator)).Advise("The operators are: %s.", operators)
	case operand.IsEmpty() || (!operand.IsText() && !operand.IsNumber()):
		return nil, invalid("the operator %s takes a number or a text, not %s.", operator, words.Clip(string(operand), 60))
	}
	text := strings.ToLower(operand.String())
	if !isOrdering {
		return func(cell Value) (bool, bool) { return strings.Contains(strings.ToLower(cell.String()), text), true }, nil
	}
	bound, isNumber := operand.number()
	return func(cell Value) (bool, bool) {
		if cell.IsEmpty() {
			return false, true
		} else if !isNumber {
			return slices.Contains(orders, strings.Compare(strings.ToLower(cell.String()), text)), true
		}
		found, ok := cell.number()
		return ok && slices.Contains(orders, found.compare(bound)), ok
	}, nil
}

// equal takes the text "37.00" for the number 37, since pages and CSV files give only text. "007" is an id, not 7.
func equal(a, b Value) bool {
	switch {
	case bytes.Equal(a, b):
		return true
	case a.IsEmpty() || b.IsEmpty():
		return a.IsEmpty() && b.IsEmpty()
	case a.IsText() && b.IsText():
		return false
	case !a.IsNumber() && !b.IsNumber():
		return a.String() == b.String()
	}
	first, isFirst := a.number()
	second, isSecond := b.number()
	return isFirst && isSecond && first.compare(second) == 0 && !HasLeadingZero(a.String()) && !HasLeadingZero(b.String())
}

// HasLeadingZero reports whether text is digits that would lose a zero as a number.
func HasLeadingZero(text string) bool {
	return len(text) > 1 && text[0] == '0' && strings.Trim(text, "0123456789") == ""
}

// Columns lists those that the filter looks at.
func (f *Filter) Columns() []string {
	var columns []string
	for _, each := range f.conditions {
		columns = append(columns, each.column)
	}
	return columns
}

// Picks reports whether the row meets every condition.
func (f *Filter) Picks(row Row) bool {
	var doubtful *Cell
	for _, each := range f.conditions {
		value := row.Get(each.column)
		if holds, judged := each.holds(value); !judged {
			doubtful = &Cell{each.column, bytes.Clone(value)}
		} else if !holds {
			return false
		}
	}
	if doubtful != nil {
		f.unreadable, f.example = f.unreadable+1, *doubtful
	}
	return doubtful == nil
}

// Doubt says which rows Picks could not judge, or nothing.
func (f *Filter) Doubt() string {
	if f.unreadable == 0 {
		return ""
	}
	return fmt.Sprintf("Left out %s whose %s is no number, such as %s.",
		words.Count(f.unreadable, "row"), words.Quote(f.example.Column), words.Quote(f.example.Value.String()))
}
