package outline

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"qz/internal/words"
)

func TestGlanceKeepsWhatMatters(t *testing.T) {
	var lines []Line
	for place := 1; place <= 100; place++ {
		lines = append(lines, Line{Text: fmt.Sprint("link ", place), Navigation: place, InView: true})
	}
	for place := 1; place <= 500; place++ {
		lines = append(lines, Line{Text: fmt.Sprint("row ", place), Repeat: place, InView: place > 300 && place <= 310})
	}
	lines = append(lines, Line{Skipped: 4000}, Line{Text: "button Save"}, Line{Text: "dialog Sure?", Urgent: true})
	text, folded := Glance(lines, 700)
	for _, want := range []string{
		"link 8\n… 92 more in this navigation\nrow 1\n",
		"more rows\nrow 301\n",
		"row 310\n… 4190 more rows\nbutton Save\ndialog Sure?",
	} {
		if !strings.Contains(text, want) || !folded {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
}

func TestFoldFitsAndItsOffsetsAreTrue(t *testing.T) {
	trees := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Line {
		return Line{
			Text: rapid.StringMatching(`[a-z😀]{1,90}`).Draw(t, "text"), InView: rapid.Bool().Draw(t, "view"),
			Navigation: rapid.IntRange(0, 12).Draw(t, "navigation"), Repeat: rapid.IntRange(0, 9).Draw(t, "repeat"),
		}
	}), 40, 120)
	marker := regexp.MustCompile(`^… (\d+) .*\(offset=(\d+)\)$`)
	for seed := range 100 {
		lines := trees.Example(seed)
		text, _, _ := Fold(lines, 400)
		if words.Len(text) > 400 {
			t.Fatalf("seed %d: %d characters", seed, words.Len(text))
		}
		var restored []string
		for line := range strings.SplitSeq(text, "\n") {
			gap := marker.FindStringSubmatch(line)
			if gap == nil {
				restored = append(restored, line)
				continue
			}
			count, _ := strconv.Atoi(gap[1])
			offset, _ := strconv.Atoi(gap[2])
			_, rest := words.Split(Whole(lines), offset)
			restored = append(restored, strings.Split(rest, "\n")[:count]...)
		}
		if strings.Join(restored, "\n") != Whole(lines) {
			t.Fatalf("seed %d: the gaps of\n%s\ndo not lead to what was left out", seed, text)
		}
	}
}
