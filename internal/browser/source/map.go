package source

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/go-sourcemap/sourcemap"

	"qz/internal/files/charset"
	"qz/internal/words"
)

const (
	// largestMap and mostSegments keep one page's map from taking the daemon's memory.
	largestMap   = 32 << 20
	mostSegments = 4_000_000
	codeChars    = 160
)

var (
	errBroken = errors.New("its source map is broken")
	errHuge   = fmt.Errorf("its source map is over the limit of %d MiB or %d million places",
		largestMap>>20, mostSegments/1_000_000)

	mapComment = regexp.MustCompile(`^/[/*][#@] ?sourceMappingURL=([^\s'"*]+)`)
)

// MapURLIn returns the address of the source map that a script or style sheet names, or "".
func MapURLIn(text string) string {
	at := strings.LastIndex(text, "sourceMappingURL=")
	if at < 0 {
		return ""
	}
	start := strings.LastIndex(text[:at], "/")
	if start > 0 && text[start-1] == '/' && text[start+1] != '*' {
		start--
	}
	if parts := mapComment.FindStringSubmatch(text[max(start, 0):]); parts != nil {
		return parts[1]
	}
	return ""
}

type sourceMap struct {
	consumer *sourcemap.Consumer
	// ignored holds the ends of the names of the sources that the bundler marks as not the app's own.
	ignored []string
	size    int
}

// parseMap reads a source map. Its sources are relative to `base`.
func parseMap(base string, content []byte) (parsed *sourceMap, err error) {
	if len(content) > largestMap || bytes.Count(content, []byte(","))+bytes.Count(content, []byte(";")) > mostSegments {
		return nil, errHuge
	}
	content, _, err = charset.Decode(content)
	if err != nil {
		return nil, errBroken
	}
	// The format lets a server put this line first, to keep the map from being run as a script.
	if bytes.HasPrefix(content, []byte(")]}")) {
		_, content, _ = bytes.Cut(content, []byte("\n"))
	}
	// The library panics on a section that has no map.
	defer func() {
		if recover() != nil {
			parsed, err = nil, errBroken
		}
	}()
	consumer, err := sourcemap.Parse(base, content)
	if err != nil {
		return nil, errBroken
	}
	return &sourceMap{consumer: consumer, ignored: ignoredSources(content), size: len(content)}, nil
}

func ignoredSources(content []byte) []string {
	var lists struct {
		Sources    []string
		IgnoreList []int
		FormerList []int `json:"x_google_ignoreList"`
	}
	_ = json.Unmarshal(content, &lists) // A map with a bad list is still of use.
	var ignored []string
	for _, index := range slices.Concat(lists.IgnoreList, lists.FormerList) {
		if index >= 0 && index < len(lists.Sources) {
			ignored = append(ignored, "/"+strings.TrimLeft(lists.Sources[index], "./"))
		}
	}
	return ignored
}

type original struct {
	source       string
	line, column int
}

func (m *sourceMap) lookUp(line, column int) (found original, ok bool) {
	found.source, _, found.line, found.column, ok = m.consumer.Source(line, column)
	return found, ok && found.source != "" && found.line > 0
}

// place applies the map to a frame.
func (m *sourceMap) place(frame Frame, pageURL string) (place Place, err error) {
	// The library panics on a source's number that is out of range.
	defer func() {
		if recover() != nil {
			err = errBroken
		}
	}()
	found, ok := m.lookUp(frame.Line, frame.Column-1)
	// For a place that the map does not cover, the library gives the last one of an earlier line.
	if earlier, isKnown := m.lookUp(frame.Line-1, math.MaxInt32); !ok || (isKnown && earlier == found) {
		found, ok = m.firstLaterInLine(frame, found)
	}
	if !ok {
		return place, errors.New("not in its source map")
	}
	place = Served(Frame{frame.Function, found.source, found.line, found.column + 1}, pageURL)
	place.IsLibrary = place.IsLibrary || slices.ContainsFunc(m.ignored, func(end string) bool {
		return strings.HasSuffix("/"+found.source, end)
	})
	lines := strings.SplitN(m.consumer.SourceContent(found.source), "\n", found.line+1)
	// A longer line is left out, since a cut could go through a secret before that is masked.
	if len(lines) >= found.line && words.Len(strings.TrimSpace(lines[found.line-1])) <= codeChars {
		place.Code = strings.TrimSpace(lines[found.line-1])
	}
	return place, nil
}

// firstLaterInLine serves a frame that is before the first place which the map has for its line.
func (m *sourceMap) firstLaterInLine(frame Frame, earlier original) (original, bool) {
	for column := frame.Column; column < frame.Column+codeChars; column++ {
		if found, ok := m.lookUp(frame.Line, column); ok && found != earlier {
			return found, true
		}
	}
	return original{}, false
}
