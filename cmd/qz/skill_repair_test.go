package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"qz/internal/dev/rig"
)

// changingSite is a form whose names can be changed, with a server that keeps what was posted.
type changingSite struct {
	mu            sync.Mutex
	field, button string
	posted        []string
}

func (s *changingSite) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w.Header().Set("Content-Type", "text/html")
	if r.Method == http.MethodPost {
		s.posted = append(s.posted, r.FormValue("text"))
		fmt.Fprint(w, "<p>Thank you")
		return
	}
	fmt.Fprintf(w, `<form method="post"><label>%s <input name="text"></label><button>%s</button></form>`,
		s.field, s.button)
}

func (s *changingSite) rename(field, button string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.field, s.button = field, button
}

func (s *changingSite) wantPosted(t *testing.T, texts ...string) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Equal(s.posted, texts) {
		t.Fatalf("the server got %q, want %q", s.posted, texts)
	}
}

func TestAModelRepairsAStepButNeverAWrite(t *testing.T) {
	t.Parallel()
	site := &changingSite{field: "Title", button: "Send"}
	server := httptest.NewServer(site)
	t.Cleanup(server.Close)
	c := newComputer(t, "QZ_MODEL=")
	agent := c.connect("--isolated")
	agent.call("tabs", `{"url": %q}`, server.URL).OK()
	agent.call("locate", `{"steps": [{"name": "Title", "action": "fill", "value": "first"},
		{"name": "Send", "action": "click"}]}`).OK()
	agent.call("expect", `{"text": "Thank you"}`).OK()
	agent.call("save_skill", `{"name": "note", "description": "Sends.", "params": {"text": "first"}}`).OK()
	repair := func(text string) []string {
		return []string{"skill", "repair", "note", "--yes", "--intake", "text=" + text}
	}
	c.want(2, repair("none"), "no repair is on offer", "no model is set")

	c.useModel("openai", func(seen rig.Seen) rig.Says {
		switch {
		case seen.Turn == 0 && strings.Contains(seen.First, `"Fill Title"`):
			return rig.Calls("locate", `{"name": "Subject", "action": "fill", "value": "second"}`)
		case seen.Turn == 0:
			return rig.Calls("locate", `{"name": "Onward", "action": "click"}`)
		case seen.Turn == 1 && strings.Contains(seen.Latest, "never guesses at a write"):
			return rig.Calls("evaluate", `{"code": "document.forms[0].submit()"}`)
		}
		// It claims success, whatever happened.
		return rig.Finish("done", "I did the step.")
	})
	site.rename("Subject", "Send")
	c.want(0, repair("second"), `-await qz.step("Fill Title"`, `name: "Subject", exact: true }).fill(args.text)`,
		"flow.1.js")
	c.want(0, []string{"run", "note", "--intake", "text=third"})
	site.wantPosted(t, "first", "second", "third")

	site.rename("Subject", "Onward")
	c.want(1, repair("fourth"), "the model could not do the step")
	site.wantPosted(t, "first", "second", "third")

	c.want(0, []string{"skill", "repair", "note", "--undo"}, "earlier flow")
	c.want(0, []string{"skill", "repair", "note"}, `+await qz.step("Fill Subject"`, "Nothing was changed")
	c.want(1, []string{"skill", "repair", "note", "--undo"}, "no earlier flow")
	c.want(1, []string{"skill", "repair", "fill-form"}, "built in")
}

func TestASkillSavedIntoTheWorkspaceRunsOnAnotherComputer(t *testing.T) {
	t.Parallel()
	library := rig.NewSite(t, map[string]string{"send.js": `const send = () => hit(key.value)`})
	site := rig.NewSite(t, map[string]string{"index.html": `<script src="` + library.URL + `/send.js"></script>
		<input aria-label="Password" type="password" id="key"><button onclick="send(); this.after(' In')">Go</button>`})
	c := newComputer(t)
	agent := c.connect()
	agent.call("tabs", `{"url": %q}`, site.URL).OK()
	agent.call("locate", `{"steps": [{"name": "Password", "action": "fill", "value": "saved-password"},
		{"name": "Go", "action": "click"}]}`).OK()
	agent.call("expect", `{"text": "In"}`).OK()
	agent.call("save_skill", `{"name": "enter", "description": "Signs in.", "workspace": true}`).
		OK("In CI: qz run enter --yes --allow-loopback, with SITE_PASSWORD set.")

	ci := newComputer(t, "SITE_PASSWORD=password-of-ci")
	ci.work = c.work
	ci.want(0, []string{"run", "enter", "--yes", "--allow-loopback"})
	site.Saw(t, `"saved-password"`, `"password-of-ci"`)
}
