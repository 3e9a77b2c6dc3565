//go:build release

package main

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"qz/internal/dev/rig"
)

// TestReleaseRequestsFitTheMakersSDKs has internal/dev/sdkcheck compare the requests of real tasks with the SDKs' own.
func TestReleaseRequestsFitTheMakersSDKs(t *testing.T) {
	sdkcheck := filepath.Join(t.TempDir(), "sdkcheck")
	shell(t, "../../internal/dev/sdkcheck", nil, "go", "build", "-o", sdkcheck, ".")
	for _, service := range []string{"openai-chat", "openai", "anthropic"} {
		t.Run(service, func(t *testing.T) {
			c := newComputer(t, "QZ_ISOLATED=true", "OPENAI_API_KEY="+rig.ModelKey, "ANTHROPIC_API_KEY="+rig.ModelKey)
			requests := recordTask(t, c, service)
			if len(requests) != 3 {
				t.Fatalf("the task made %d requests", len(requests))
			}
			command := []string{sdkcheck}
			for number, request := range requests {
				command = append(command, c.write(fmt.Sprint("request-", number), string(request)))
			}
			t.Log(shell(t, c.work, nil, command...))

			// The check must be able to fail. The misspelling keeps the length of the body.
			misspelt := bytes.Replace(requests[2], []byte(`"description":`), []byte(`"descripshun":`), 1)
			control := exec.CommandContext(t.Context(), sdkcheck, c.write("misspelt", string(misspelt)))
			control.Dir = c.work
			if printed, err := control.CombinedOutput(); err == nil || !bytes.Contains(printed, []byte("descripshun")) {
				t.Errorf("a misspelt field was not found: %v\n%s", err, printed)
			}
		})
	}
}

// recordTask runs a task whose requests hold every tool, text, reasoning, calls, a failed call and a picture.
// It returns the requests as they were sent.
func recordTask(t *testing.T, c *computer, service string) [][]byte {
	turns := []rig.Says{
		{Text: "I will look.", Calls: []string{"tabs", `{"url": "` + c.site.URL + `"}`, "screenshot", `{}`}},
		rig.Calls("find", `{"no": "such argument"}`),
		rig.Finish("done", "Looked."),
	}
	model, _ := url.Parse(rig.NewModel(t, func(seen rig.Seen) rig.Says {
		if seen.Turn == 2 && (seen.Images != 1 || !strings.Contains(seen.Latest, "INVALID_ARGUMENTS")) {
			t.Errorf("the last request has %d pictures, and: %s", seen.Images, seen.Latest)
		}
		return turns[seen.Turn]
	}))
	var mu sync.Mutex
	var requests [][]byte
	recorder := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, err := httputil.DumpRequest(r, true)
		if err != nil {
			t.Error(err)
		}
		mu.Lock()
		requests = append(requests, request)
		mu.Unlock()
		httputil.NewSingleHostReverseProxy(model).ServeHTTP(w, r)
	}))
	c.want(0, []string{"task", "--yes", "--model", service + "/scripted", "--model-url", recorder.URL, "Look."})
	recorder.Close()
	return requests
}
