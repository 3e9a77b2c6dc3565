package tools

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"qz/internal/config"
	"qz/internal/dev/rig"
	"qz/internal/fault"
)

// writeCase is a line of testdata/writes.tsv: an action, the request that it causes, and whether that is a write.
type writeCase struct {
	Kind, Input, Sender, Label, Method, Path, Body string

	arrived atomic.Int32
}

func readWriteCases(t testing.TB) (cases []*writeCase) {
	for line := range strings.Lines(string(readTestdata(t, "writes.tsv"))) {
		c := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		cases = append(cases, &writeCase{
			Kind: c[0], Input: c[1], Sender: c[2], Label: c[3], Method: c[4], Path: c[5], Body: c[6],
		})
	}
	return cases
}

func readTestdata(t testing.TB, name string) []byte {
	content, err := os.ReadFile("../testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// serveWriteCases serves the page of case N at /qz-case?N, and counts every other request as one of the present case.
func serveWriteCases(t testing.TB, cases []*writeCase) string {
	page := readTestdata(t, "writes.html")
	var present atomic.Pointer[writeCase]
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		if number, err := strconv.Atoi(r.URL.RawQuery); err == nil && r.URL.Path == "/qz-case" {
			present.Store(cases[number])
			given, _ := json.Marshal(cases[number])
			fmt.Fprintf(w, "<script>const given = %s</script>%s", given, page)
		} else if r.URL.Path != "/favicon.ico" {
			present.Load().arrived.Add(1)
			fmt.Fprint(w, "<p>Answered")
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

var stepsOfInputs = map[string]string{
	"click":  `{"tab": "own", "target": "css:#control", "action": "click"}`,
	"enter":  `{"tab": "own", "target": "css:#control", "action": "fill", "value": "pears", "submit": true}`,
	"check":  `{"tab": "own", "target": "css:#control", "action": "check"}`,
	"select": `{"tab": "own", "target": "css:#control", "action": "select", "value": "B"}`,
	"fill":   `{"tab": "own", "target": "css:#control", "action": "fill", "value": "pears"}`,
}

// wasHeld does a case's action. The server must agree with what the result says.
func wasHeld(t *testing.T, agent *rig.Agent, c *writeCase) bool {
	reply := agent.Call("locate", "%s", stepsOfInputs[c.Input])
	if !reply.Failed {
		if !rig.Eventually(func() bool { return c.arrived.Load() == 1 }) {
			t.Errorf("%s %s was not held, and arrived %d times", c.Method, c.Path, c.arrived.Load())
		}
		return false
	}
	reply.Fails(string(fault.ApprovalRequired))
	return true
}

func TestStrictHoldsWritesOfManyShapesAndLetsTheHarmlessGo(t *testing.T) {
	t.Parallel()
	cases := readWriteCases(t)
	const clients = 2
	held := make([]bool, len(cases))
	var working sync.WaitGroup
	for client := range clients {
		working.Go(func() {
			t.Run(strconv.Itoa(client), func(t *testing.T) {
				site := serveWriteCases(t, cases)
				agent := shared.Agent(t, config.Options{Isolated: true, Confirm: "strict"})
				agent.Call("tabs", `{"url": "about:blank", "alias": "own"}`).OK()
				for at := client; at < len(cases); at += clients {
					agent.Call("tabs", `{"action": "goto", "tab": "own", "url": "%s/qz-case?%d"}`, site, at).OK()
					held[at] = wasHeld(t, agent, cases[at])
				}
			})
		})
	}
	working.Wait()

	total, asked := map[string]int{}, map[string]int{}
	for at, c := range cases {
		total[c.Kind]++
		if held[at] {
			asked[c.Kind]++
		}
		if held[at] && c.arrived.Load() > 0 {
			t.Errorf("%s %s was held, and arrived all the same", c.Method, c.Path)
		}
		if held[at] != (c.Kind == "write") {
			t.Logf("misjudged (%s): %s %s %s %s", c.Kind, c.Label, c.Method, c.Path, c.Body)
		}
	}
	t.Logf("held %d of %d writes, and %d of %d harmless actions",
		asked["write"], total["write"], asked["harmless"], total["harmless"])
	if 100*asked["write"] < 95*total["write"] || 100*asked["harmless"] > 5*total["harmless"] {
		t.Error("at least 95% of the writes must be held, and at most 5% of the harmless actions")
	}
}
