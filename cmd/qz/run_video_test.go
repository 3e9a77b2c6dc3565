package main

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"qz/internal/dev/rig"
)

func TestARunIsFilmedUnlessASecretCouldShow(t *testing.T) {
	t.Parallel()
	c := newComputer(t, "KEY=hunter22", "LOGIN=ada:lovelace")
	site := rig.NewSite(t, map[string]string{"index.html": `<button onclick="hit('pressed')">Press</button>`})
	const flow = `await (await qz.openTab(args.site)).locator({name: "Press"}).click();`
	c.writeSkill(".qz/skills/open", "sites: [site]", flow)
	c.write(".qz/skills/open/qz.yaml", "intake: [{id: site, type: url}]\ncapabilities: {browser: {sites: [site]}}\n")
	c.writeSkill(".qz/skills/keyed", "sites: [site], secrets: [KEY]", flow)
	run := func(more ...string) []string {
		return append([]string{"run", "-y", "--video", "--allow-loopback", "--out", "out", "--intake", "site=" + site.URL},
			more...)
	}

	c.want(2, run("keyed"), "--video is refused", "the secret KEY")
	c.want(2, run("open", "--http-auth", site.URL+"=LOGIN"), "--video is refused", "LOGIN from --http-auth")
	if _, err := os.Stat(filepath.Join(c.work, "out")); err == nil {
		t.Error("a refused run left a folder")
	}
	site.Saw(t)

	c.want(0, run("open"), "video.webm")
	site.Saw(t, `"pressed"`)
	video := c.read("out/reports/video.webm")
	if !strings.Contains(video, "V_VP8") {
		t.Errorf("the video begins with %.100q", video)
	}
	// An attribute has each plus sign as an entity.
	start := strings.ReplaceAll(base64.StdEncoding.EncodeToString([]byte(video[:30])), "+", "&#43;")
	wantIn(t, "the report", c.read("out/reports/report.html"), `src="data:video/webm;base64,`+start)
}
