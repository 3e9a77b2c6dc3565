// Package pdftext gets the text of a PDF. PDFium does the work, as WebAssembly that sees no file, in a child process.
package pdftext

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"strings"

	"qz/internal/fault"
	"qz/internal/self"
	"qz/internal/words"
)

const (
	// LargestFile is the size of the largest PDF that is read.
	LargestFile = 64 << 20
	mostPages   = 2000
	longestText = 8 << 20
	// headerWithin is how far into a file readers look for the header.
	headerWithin = 1024
	namedPages   = 12
)

// running limits the memory that all children take together.
var running = make(chan struct{}, 2)

// outcome says what became of a file or of one of its pages.
type outcome int

const (
	whole outcome = iota
	// guessed and gapped are for a page with a font that does not say which letters it draws. Either the font's codes
	// spell words and are given as they are, or a mark stands for them.
	guessed
	gapped
	// scrambled is for a page most of which is in such a font, with codes that spell nothing.
	scrambled
	// noText is for a page that draws only pictures and shapes, and blank for one that draws nothing.
	noText
	blank
	damaged
	locked
)

// report is a line of the child's output. The first is about the file, and one follows for each page.
type report struct {
	Outcome outcome
	Pages   int
	Text    string
}

// Document is the text of a PDF.
type Document struct {
	// Text has a mark before each page.
	Text string
	// Missing has a sentence for each reason why Text is not all that the pages show.
	Missing []string
}

// IsPDF reports whether the start of a file has a PDF's header.
func IsPDF(start []byte) bool {
	return bytes.Contains(start[:min(len(start), headerWithin)], []byte("%PDF-"))
}

// TooLarge is the error for a file of more than LargestFile bytes.
func TooLarge() error {
	return fault.New(fault.LimitExceeded, "the PDF is over %d MiB, which is the most that qz reads.", LargestFile>>20)
}

// Extract returns the text of a PDF. If ctx ends after the first page, it returns the pages that it has.
func Extract(ctx context.Context, file []byte) (Document, error) {
	switch {
	case len(file) > LargestFile:
		return Document{}, TooLarge()
	case !IsPDF(file):
		return Document{}, unreadable("the file is not a PDF: it has no PDF header in its %s.",
			words.Count(len(file), "byte"))
	}
	reports, err := runChild(ctx, file)
	switch {
	case len(reports) < 2 && ctx.Err() != nil:
		return Document{}, fault.New(fault.ToolTimeout, "the PDF's first page was not read in time.").
			Advise("Call again with a larger timeout.")
	case err != nil:
		return Document{}, fmt.Errorf("the PDF's reader did not start: %w", err)
	case len(reports) > 0 && reports[0].Outcome == locked:
		return Document{}, unreadable("the PDF is locked with a password.").
			Advise("Ask the person for a copy without one.")
	case len(reports) < 2:
		return Document{}, unreadable("the PDF is damaged or cut short, and does not open.")
	}
	return assemble(reports[1:], reports[0].Pages, ctx.Err() != nil)
}

func unreadable(format string, args ...any) *fault.Error {
	return fault.New(fault.InvalidArguments, format, args...)
}

// runChild returns what the child reported before it ended, was killed or reached the limit on text.
func runChild(ctx context.Context, file []byte) (reports []report, err error) {
	select {
	case running <- struct{}{}:
		defer func() { <-running }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	command, err := self.Command(ctx, childWord, strconv.Itoa(len(file)), cacheFolder())
	if err != nil {
		return nil, err
	}
	// The input stays open, because its end tells the child that the daemon has gone.
	input, err := command.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return nil, err
	}
	_, _ = input.Write(file) // A child that has died reports nothing.
	for lines, size := json.NewDecoder(output), 0; size < longestText; {
		var next report
		if lines.Decode(&next) != nil {
			break
		}
		reports, size = append(reports, next), size+len(next.Text)
	}
	stop()
	_ = command.Wait()
	return reports, nil
}

// cacheFolder returns where compiled code is kept, or "" if there is no such place. The code fits only one version of
// PDFium and of the compiler, so those are in the name.
func cacheFolder() string {
	base, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	name := "pdfium"
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range build.Deps {
			if strings.HasSuffix(module.Path, "/go-pdfium") || strings.HasSuffix(module.Path, "/wazero") {
				name += "-" + module.Version
			}
		}
	}
	return filepath.Join(base, "qz", name)
}

// shortfalls say what is wrong with a page, after its number.
var shortfalls = []struct {
	outcome outcome
	text    string
}{
	{noText, "no text, only pictures or drawings, as in a scan"},
	{scrambled, "no readable text, as the fonts do not say which letters they draw"},
	{damaged, "damaged"},
	{gapped, unknownMark + " stands for characters that their font does not name"},
	{guessed, "a font does not name its letters, so some may be wrong"},
}

func assemble(pages []report, total int, timedOut bool) (document Document, err error) {
	var text strings.Builder
	numbers, hasText := map[outcome][]int{}, false
	for at, page := range pages {
		fmt.Fprintf(&text, "--- page %d of %d ---\n%s\n", at+1, total, page.Text)
		numbers[page.Outcome] = append(numbers[page.Outcome], at+1)
		hasText = hasText || page.Text != ""
	}
	for _, shortfall := range shortfalls {
		if found := numbers[shortfall.outcome]; found != nil {
			document.Missing = append(document.Missing, fmt.Sprintf("%s: %s.", namePages(found), shortfall.text))
		}
	}
	if len(pages) < total {
		why := "the PDF is past a limit of qz's reader"
		if timedOut {
			why = "time ran out; a larger timeout reads more"
		}
		document.Missing = append(document.Missing, fmt.Sprintf("From page %d on: not read, as %s.", len(pages)+1, why))
	}
	switch {
	case hasText:
		document.Text = text.String()
		return document, nil
	case document.Missing == nil:
		return document, unreadable("the PDF has no text: it is %s.", words.Count(total, "blank page"))
	}
	return document, unreadable("the PDF gave no text. %s", strings.Join(document.Missing, " ")).
		Advise("screenshot shows a tab's PDF.")
}

// namePages writes ascending numbers as in "Pages 1-3, 7".
func namePages(numbers []int) string {
	if len(numbers) == 1 {
		return fmt.Sprint("Page ", numbers[0])
	}
	var runs []string
	for first, at := 0, 1; at <= len(numbers); at++ {
		if at < len(numbers) && numbers[at] == numbers[at-1]+1 {
			continue
		}
		run := strconv.Itoa(numbers[first])
		if at-1 > first {
			run += fmt.Sprint("-", numbers[at-1])
		}
		runs, first = append(runs, run), at
	}
	if len(runs) > namedPages {
		runs = append(runs[:namedPages], "and more")
	}
	return "Pages " + strings.Join(runs, ", ")
}
