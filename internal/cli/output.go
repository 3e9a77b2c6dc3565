package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"qz/catalog"
	"qz/internal/fault"
)

// output prints data to stdout, as text or as {ok, result}.
type output struct{ json bool }

func (o *output) write(ok bool, text string, value any) error {
	if !o.json {
		_, err := fmt.Println(strings.TrimSuffix(text, "\n"))
		return err
	}
	return printJSON(struct {
		OK     bool `json:"ok"`
		Result any  `json:"result"`
	}{ok, value})
}

func printJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

func (o *output) print(text string, value any) error { return o.write(true, text, value) }

// result prints a failure on stderr, where it cannot pass for data.
func (o *output) result(result catalog.Result) error {
	if result.Failed && !o.json {
		fmt.Fprintln(os.Stderr, result.Text)
		return errReported
	}
	return o.answer(result)
}

// answer prints a tool's result on stdout, failed or not.
func (o *output) answer(result catalog.Result) error {
	if o.json {
		passOnNotes(result)
	}
	if err := o.write(!result.Failed, result.Text, result.Value); err != nil || !result.Failed {
		return err
	}
	return errReported
}

func (o *output) fail(err error, isUsage bool) {
	if !o.json {
		progress(err.Error())
		return
	}
	failure := fault.From(err)
	if isUsage {
		failure.Code = fault.InvalidArguments
	}
	_ = o.write(false, "", failure)
}

func progress(news string) { fmt.Fprintln(os.Stderr, "qz: "+news) }

// passOnNotes is for a result that is printed as JSON, which has no place for the person's words.
func passOnNotes(result catalog.Result) {
	for _, note := range result.Notes {
		progress("from the person: " + note)
	}
}
