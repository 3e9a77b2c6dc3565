package pdftext

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

const (
	unknownMark = "[?]"
	// sampleStep is the distance between the characters whose font is checked, until one fails the check.
	sampleStep = 7
	// lineEndHyphen is what PDFium gives for a hyphen that ends a line, and for that line's end.
	lineEndHyphen = 2
)

var unknownRun = regexp.MustCompile("\uFFFD( ?\uFFFD)*")

func (r *reader) page(index int) report {
	page := requests.Page{ByIndex: &requests.PageByIndex{Document: r.document, Index: index}}
	r.flatten(index)
	loaded, err := r.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: page})
	if err != nil {
		return report{Outcome: damaged}
	}
	defer r.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: loaded.TextPage}) //nolint:errcheck // It only frees.
	result, err := r.textOf(loaded.TextPage)
	if err != nil {
		return report{Outcome: damaged}
	}
	if result.Outcome == whole && result.Text == "" {
		result.Outcome = blank
		if drawn, err := r.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: page}); err == nil && drawn.Count > 0 {
			result.Outcome = noText
		}
	}
	return result
}

// flatten makes the values of a form's fields part of the page's text, from the next time that the page is loaded.
func (r *reader) flatten(index int) {
	form, err := r.FPDF_GetFormType(&requests.FPDF_GetFormType{Document: r.document})
	if err != nil || form.FormType == 0 {
		return
	}
	if loaded, err := r.FPDF_LoadPage(&requests.FPDF_LoadPage{Document: r.document, Index: index}); err == nil {
		_, _ = r.FPDFPage_Flatten(&requests.FPDFPage_Flatten{Page: requests.Page{ByReference: &loaded.Page}})
		_, _ = r.FPDF_ClosePage(&requests.FPDF_ClosePage{Page: loaded.Page})
	}
}

func (r *reader) textOf(page references.FPDF_TEXTPAGE) (report, error) {
	counted, err := r.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: page})
	if err != nil || counted.Count <= 0 {
		return report{}, err
	}
	for at := 0; at < counted.Count; at += min(sampleStep, 1+counted.Count/100) {
		if r.isUnnamed(page, at) {
			return r.doubtfulText(page, counted.Count)
		}
	}
	got, err := r.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: page, Count: counted.Count})
	if err != nil {
		return report{}, err
	}
	return report{Text: tidy(got.Text)}, nil
}

// isUnnamed reports whether a character's font does not say which character it is. PDFium then gives the font's code.
func (r *reader) isUnnamed(page references.FPDF_TEXTPAGE, index int) bool {
	reply, err := r.FPDFText_HasUnicodeMapError(&requests.FPDFText_HasUnicodeMapError{TextPage: page, Index: index})
	return err == nil && reply.HasUnicodeMapError
}

// doubtfulText reads a page with unnamed characters one character at a time.
func (r *reader) doubtfulText(page references.FPDF_TEXTPAGE, count int) (report, error) {
	codes, unnamed, named := make([]rune, count), map[int]rune{}, 0
	for at := range codes {
		reply, err := r.FPDFText_GetUnicode(&requests.FPDFText_GetUnicode{TextPage: page, Index: at})
		if err != nil {
			return report{}, err
		}
		codes[at] = rune(reply.Unicode)
		if r.isUnnamed(page, at) {
			unnamed[at] = codes[at]
		} else if !unicode.IsSpace(codes[at]) {
			named++
		}
	}
	result := report{Outcome: gapped}
	if spellsWords(unnamed) {
		result.Outcome = guessed
	} else if len(unnamed) > 4*named {
		return report{Outcome: scrambled}, nil
	}
	var units []uint16
	for at, code := range codes {
		if _, isUnnamed := unnamed[at]; isUnnamed && (result.Outcome == gapped || code < ' ' || code > '~') {
			code = unicode.ReplacementChar
		}
		if utf16.IsSurrogate(code) {
			units = append(units, uint16(code))
		} else {
			units = utf16.AppendRune(units, code)
		}
	}
	result.Text = tidy(string(utf16.Decode(units)))
	return result, nil
}

// spellsWords reports whether codes look like text in Latin letters, as those of TeX's bitmap fonts do.
func spellsWords(codes map[int]rune) bool {
	small, vowels := 0, 0
	for _, code := range codes {
		if code >= 'a' && code <= 'z' {
			small++
		}
		if strings.ContainsRune("aeiou", code) {
			vowels++
		}
	}
	return small >= 20 && small*10 >= len(codes)*6 && vowels*10 >= small*3 && vowels*10 <= small*6
}

func tidy(text string) string {
	text = strings.NewReplacer("\r\n", "\n", string(rune(lineEndHyphen)), "-\n", "\uFFFE", "-\n").Replace(text)
	text = strings.Map(func(char rune) rune {
		if unicode.IsControl(char) && char != '\n' && char != '\t' {
			return -1
		}
		return char
	}, text)
	return strings.TrimSpace(unknownRun.ReplaceAllString(text, unknownMark))
}
