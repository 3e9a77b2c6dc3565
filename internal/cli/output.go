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

// result prints a tool's result. Without --json a failure goes to stderr, where it cannot be mistaken for data.
func (o *output) result(result catalog.Result) error {
	if result.Failed && !o.json {
		fmt.Fprintln(os.Stderr, result.Text)
		return errReported
	}
	return o.answer(result)
}

// answer prints a tool's result on stdout, even if the call failed.
func (o *output) answer(result catalog.Result) error {
	if o.json {
		printNotes(result)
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

// progress prints a message for the person on stderr.
func progress(message string) { fmt.Fprintln(os.Stderr, "qz: "+message) }

// printNotes prints the notes that the person sent from the panel. A result's JSON has no place for them.
func printNotes(result catalog.Result) {
	for _, note := range result.Notes {
		progress("from the person: " + note)
	}
}
