package tools

import (
	"image/gif"
	"os"
	"testing"

	"qz/internal/config"
	"qz/internal/dev/rig"
	"qz/policy"
)

// playerPage steps through a video, and reports each colour that comes to show in its middle.
const playerPage = `<video muted></video><script>
	const [video, seen] = [document.querySelector("video"), []];
	const canvas = new OffscreenCanvas(1, 1).getContext("2d");
	video.onseeked = () => {
		canvas.drawImage(video, video.videoWidth / 2, video.videoHeight / 2, 1, 1, 0, 0, 1, 1);
		const colour = [...canvas.getImageData(0, 0, 1, 1).data].slice(0, 3).map((part) => +(part > 128)).join("");
		if (seen.at(-1) !== colour) seen.push(colour);
		if (video.currentTime + 0.3 < video.duration) video.currentTime += 0.3;
		else hit(seen);
	};
	video.onerror = () => hit(video.error.message);
	// From a blob, since the site serves no ranges to seek with.
	fetch("/film.webm").then((answer) => answer.blob()).then((film) => {
		video.onloadeddata = () => (video.currentTime = 0.1);
		video.src = URL.createObjectURL(film);
	});
</script>`

var colouredPages = map[string]string{
	"index.html": `<body bgcolor="#f00"><button onclick="document.bgColor = '#0f0'">Green</button>
		<a href="/next.html" target="_blank">Next</a>`,
	"next.html": `<body bgcolor="#00f"><input type="password" aria-label="Password" oninput="document.bgColor = '#ff0'">`,
}

func TestAVideoPlaysItsStepsAndEndsBeforeAPassword(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t, colouredPages)
	agent := shared.Agent(t, config.Options{Isolated: true})
	filmed := agent.Call("session", `{"action": "create", "video": true}`).OK().Match(`session (s\d+)`)
	defer agent.Call("session", `{"action": "close", "session": %q}`, filmed)
	call := func(tool, args string, values ...any) rig.Reply {
		return agent.Call(tool, `{"session": "`+filmed+`", `+args+`}`, values...).OK()
	}
	call("tabs", `"url": %q`, site.URL)
	call("locate", `"name": "Green", "action": "click"`)
	popup := call("locate", `"name": "Next", "action": "click"`).Match(`new tab: (t\d+)`)
	call("emulate", `"tab": %q, "width": 400, "height": 700`, popup)
	call("locate", `"tab": %q, "name": "Password", "action": "fill", "value": "correct horse"`, popup)
	call("expect", `"tab": %q, "name": "Password"`, popup)
	saved := call("session", `"action": "export", "format": "video"`).
		Has("Saved a video", "Filming stopped before step 5: a password was entered")
	content, err := os.ReadFile(saved.Match(`in (\S+\.webm)`))
	if err != nil {
		t.Fatal(err)
	}
	player := rig.NewSite(t, map[string]string{"index.html": playerPage, "film.webm": string(content)})
	agent.Call("tabs", `{"url": %q}`, player.URL).OK()
	player.Saw(t, `["100","010","001"]`)
}

func TestASessionThatWasNotFilmedGivesASlideShow(t *testing.T) {
	t.Parallel()
	agent, _, _ := open(t, colouredPages["index.html"])
	agent.Call("screenshot", `{}`).OK()
	agent.Call("locate", `{"name": "Green", "action": "click"}`).OK()
	saved := agent.Call("session", `{"action": "export", "format": "video"}`).OK("slide show of 2 pictures", "not filmed")
	file, err := os.Open(saved.Match(`in (\S+\.gif)`))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	show, err := gif.DecodeAll(file)
	if err != nil || len(show.Image) != 2 {
		t.Fatalf("%v, %+v", err, show)
	}
	red, _, _, _ := show.Image[0].At(640, 400).RGBA()
	_, green, _, _ := show.Image[1].At(640, 400).RGBA()
	if red < 0xf000 || green < 0xf000 {
		t.Errorf("the slides have %x red and %x green", red, green)
	}
}

func TestNoVideoWhereASecretCouldShow(t *testing.T) {
	t.Parallel()
	const blocked = "SECURITY_GUARDRAIL_BLOCKED"
	agent, site, _ := open(t, colouredPages["next.html"])
	agent.Call("locate", `{"name": "Password", "action": "fill", "value": "correct horse"}`).OK()
	agent.Call("session", `{"action": "export", "format": "video"}`).Fails(blocked, "a password was entered")

	login := policy.Credential{Host: site.URL, Name: "STAFF_LOGIN", Value: "ada:lovelace"}
	agent = shared.Agent(t, config.Options{Isolated: true, Access: policy.Access{Credentials: []policy.Credential{login}}})
	agent.Call("session", `{"action": "create", "video": true}`).Fails(blocked, "STAFF_LOGIN from --http-auth")
	agent.Call("session", `{"action": "export", "format": "video"}`).Fails(blocked, "STAFF_LOGIN")
}
