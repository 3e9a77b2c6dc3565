package tools

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"os"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"qz/internal/dev/rig"
)

func reviewPage(t testing.TB) string {
	page, err := os.ReadFile("../testdata/review.html")
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

func rateStep(colleague int, grade string) string {
	return fmt.Sprintf(`{"role": "combobox", "row": "Colleague %d", "action": "select", "value": %q}`, colleague, grade)
}

// rateAll fills and sends the review form, and returns how many characters its two results had.
func rateAll(t testing.TB, agent *rig.Agent, site *rig.Site) int {
	var steps, grades []string
	for at := range 30 {
		grades = append(grades, []string{"A+", "A", "B", "C"}[at%4])
		steps = append(steps, rateStep(at+1, grades[at]))
	}
	rated := agent.Call("locate", `{"steps": [%s]}`, strings.Join(steps, ",")).OK("30 fields read back", "30 of 30 rated")
	sent := agent.Call("locate", `{"name": "Submit reviews", "action": "click"}`).OK("Reviews submitted")
	site.Saw(t, strconv.Quote(strings.Join(grades, " ")))
	return utf8.RuneCountInString(rated.Text + sent.Text)
}

func TestThirtyRowsInThreeCalls(t *testing.T) {
	t.Parallel()
	agent, site, view := open(t, reviewPage(t))
	if characters := utf8.RuneCountInString(view.Text) + rateAll(t, agent, site); characters > 2600 {
		t.Errorf("it took %d characters", characters)
	}
}

func ordersPage(rows int) string {
	var page strings.Builder
	page.WriteString(`<nav>` + strings.Repeat(`<a href="/">Menu entry</a> `, 100) + `</nav><h1>Orders</h1><table>`)
	for at := range rows {
		fmt.Fprintf(&page, `<tr><td><a href="/%[1]d">Order %[1]d</a><td>😀 %d`, at, at%7)
		fmt.Fprintf(&page, `<td><button onclick="hit(%d); textContent = 'Refunded'">Refund</button>`, at)
	}
	page.WriteString(`</table><button onclick="document.querySelector('tr:nth-child(2500)').remove()">Prune</button>`)
	return page.String()
}

// This test is not parallel, because on a busy machine its page answers so slowly that it counts as frozen.
func TestABigPageStaysSmall(t *testing.T) {
	agent, site, view := open(t, ordersPage(5000))
	view.Has("more in this navigation", "# Orders", "more rows", `button "Prune"`, "Part of the page is left out")
	if length := utf8.RuneCountInString(view.Text); length > 3300 {
		t.Errorf("the first view has %d characters", length)
	}
	agent.Call("locate", `{"role": "button", "row": "Order 4077", "action": "click"}`).
		OK(`~ link "Order 4077"`, "Refunded").Lacks("Order 4078")
	site.Saw(t, "4077")
	agent.Call("read", `{"mode": "tree"}`).OK(`"Order 4077"`, `"Order 0"`, `button "Prune"`, "continue with offset=")
	agent.Call("locate", `{"name": "Prune", "action": "click"}`).OK("4999 rows in all, from 5000")
	agent.Call("find", `{"role": "link", "pattern": "^Order", "limit": 1000}`).OK("4999 matches", "continue with offset=")
}

func TestPagingLosesNothing(t *testing.T) {
	t.Parallel()
	agent, _, _ := open(t, ordersPage(700))
	// Each mode writes another character after a link's text.
	for mode, afterLink := range map[string]string{"text": "]", "tree": `"`, "html": "<"} {
		var whole strings.Builder
		for offset, more := 0, true; more; {
			reply := agent.Call("read", `{"mode": %q, "offset": %d}`, mode, offset).OK().Lacks("\uFFFD", "The whole is in")
			var part struct {
				Text       string
				HasMore    bool
				NextOffset int
			}
			if err := json.Unmarshal(reply.Value, &part); err != nil || utf8.RuneCountInString(reply.Text) > 10_000 {
				t.Fatalf("%s at %d: %d characters, %v", mode, offset, utf8.RuneCountInString(reply.Text), err)
			}
			whole.WriteString(part.Text)
			offset, more = part.NextOffset, part.HasMore
			if more {
				reply.Has(fmt.Sprintf("continue with offset=%d.", offset))
			}
		}
		for at := range 700 {
			if !strings.Contains(whole.String(), fmt.Sprintf("Order %d%s", at, afterLink)) {
				t.Fatalf("%s lacks order %d", mode, at)
			}
		}
	}
	longest := agent.Call("read", `{"mode": "html", "limit": 99999}`).OK()
	if length := utf8.RuneCountInString(longest.Text); length > 48_000 || length < 45_000 {
		t.Errorf("the longest read has %d characters", length)
	}
}

func pictures(t *testing.T, reply rig.Reply) []image.Image {
	t.Helper()
	var decoded []image.Image
	for _, each := range reply.Images {
		picture, format, err := image.Decode(bytes.NewReader(each.Data))
		if err != nil || each.MIME != "image/"+format || len(each.Data) > 2<<20 ||
			max(picture.Bounds().Dx(), picture.Bounds().Dy()) > 2000 {
			t.Fatalf("a picture of %d bytes, called %s, is %s: %v", len(each.Data), each.MIME, format, err)
		}
		decoded = append(decoded, picture)
	}
	return decoded
}

func colourAt(picture image.Image, x, y int) string {
	r, g, b, _ := picture.At(x, y).RGBA()
	return fmt.Sprintf("%02x%02x%02x", r>>8, g>>8, b>>8)
}

func TestScreenshotsShowThePage(t *testing.T) {
	t.Parallel()
	agent, _, _ := open(t, `<style>body{margin:0} div{height:4000px}</style>
		<div style="background:#f00"></div><div style="background:#0f0;height:12000px"></div>
		<div style="content-visibility:auto"><div style="background:#00f">
		<button id="fading" style="all:unset;display:block;width:90px;height:50px;background:#ff0;margin-left:200px">
		</button></div>`)
	tiles := pictures(t, agent.Call("screenshot", `{"fullPage": true, "format": "png"}`).
		OK("tile 1 of 13", "continue with offset=3"))
	if len(tiles) != 3 || tiles[0].Bounds().Dx() != 1280 ||
		colourAt(tiles[2], 9, 799) != "ff0000" || colourAt(tiles[2], 9, 800) != "00ff00" {
		t.Errorf("the first tiles are wrong")
	}
	last := pictures(t, agent.Call("screenshot", `{"fullPage": true, "format": "png", "offset": 12}`).
		OK().Lacks("continue"))[0]
	if colourAt(last, 9, 799) != "0000ff" {
		t.Errorf("the bottom of a 20,000 px page is %s", colourAt(last, 9, 799))
	}
	agent.Call("screenshot", `{"fullPage": true, "offset": 13}`).Fails("INVALID_ARGUMENTS", "13 tiles")

	agent.Call("evaluate", `{"code": "void fading.animate({opacity: [0, 1]}, 700)"}`).OK()
	button := pictures(t, agent.Call("screenshot", `{"target": "#fading", "file": "button.png"}`).
		OK("/button.png (90×50)"))[0]
	if colourAt(button, 0, 0) != "ffff00" || colourAt(button, 89, 49) != "ffff00" {
		t.Errorf("the element, once settled, is %s to %s", colourAt(button, 0, 0), colourAt(button, 89, 49))
	}
	labelled := pictures(t, agent.Call("screenshot", `{"target": "#fading", "format": "png", "labels": true}`).OK())[0]
	if colourAt(labelled, 0, 49) != "c8005a" {
		t.Errorf("the label's frame is %s", colourAt(labelled, 0, 49))
	}
	agent.Call("emulate", `{"width": 4000, "height": 3000}`).OK()
	pictures(t, agent.Call("screenshot", `{}`).OK("(2000×1500)"))
}

func TestANoisyScreenshotStaysUnderItsLimit(t *testing.T) {
	t.Parallel()
	agent, _, _ := open(t, `<canvas width="1280" height="1600"></canvas><script>
		const pen = document.querySelector('canvas').getContext('2d'), noise = pen.createImageData(1280, 1600);
		noise.data.forEach((_, at) => noise.data[at] = at % 4 === 3 ? 255 : Math.random() * 256);
		pen.putImageData(noise, 0, 0)</script>`)
	pictures(t, agent.Call("screenshot", `{"target": "canvas", "format": "png"}`).OK(".jpg (1280×1600)"))
}
