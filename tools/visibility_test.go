package tools

import (
	"encoding/json"
	"fmt"
	"image"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"qz/internal/dev/rig"
)

const marksOnPage = 36

// A generated box has one style of each kind. No shift takes a mark into the cell of another.
var (
	placingStyles = []string{
		"", "", "", "", "position:relative", "position:absolute", "position:absolute", "position:fixed", "position:fixed",
		"translate:44px", "transform:translateY(26px)", "position:relative;top:26px", "position:absolute;margin-left:44px",
		"will-change:transform", "filter:blur(0)", "position:relative;left:-999em", "position:fixed;top:-900px",
	}
	clippingStyles = []string{
		"", "", "", "", "", "", "", "overflow:hidden", "overflow:hidden", "overflow:auto", "overflow:auto", "overflow:clip",
		"height:0", "height:0;overflow:hidden", "height:0;overflow:hidden", "width:0;overflow:auto", "contain:paint",
		"display:contents", "opacity:0", "scale:1 0", "clip-path:inset(0 100% 0 0)", "clip:rect(0,0,0,0)",
	}
)

// nestedMark returns a coloured mark inside a few boxes with random styles.
func nestedMark(random *rand.Rand, number int) string {
	pick := func(styles []string) string { return styles[random.IntN(len(styles))] }
	markup := fmt.Sprintf(`<div class="mark" title="%d" style="background:rgb(%d,0,200);%s"></div>`,
		number, 7*number, pick(placingStyles[:9]))
	for range 1 + random.IntN(3) {
		markup = fmt.Sprintf(`<div style="%s;%s">%s</div>`, pick(placingStyles), pick(clippingStyles), markup)
	}
	return markup
}

// paintedMarks lists the marks whose colours a picture has.
func paintedMarks(picture image.Image) map[string]bool {
	painted := map[string]bool{}
	for y := 0; y < picture.Bounds().Dy(); y += 4 {
		for x := 0; x < picture.Bounds().Dx(); x += 4 {
			if red, green, blue, _ := picture.At(x, y).RGBA(); green == 0 && blue>>8 == 200 {
				painted[strconv.Itoa(int(red>>8)/7)] = true
			}
		}
	}
	return painted
}

func decodeValue[T any](t *testing.T, reply rig.Reply) (value T) {
	t.Helper()
	if err := json.Unmarshal(reply.OK().Value, &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestVisibilityAgreesWithHitTestsAndPixels(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../testdata/visibility.html")
	if err != nil {
		t.Fatal(err)
	}
	agent, _, _ := open(t, string(page))
	shown, all := 0, 0
	for seed := range uint64(10) {
		random, cases := rand.New(rand.NewPCG(seed, 0)), make([]string, marksOnPage)
		for number := range cases {
			cases[number] = "<section>" + nestedMark(random, number) + "</section>"
		}
		agent.Call("evaluate", `{"code": %q}`, fmt.Sprintf("document.body.innerHTML = %q; 0", strings.Join(cases, ""))).OK()
		found := decodeValue[struct{ Matches []struct{ Name string } }](t,
			agent.Call("find", `{"target": "css:.mark", "limit": %d}`, marksOnPage))
		hit := decodeValue[[]string](t, agent.Call("evaluate", `{"code": "hitMarks()"}`))
		painted := paintedMarks(pictures(t, agent.Call("screenshot", `{"format": "png"}`).OK())[0])
		for number, markup := range cases {
			name := strconv.Itoa(number)
			isFound := slices.Contains(found.Matches, struct{ Name string }{name})
			// A hit test also finds what is transparent.
			isHit := slices.Contains(hit, name)
			if isFound != painted[name] || (isFound != isHit && !strings.Contains(markup, "opacity")) {
				t.Errorf("seed %d: found %t, hit %t, painted %t: %s", seed, isFound, isHit, painted[name], markup)
			}
		}
		shown, all = shown+len(painted), all+marksOnPage
	}
	if shown < all/4 || shown > all*3/4 {
		t.Errorf("%d of %d marks are shown, which tests one side too little", shown, all)
	}
}
