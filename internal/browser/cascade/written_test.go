package cascade

import (
	"slices"
	"strings"
	"testing"
)

func TestABuiltDeclarationIsFoundWhereItWasWritten(t *testing.T) {
	const sheet = `@import url("./base.css");
/* .a { color: red } */
.a, .b { background: url(//host/x;y.png);
  color: red }
@media (min-width: 1px) {
  .a { color: red; }
}
.list :deep(.item) { content: "}"; top: 0 }
.title { &-big { top: $gap !important } }`
	for _, lineEnd := range []string{"\n", "\r\n", "\r"} {
		written := ParseWritten(strings.ReplaceAll(sheet, "\n", lineEnd))
		if !slices.Equal(written.Imports, []string{"./base.css"}) {
			t.Errorf("it imports %q", written.Imports)
		}
		for _, each := range []struct {
			built Declaration
			want  int
		}{
			{Declaration{Selector: ".a", Name: "color", Value: "red"}, 4},
			{Declaration{Selector: ".a", Conditions: "@media (min-width: 1px)", Name: "color", Value: "red"}, 6},
			{Declaration{Selector: ".list[data-v-1a2b] .item", Name: "top", Value: "0"}, 8},
			{Declaration{Selector: "._title-big_1t1de_3", Name: "top", Value: "4px"}, 9},
			{Declaration{Selector: ".b", Name: "color", Value: "blue"}, 0},
		} {
			if got, _ := written.LineOf(&each.built); got != each.want {
				t.Errorf("%+v is at line %d, want %d", each.built, got, each.want)
			}
		}
	}
}
