package table

import (
	"slices"
	"strings"
	"testing"
)

func TestAccentedNamesSortWithTheirLetters(t *testing.T) {
	long := strings.Repeat("é", collatedBytes)
	want := []string{
		"Ängel", "apple", "de Vries", "Dean", "eclair", "Éclair", "Eden", long + "a", long + "b", "Łukasz", "Østby", "Zoe",
	}
	order := ParseOrder("name", nil)
	got := slices.Sorted(slices.Values(want))
	slices.SortFunc(got, func(a, b string) int {
		return order.Compare(order.Key(Row{{"name", Text(a)}}), order.Key(Row{{"name", Text(b)}}))
	})
	if !slices.Equal(got, want) {
		t.Errorf("got %.9q", got)
	}
	filter, err := ParseFilter([]byte(`{"name": {"gte": "e", "lt": "F"}}`))
	if err != nil || !filter.Picks(Row{{"name", Text("Éclair")}}) || filter.Picks(Row{{"name", Text("Ängel")}}) {
		t.Errorf("a range does not follow the order: %v", err)
	}
}
