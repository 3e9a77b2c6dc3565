package main

import (
	"encoding/json"
	"encoding/xml"
	"strings"
	"testing"

	"qz/internal/dev/rig"
)

func TestEvidenceOutlivesTheDaemon(t *testing.T) {
	t.Parallel()
	c := newComputer(t, "QZ_ISOLATED=true")
	agent := c.connect()
	agent.call("tabs", `{"url": %q}`, c.site.URL).OK()
	agent.call("expect", `{"name": "Press"}`).OK()
	agent.call("expect", `{"text": "</pre><script>hit('ran')</script>]]>", "timeout": 2}`).Fails("EXPECTATION_FAILED")
	agent.call("data_store", `{"action": "insert", "table": "found", "rows": [{"name": "Kettle"}]}`).OK()
	agent.call("script", `{"code": "qz.finding('Slow page'); throw new Error('broke off')"}`).
		Fails("SCRIPT_EVALUATION_FAILED")
	c.want(0, []string{"stop"})
	c.env = c.env[:len(c.env)-1]
	c.want(1, []string{"session", "export", "s99"}, "SESSION_NOT_FOUND")
	c.connect().call("session", `{"action": "export", "session": "s1"}`).Fails("SESSION_NOT_FOUND")
	for _, file := range []string{"r.html", "r.json", "r.xml"} {
		c.want(0, []string{"session", "export", "s1", "--file", file}, "2 checks (1 failed)")
	}

	var junit struct {
		Suite struct {
			Tests    int `xml:"tests,attr"`
			Failures int `xml:"failures,attr"`
			Errors   int `xml:"errors,attr"`
		} `xml:"testsuite"`
	}
	err := xml.Unmarshal([]byte(c.read("r.xml")), &junit)
	if err != nil || junit.Suite.Tests != 3 || junit.Suite.Failures != 1 || junit.Suite.Errors != 1 {
		t.Errorf("JUnit has %+v: %v", junit, err)
	}
	var record struct {
		Version int
		Steps   []struct{ Pictures []any }
	}
	err = json.Unmarshal([]byte(c.read("r.json")), &record)
	if err != nil || record.Version != 1 || len(record.Steps[1].Pictures) != 0 || len(record.Steps[2].Pictures) != 1 {
		t.Errorf("only the failed check should have a picture: %.200v, %v", record, err)
	}
	site, reader := rig.NewSite(t, map[string]string{"index.html": c.read("r.html")}), c.connect("--isolated")
	reader.call("tabs", `{"url": %q}`, site.URL).OK()
	reader.call("read", `{"mode": "text"}`).OK("Kettle", "Slow page", "broke off", "hit('ran')", "any site")
	if requests := reader.call("logs", `{"kind": "network"}`).OK().Text; strings.Count(requests, "GET") != 1 {
		t.Errorf("the report is not offline: %s", requests)
	}
	site.Saw(t)
}
