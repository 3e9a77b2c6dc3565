package writes

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"qz/internal/words"
)

// wholeBody is the name of the one field of a body that has no fields of its own.
const wholeBody = ""

// mostShown is how many bytes of a body the person is shown.
const mostShown = 256 << 10

// field is one value of a body. In JSON, its name is its path, such as items.0.price.
type field struct {
	name, value string
	// isNested is true for a value inside another object. The items of a list at the top, a batch, are not.
	isNested bool
	// isDescribed is true if value only describes what is sent, such as a file.
	isDescribed bool
}

// formBody matches a form's fields. Scripts often send those as plain text.
var formBody = regexp.MustCompile(`^[\w.%\[\]$-]+=\S*$`)

func (r Request) fields() []field {
	kind, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	var decoded any
	decoder := json.NewDecoder(bytes.NewReader(r.Body))
	decoder.UseNumber()
	switch {
	case len(r.Body) == 0:
		return nil
	case kind == "multipart/form-data":
		return multipartFields(r.Body, parameters["boundary"])
	case !utf8.Valid(r.Body):
		return []field{{value: words.Count(len(r.Body), "byte") + " that are not text", isDescribed: true}}
	case json.Valid(r.Body) && decoder.Decode(&decoded) == nil:
		return jsonFields(wholeBody, decoded, 0)
	case kind == "application/x-www-form-urlencoded" || formBody.Match(r.Body):
		return formFields(string(r.Body))
	}
	return []field{{value: string(r.Body)}}
}

// formFields keeps the order of the fields, and keeps a value that is wrongly escaped as it is.
func formFields(encoded string) (fields []field) {
	unescaped := func(text string) string {
		if plain, err := url.QueryUnescape(text); err == nil {
			return plain
		}
		return text
	}
	for pair := range strings.SplitSeq(encoded, "&") {
		if name, value, _ := strings.Cut(pair, "="); pair != "" {
			fields = append(fields, field{name: unescaped(name), value: unescaped(value)})
		}
	}
	return fields
}

func multipartFields(body []byte, boundary string) (fields []field) {
	parts := multipart.NewReader(bytes.NewReader(body), boundary)
	for {
		part, err := parts.NextPart()
		if err == io.EOF { // A wrapped EOF means a body that is cut short.
			return fields
		} else if err != nil {
			return append(fields, field{value: "more that could not be read", isDescribed: true})
		}
		if name := part.FileName(); name != "" {
			fields = append(fields, field{name: part.FormName(), value: "the file " + words.Quote(name), isDescribed: true})
			continue
		}
		value, _ := io.ReadAll(part) // The next part reports a body that is cut short.
		fields = append(fields, field{name: part.FormName(), value: string(value)})
	}
}

// jsonFields flattens a value. `objects` counts the objects around it.
func jsonFields(path string, value any, objects int) (fields []field) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			fields = append(fields, jsonFields(words.Join(".", path, key), value[key], objects+1)...)
		}
	case []any:
		for at, item := range value {
			fields = append(fields, jsonFields(words.Join(".", path, strconv.Itoa(at)), item, objects)...)
		}
	case string:
		return []field{{name: path, value: value, isNested: objects > 1}}
	}
	if len(fields) > 0 {
		return fields
	}
	// An empty list may be just what the request is about.
	written, _ := json.Marshal(value) // It has just been decoded.
	return []field{{name: path, value: string(written), isNested: objects > 1, isDescribed: true}}
}

// Shown returns the lines that the person reads: the method and URL, and each value in full. Passwords are hidden.
func (r Request) Shown() []string {
	lines := []string{r.Method + " " + r.URL}
	room := mostShown
	for _, each := range r.fields() {
		if room -= len(each.name) + len(each.value); room < 0 {
			return append(lines, fmt.Sprintf("(The rest of this body of %d bytes is too long to show.)", len(r.Body)))
		}
		value := strconv.Quote(each.value)
		if each.value != "" && secretField.MatchString(squeezed(each.name)) {
			value = "(hidden)"
		} else if each.isDescribed {
			value = each.value
		}
		if each.name != wholeBody {
			value = strconv.Quote(each.name) + " = " + value
		}
		lines = append(lines, value)
	}
	if r.IsPartial {
		lines = append(lines, "(The browser does not show all of this body, such as the content of a file.)")
	}
	return lines
}

// Identity is the same for two requests that do the same, though the page was loaded again between them.
func (r Request) Identity() string {
	address, query, _ := strings.Cut(r.URL, "?")
	parts := []string{r.Method, address}
	for _, each := range slices.Concat(formFields(query), r.fields()) {
		if !isPerLoad(each.name) {
			parts = append(parts, each.name, each.value)
		}
	}
	if !utf8.Valid(r.Body) {
		parts = append(parts, string(r.Body))
	}
	return fmt.Sprintf("%q", parts)
}
