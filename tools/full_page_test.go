package tools

import (
	"image"
	"strings"
	"testing"
)

// The pane has ten bands of 400 px, each blue until it has been in view. It has a sticky bar, and a box floats on it.
const appShell = `<style>html, body { height: 100%; margin: 0 } #shell { height: 100%; display: grid;
grid-template: 50px minmax(0, 1fr) 30px / 200px 1fr } header, footer { grid-column: span 2; background: #000 }
nav { background: #fff } main { overflow: auto; scroll-behavior: smooth } section { height: 400px; background: #00f }
</style><div id="shell"><header></header><nav><div style="height: 300px; background: #ff0"></div></nav><main id="pane">
<div style="position: sticky; top: 0; height: 40px; margin-bottom: -40px; background: #f0f"></div></main>
<footer></footer></div><div style="position: fixed; top: 300px; right: 0; padding: 50px; background: #0ff"></div>
<script>
const loader = new IntersectionObserver(all => all.forEach(({target, isIntersecting}) => {
  if (isIntersecting) target.style.background = target.id % 2 ? '#0f0' : '#f00';
}));
for (let id = 0; id < 10; id++) {
  const band = Object.assign(document.createElement('section'), {id, onclick: () => hit(id)});
  loader.observe(pane.appendChild(band));
}
pane.scrollTo({top: 700, behavior: 'instant'});
</script>`

// colourOfPage looks a point up in the tiles of one picture.
func colourOfPage(tiles []image.Image, x, y int) string {
	height := tiles[0].Bounds().Dy()
	return colourAt(tiles[y/height], x, y%height)
}

func TestAFullPageUnrollsItsMainPane(t *testing.T) {
	t.Parallel()
	framed := `<body style="margin: 0"><iframe style="position: fixed; width: 100%; height: 100%; border: 0" srcdoc="` +
		strings.ReplaceAll(appShell, `"`, "&quot;") + `<script>hit = parent.hit</script>"></iframe>`
	for _, page := range []string{appShell, framed} {
		agent, site, _ := open(t, page)
		tiles := pictures(t, agent.Call("screenshot", `{"fullPage": true, "format": "png"}`).OK("tile 3 of 3, 1280×880"))
		red, green, black := colourOfPage(tiles, 600, 100), colourOfPage(tiles, 600, 500), colourOfPage(tiles, 600, 10)
		if red == green || colourOfPage(tiles, 600, 4070) != black {
			t.Fatalf("the first bands are %s and %s, or the footer is missing", red, green)
		}
		for y := 450; y < 4050; y++ {
			want := []string{red, green}[(y-50)/400%2]
			if got, side := colourOfPage(tiles, 1250, y), colourOfPage(tiles, 9, y); got != want || side != "ffffff" {
				t.Fatalf("row %d is %s beside %s, want %s beside white", y, got, side, want)
			}
		}
		agent.Call("evaluate", `{"code": "const shell = document.querySelector('iframe')?.contentDocument ?? document; `+
			`return shell.getElementById('pane').scrollTop + ' ' + shell.getAnimations().length"}`).OK(`"700 0"`)
		agent.Call("locate", `{"x": 600, "y": 2860, "action": "click"}`).OK()
		site.Saw(t, "7")
	}
}

func TestAFullPageLoadsLazyImagesAndFitsItsResult(t *testing.T) {
	t.Parallel()
	// Noise cannot be compressed, so each tile is nearly as large as a picture may be.
	agent, _, _ := open(t, `<body style="margin: 0"><canvas id="noise" width="1280" height="4700"></canvas>
<img id="late" style="position: absolute; left: 0; top: 1400px" width="100" height="100"><script>
const pixels = new ImageData(1280, 4700);
for (let at = 0, seed = 1; at < pixels.data.length; at++) {
  seed = seed * 48271 % 2147483647;
  pixels.data[at] = at % 4 === 3 ? 255 : at % 5120 < 1500 ? seed & 255 : 0;
}
noise.getContext('2d').putImageData(pixels, 0, 0);
onscroll = () => late.getBoundingClientRect().top < innerHeight && setTimeout(() => late.src =
  "data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg' style='background:white'/>", 100);
</script>`)
	reply := agent.Call("screenshot", `{"fullPage": true, "format": "png"}`).OK("tile 3 of 3", "not shown here")
	size := 0
	for _, each := range reply.Images {
		size += len(each.Data)
	}
	if got := colourOfPage(pictures(t, reply), 50, 1450); got != "ffffff" || size > 5<<20 {
		t.Errorf("the lazy image is %s, and the pictures have %d bytes", got, size)
	}
	agent.Call("evaluate", `{"code": "'at ' + scrollY"}`).OK("at 0")
}
