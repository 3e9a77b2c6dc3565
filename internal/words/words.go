// Package words measures, cuts and joins text. It counts characters, not bytes, so a cut never splits a character.
package words

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Len returns the number of characters in text.
func Len(text string) int { return utf8.RuneCountInString(text) }

// Split divides text after its first n characters.
func Split(text string, n int) (head, tail string) {
	for at := range text {
		if n <= 0 {
			return text[:at], text[at:]
		}
		n--
	}
	return text, ""
}

// SplitAtLine is like Split, but cuts at the end of a line if there is one in the last quarter of the head.
func SplitAtLine(text string, n int) (head, tail string) {
	head, tail = Split(text, n)
	if end := strings.LastIndexByte(head, '\n') + 1; tail != "" && end > len(head)*3/4 {
		return text[:end], text[end:]
	}
	return head, tail
}

// Clip shortens text to at most n characters. Text that was shortened ends with an ellipsis.
func Clip(text string, n int) string {
	if Len(text) <= n {
		return text
	}
	head, _ := Split(text, n-1)
	return head + "…"
}

// Line collapses white space, so that text is on one line, and clips it to n characters.
func Line(text string, n int) string {
	return Clip(strings.Join(strings.Fields(text), " "), n)
}

// Quote clips and quotes text from a page or a caller, so that it is safe to put inside a sentence.
func Quote(text string) string { return strconv.Quote(Clip(text, 120)) }

// Count returns a number with its noun, as in "1 tab" or "3 tabs".
func Count(n int, noun string) string {
	switch {
	case n == 1:
		return "1 " + noun
	case strings.HasSuffix(noun, "ch"):
		return fmt.Sprintf("%d %ses", n, noun)
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Join joins the parts that are not empty.
func Join(separator string, parts ...string) string {
	kept := make([]string, 0, len(parts))
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, separator)
}

// Numbers lists numbers with commas between them.
func Numbers(numbers []int) string {
	texts := make([]string, len(numbers))
	for at, number := range numbers {
		texts[at] = strconv.Itoa(number)
	}
	return strings.Join(texts, ", ")
}
