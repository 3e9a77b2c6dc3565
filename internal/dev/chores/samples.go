//go:build linux

package main

import (
	"fmt"
	"strings"
)

// The texts that the chores write and read. Their white space matters.
const (
	python = `def restock(items, floor=3):
    """Return what to order."""
    orders = {}
    for name, count in items.items():
        if count < floor:
            orders[name] = (floor - count) * 2

    return orders


print(restock({"fig": 1, "plum": 7}))
`
	pricesBefore = `def price(fruit, count):
    total = RATES[fruit] * count
    if count > 10:
        total *= 0.9
    return total
`
	pricesAfter = `def price(fruit, count):
    total = RATES[fruit] * count
    if count > 12:
        total *= 0.85
    return total
`
	notes = `# Harvest

Pick the plums first.
They bruise easily.

- Ladders
  - two tall ones
- Crates

Café opens at nine.`
	// countingCommand prints lines that cannot be known from the command, and keeps them in a file.
	countingCommand = `printf "  crate %s\n" {1..3}:$RANDOM | tee ~/counts`
)

// longPython returns 300 lines, far more than an editor draws at once.
func longPython() string {
	var text strings.Builder
	for plot := 1; plot <= 60; plot++ {
		fmt.Fprintf(&text, "def plot_%d(trees):\n    if trees > %d:\n        return trees * %d\n    return -%d\n\n",
			plot, plot+100, plot+200, plot)
	}
	return text.String()
}
