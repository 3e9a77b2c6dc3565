package tools

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"

	"qz/catalog"
	"qz/internal/browser"
	"qz/internal/fault"
	"qz/internal/script"
	"qz/internal/words"
)

const keptRemarks = 500

// checks are a script's own, and its calls of expect.
type checks struct {
	Passed int      `json:"passed"`
	Failed []string `json:"failed,omitempty"`
}

// scriptHost lends a script its call, and notes what it does.
type scriptHost struct {
	call *catalog.Call
	// strict counts an expect that failed as a failed check, even if the script caught it.
	strict bool

	mu              sync.Mutex
	pictures, files []string
	checks          checks
	findings        []string
	shortfalls      []shortfall
	lastTab         string
	lastChange      []string
	// stage is the outermost step under way, steps counts those that were done, and values holds what they gave.
	stage   string
	steps   int
	values  map[string]json.RawMessage
	skipped []string
}

// callValue is what the host reads of any tool's value.
type callValue struct {
	browser.Receipt
	Files      []savedFile
	Status     int
	Stopped    string
	ReachedMax bool
}

func (h *scriptHost) invoke(ctx context.Context, tool string, args json.RawMessage, stage string) (json.RawMessage, bool) {
	result := h.call.Invoke(ctx, tool, args, stage)
	var aimed struct{ Tab string }
	var done callValue
	_, failure := json.Unmarshal(args, &aimed), result.Decode(&done)
	h.mu.Lock()
	defer h.mu.Unlock()
	if aimed.Tab != "" || done.Tab != "" {
		h.lastTab = cmp.Or(done.Tab, aimed.Tab)
	}
	switch {
	case tool == "expect" && !result.Failed:
		h.checks.Passed++
	case tool == "expect" && h.strict && fault.Is(failure, fault.ExpectationFailed):
		h.checks.Failed = keeping(h.checks.Failed, words.Join(": ", stage, fault.From(failure).Message))
	case tool == "locate" && len(done.Done) > 0:
		report := strings.Split(strings.Join(done.Report(), "\n"), "\n")
		h.lastChange = slices.Concat([]string{"Last: " + strings.Join(done.Done, " ")}, report[:min(len(report), lastChangeLines)])
	case tool == "tabs" || tool == "extract":
		if found, isShort := done.shortfall(stage); isShort && len(h.shortfalls) < keptRemarks && !slices.Contains(h.shortfalls, found) {
			h.shortfalls = append(h.shortfalls, found)
		}
	case tool == "screenshot":
		for _, file := range done.Files {
			if h.files = append(h.files, file.Path); len(result.Images) > 0 {
				h.pictures = append(h.pictures, file.Path)
			}
		}
	}
	return result.Value, result.Failed
}

func keeping(lines []string, line string) []string {
	return append(lines[:min(len(lines), keptRemarks-1)], line)
}

func (h *scriptHost) heard(event script.Event) {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case event.Kind == "begin":
		h.stage = event.Stage
		h.call.Progress(event.Stage)
		return
	case event.Kind == "step":
		if h.stage, h.steps = "", h.steps+1; h.values != nil && event.Value != nil {
			h.values[event.Stage] = event.Value
		}
		return
	case event.Kind == "skipped":
		h.skipped = append(h.skipped, event.Stage)
		return
	case event.Kind == "finding":
		h.findings = keeping(h.findings, event.Text)
	case event.Failed:
		h.checks.Failed = keeping(h.checks.Failed, event.Text)
	default:
		h.checks.Passed++
	}
	h.call.Remark(event.Kind, event.Text, event.Stage, event.Failed)
}

func (h *scriptHost) tools() json.RawMessage {
	var listed []map[string]any
	for _, spec := range h.call.Specs() {
		listed = append(listed, map[string]any{"name": spec.Name, "description": spec.Doc, "inputSchema": spec.Schema})
	}
	encoded, _ := json.Marshal(listed)
	return encoded
}

// imagesIn loads the pictures whose paths a result holds.
func (h *scriptHost) imagesIn(result []byte) (images []catalog.Image, unshown int) {
	for _, path := range h.pictures {
		if !bytes.Contains(result, []byte(strings.ReplaceAll(path, `\`, `\\`))) {
			continue
		}
		if len(images) == returnedImages {
			unshown++
		} else if data, err := os.ReadFile(path); err == nil {
			images = append(images, catalog.Image{Data: data, MIME: http.DetectContentType(data)})
		}
	}
	return images, unshown
}

// run returns an error only where the outcome is lost. A script that failed has an outcome too.
func (h *scriptHost) run(ctx context.Context, code string, args json.RawMessage, resume *script.Resumption) (scriptOutcome, error) {
	call := h.call
	before := call.Session.Tabs()
	ran := script.Run(ctx, code, args, script.Host{Call: h.invoke, Tools: h.tools, Progress: call.Progress, Heard: h.heard, Resume: resume})
	h.reportShortfalls()
	if h.strict {
		// A flow may return its arguments, and its outcome is kept in a receipt.
		ran.Result = call.MaskPasswords(ran.Result)
	}
	if failed := len(h.checks.Failed); ran.Failure == nil && failed > 0 {
		ran.Failure = fault.New(fault.ExpectationFailed, "it ran to its end, and %d of %s failed.", failed, words.Count(failed+h.checks.Passed, "check")).Show(h.checks.Failed...)
	}
	outcome := scriptOutcome{OK: ran.Failure == nil, Result: ran.Result, Trace: ran.Trace, Checks: h.checks, Findings: h.findings, ran: ran}
	for _, tab := range call.Session.Tabs() {
		if !slices.Contains(before, tab) {
			outcome.leftOpen = append(outcome.leftOpen, tab.ID)
		}
	}
	if !outcome.OK {
		outcome.Result = ran.Failure
		return outcome, nil
	}
	outcome.FailedCalls = ran.Failures
	outcome.images, outcome.unshown = h.imagesIn(ran.Result)
	if whole := string(ran.Result); words.Len(whole) > longestResult {
		path, err := call.Folders.Save("result.json", strings.NewReader(whole))
		if err != nil {
			return outcome, fault.From(err).Advise("The script ran to its end, but its result is over %d characters and is lost.", longestResult)
		}
		preview, _ := words.Split(whole, previewChars)
		outcome.Result = truncatedResult{true, words.Len(whole), longestResult, preview, path}
	}
	return outcome, nil
}
