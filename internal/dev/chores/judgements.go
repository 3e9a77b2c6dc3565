//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"qz/internal/words"
)

// same is the judgement that the application holds exactly what is wanted.
func same(held, wanted string) error {
	if held != wanted {
		return fmt.Errorf("it holds %.400q, not %.400q", held, wanted)
	}
	return nil
}

// hasLines is the judgement that text has every line of wanted, in order, with its indentation. A line may have other
// text around it, such as its number.
func hasLines(text, wanted string) error {
	if strings.TrimSpace(wanted) == "" {
		return fmt.Errorf("the application holds nothing to compare %q with", words.Line(text, 80))
	}
	for line := range strings.Lines(wanted) {
		line = strings.TrimRight(line, "\r\n")
		_, rest, found := strings.Cut(text, line)
		if !found {
			return fmt.Errorf("the line %q is missing", line)
		}
		text = rest
	}
	return nil
}

// hasEach is the judgement that text has every line of wanted as whole words, in any order.
func hasEach(text, wanted string) error {
	for line := range strings.SplitSeq(wanted, "\n") {
		if line == "" || !regexp.MustCompile(`(^|\W)`+regexp.QuoteMeta(line)+`(\W|$)`).MatchString(text) {
			return fmt.Errorf("%q is missing", line)
		}
	}
	return nil
}

// hasChanges is the judgement that text shows each added and removed line of a diff, after its sign.
func hasChanges(text, diff string) error {
	changes := regexp.MustCompile(`(?m)^([-+])( .*)`).FindAllStringSubmatch(diff, -1)
	if changes == nil {
		return fmt.Errorf("this is no diff: %q", diff)
	}
	for _, change := range changes {
		if !regexp.MustCompile(regexp.QuoteMeta(change[1]) + `\W*` + regexp.QuoteMeta(change[2])).MatchString(text) {
			return fmt.Errorf("the change %q is missing", change[0])
		}
	}
	return nil
}

// wasMoved is the judgement that a file has a new name, and no longer its old one.
func (s *server) wasMoved(from, to string) error {
	if s.read(from) != "" || s.read(to) == "" {
		return fmt.Errorf("%s holds %q, and %s holds %q", from, s.read(from), to, s.read(to))
	}
	return nil
}

// withoutReturns undoes the CRLF that a browser sends for each line break of a form.
func withoutReturns(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

func sortedLines(text string) string {
	return strings.Join(slices.Sorted(strings.SplitSeq(text, "\n")), "\n")
}

// pick follows keys through a JSON document, into every item of each list. It returns what it finds, one to a line.
func pick(document string, keys ...string) string {
	var value any
	_ = json.Unmarshal([]byte(document), &value)
	return pickFrom(value, keys)
}

func pickFrom(value any, keys []string) (found string) {
	switch value := value.(type) {
	case nil:
		return ""
	case []any:
		for at, item := range value {
			if at > 0 {
				found += "\n"
			}
			found += pickFrom(item, keys)
		}
		return found
	case map[string]any:
		if len(keys) > 0 {
			return pickFrom(value[keys[0]], keys[1:])
		}
	}
	return fmt.Sprint(value)
}
