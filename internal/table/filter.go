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

// Filter selects rows. The zero value selects all rows.
type Filter struct {
	conditions []condition
	// unreadable counts the rows that were left out because a cell could not be compared. example is the last such
	// cell.
	unreadable int
	example    unreadableCell
}

type condition struct {
	column string
	holds  test
}

// test checks one cell. If the cell cannot be compared, lacks names the kind of value expected, such as "number".
type test func(Value) (holds bool, lacks string)

type unreadableCell struct {
	Cell
	lacks string
}

// ParseFilter parses a filter of the form {column: value} or {column: {operator: value}}.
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
			return nil, invalid("where needs each operator once for %s.", words.Quote(each.Column)).
				Advise("The operators are: %s.", operators)
		}
		for _, given := range tests {
			holds, err := testFor(strings.ToLower(strings.TrimPrefix(given.Column, "$")), given.Value)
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

// acceptedOrders lists, for each ordering operator, the results of a comparison that satisfy it.
var acceptedOrders = map[string][]int{"gt": {1}, "gte": {0, 1}, "lt": {-1}, "lte": {-1, 0}}

func testFor(operator string, operand Value) (test, error) {
	switch operator {
	case "eq", "ne":
		return func(cell Value) (bool, string) { return equal(cell, operand) == (operator == "eq"), "" }, nil
	case "in":
		var choices []json.RawMessage
		if json.Unmarshal(operand, &choices) != nil {
			return nil, invalid("the operator in takes a list.")
		}
		values := make([]Value, len(choices))
		for at, choice := range choices {
			values[at] = Compact(choice)
		}
		return func(cell Value) (bool, string) {
			return slices.ContainsFunc(values, func(value Value) bool { return equal(cell, value) }), ""
		}, nil
	}
	orders, isOrdering := acceptedOrders[operator]
	switch {
	case !isOrdering && operator != "contains":
		return nil, invalid("where has no operator %s.", words.Quote(operator)).Advise("The operators are: %s.", operators)
	case operand.IsEmpty() || (!operand.IsText() && !operand.IsNumber()):
		return nil, invalid("the operator %s takes a number or a text, not %s.", operator, words.Clip(string(operand), 60))
	}
	if !isOrdering {
		text := strings.ToLower(operand.String())
		return func(cell Value) (bool, string) { return strings.Contains(strings.ToLower(cell.String()), text), "" }, nil
	}
	if operand.isAmbiguousDate() {
		return nil, invalid("%s could have its day or its month first.", words.Quote(operand.String())).
			Advise("Write a date as 2026-03-09.")
	}
	compare := comparisonWith(operand)
	return func(cell Value) (bool, string) {
		if cell.IsEmpty() {
			return false, ""
		}
		order, lacks := compare(cell)
		return lacks == "" && slices.Contains(orders, order), lacks
	}, nil
}

// comparisonWith returns a function that compares a cell with a bound. It reads the cell as the same kind of value as
// the bound: a number, a date or text.
func comparisonWith(bound Value) func(Value) (order int, lacks string) {
	if number, isNumber := bound.number(); isNumber {
		return func(cell Value) (int, string) {
			if found, ok := cell.number(); ok {
				return found.compare(number), ""
			}
			return 0, "number"
		}
	}
	if date, isDate := bound.date(); isDate {
		return func(cell Value) (int, string) {
			if found, ok := cell.date(); ok {
				return found.compare(date), ""
			}
			return 0, "date with its year first or its month named"
		}
	}
	key := alphabeticKey(bound.String())
	return func(cell Value) (int, string) { return strings.Compare(alphabeticKey(cell.String()), key), "" }
}

// equal treats the text "37.00" as equal to the number 37, since pages and CSV files give only text. It treats "007"
// as an id, which is not equal to 7.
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

// HasLeadingZero reports whether text is a string of digits that would lose a leading zero as a number.
func HasLeadingZero(text string) bool {
	return len(text) > 1 && text[0] == '0' && strings.Trim(text, "0123456789") == ""
}

// Columns lists the columns that the filter tests.
func (f *Filter) Columns() []string {
	var columns []string
	for _, each := range f.conditions {
		columns = append(columns, each.column)
	}
	return columns
}

// Picks reports whether the row meets every condition.
func (f *Filter) Picks(row Row) bool {
	var unreadable *unreadableCell
	for _, each := range f.conditions {
		value := row.Get(each.column)
		if holds, lacks := each.holds(value); lacks != "" {
			unreadable = &unreadableCell{Cell{each.column, bytes.Clone(value)}, lacks}
		} else if !holds {
			return false
		}
	}
	if unreadable != nil {
		f.unreadable++
		f.example = *unreadable
	}
	return unreadable == nil
}

// Doubt returns a warning about the rows that Picks could not compare, or "" if there were none.
func (f *Filter) Doubt() string {
	if f.unreadable == 0 {
		return ""
	}
	return fmt.Sprintf("Left out %s whose %s is no %s, such as %s.",
		words.Count(f.unreadable, "row"), words.Quote(f.example.Column), f.example.lacks,
		words.Quote(f.example.Value.String()))
}
