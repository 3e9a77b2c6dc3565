// Command sdkcheck checks requests that qz sent to a model service against the OpenAI and Anthropic SDKs.
//
// Each argument is a file that holds one HTTP request. sdkcheck decodes its body with the SDK's types, has the SDK
// send the result, and compares the two requests. A field that the types do not know is lost on the way, and so shows
// as a difference. Nothing goes to the network.
//
// It is a module of its own because the SDKs take minutes to compile. scripts/release-check runs it.
package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/google/go-cmp/cmp"
)

// comparedHeaders leaves out the headers that only describe the client.
var comparedHeaders = []string{"Accept", "Content-Type", "Authorization", "X-Api-Key", "Anthropic-Version"}

// request is the part of an HTTP request that is compared.
type request struct {
	Method, Path string
	Header       map[string]string
	Body         any
}

func main() {
	failed := false
	for _, file := range os.Args[1:] {
		if err := check(file); err != nil {
			fmt.Printf("FAIL %s: %v\n", file, err)
			failed = true
		} else {
			fmt.Printf("ok   %s\n", file)
		}
	}
	if failed {
		os.Exit(1)
	}
}

func check(file string) error {
	content, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	recorded, err := http.ReadRequest(bufio.NewReader(bytes.NewReader(content)))
	if err != nil {
		return err
	}
	ours, err := summarize(recorded)
	if err != nil {
		return err
	}
	body, err := json.Marshal(ours.Body)
	if err != nil {
		return err
	}
	normalize(ours.Body)
	var theirs recorder
	apiKey := strings.TrimPrefix(ours.Header["Authorization"], "Bearer ") + ours.Header["X-Api-Key"]
	if err := sendWithSDK(ours.Path, apiKey, body, &http.Client{Transport: &theirs}); !errors.Is(err, errRecorded) {
		return err
	}
	if difference := cmp.Diff(ours, theirs.request); difference != "" {
		return fmt.Errorf("qz (-) and the SDK (+) differ:\n%s", difference)
	}
	return nil
}

func summarize(full *http.Request) (request, error) {
	summary := request{Method: full.Method, Path: full.URL.Path, Header: map[string]string{}}
	for _, name := range comparedHeaders {
		summary.Header[name] = full.Header.Get(name)
	}
	body, err := io.ReadAll(full.Body)
	if err != nil {
		return summary, err
	}
	err = json.Unmarshal(body, &summary.Body)
	return summary, err
}

var errRecorded = errors.New("the request was recorded, not sent")

// recorder is a transport that keeps the request and sends nothing.
type recorder struct{ request request }

func (r *recorder) RoundTrip(full *http.Request) (*http.Response, error) {
	var err error
	if r.request, err = summarize(full); err != nil {
		return nil, err
	}
	return nil, errRecorded
}
