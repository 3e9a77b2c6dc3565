package sheet

import (
	"archive/zip"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"golang.org/x/net/html/charset"

	"qz/internal/words"
)

const (
	maxUnzippedBytes = 256 << 20
	// maxDirectoryBytes limits the list of an archive's parts, which archive/zip keeps in memory.
	maxDirectoryBytes = 4 << 20
	// These limit the sheets, styles or links of one part, which are kept in memory.
	maxEntries    = 200_000
	maxEntryBytes = 32 << 20
	maxXMLDepth   = 100
)

// archive reads the XML parts of a workbook as streams. excelize builds a whole sheet in memory, with every empty cell
// up to the last one that has a style, as soon as it is asked for a cell's type or format.
type archive struct {
	ctx context.Context
	// parts has names in lower case, without a slash at the start.
	parts map[string]*zip.File
}

// meteredFile fails once more than `left` bytes have been read.
type meteredFile struct {
	io.ReaderAt
	left int64
}

func (f *meteredFile) ReadAt(into []byte, offset int64) (int, error) {
	if f.left -= int64(len(into)); f.left < 0 {
		return 0, errors.New("it has too many parts")
	}
	return f.ReaderAt.ReadAt(into, offset)
}

func openArchive(ctx context.Context, content *io.SectionReader) (*archive, error) {
	metered := &meteredFile{content, maxDirectoryBytes}
	zipped, err := zip.NewReader(metered, content.Size())
	if err != nil {
		return nil, fmt.Errorf("it is no xlsx workbook that can be read (%w)", err)
	}
	metered.left = 4 * maxUnzippedBytes
	book, size := &archive{ctx, map[string]*zip.File{}}, uint64(0)
	for _, part := range zipped.File {
		// archive/zip fails if a part is larger than it says.
		if size += min(part.UncompressedSize64, maxUnzippedBytes+1); size > maxUnzippedBytes {
			return nil, overLimit("it is over %d MiB when unzipped", maxUnzippedBytes>>20).Advise("Save it as csv.")
		}
		book.parts[partName(part.Name)] = part
	}
	return book, nil
}

func partName(name string) string {
	return strings.ToLower(path.Clean("/" + strings.ReplaceAll(name, `\`, "/"))[1:])
}

// tokens visits the tokens of a part. `open` names the elements around a token, and includes the token's own element.
func (a *archive) tokens(name string, visit func(open []string, token xml.Token) error) error {
	broken := func(cause error) error {
		return fmt.Errorf("it is no xlsx workbook that can be read (%s: %w)", words.Clip(name, 60), cause)
	}
	if a.parts[name] == nil {
		return broken(errors.New("this part is missing"))
	}
	content, err := a.parts[name].Open()
	if err != nil {
		return broken(err)
	}
	defer content.Close()
	input := &pieceReader{ctx: a.ctx, from: content}
	decoder := xml.NewDecoder(input)
	decoder.CharsetReader = charset.NewReaderLabel
	// The two empty names give every token an element and a parent.
	open := []string{"", ""}
	for {
		input.taken = 0
		token, err := decoder.RawToken()
		if errors.Is(err, io.EOF) && len(open) == 2 {
			return nil
		} else if err != nil {
			return broken(err)
		}
		if start, isStart := token.(xml.StartElement); isStart {
			open = append(open, start.Name.Local)
		}
		end, isEnd := token.(xml.EndElement)
		if len(open) > maxXMLDepth || len(open[len(open)-1]) > 100 || (isEnd && end.Name.Local != open[len(open)-1]) {
			return broken(errors.New("its elements do not nest as they should"))
		}
		if err := visit(open, token); err != nil {
			return err
		}
		if isEnd {
			open = open[:len(open)-1]
		}
	}
}

// elements visits the start of each element of a part. `visit` says whether it keeps something of it in memory.
func (a *archive) elements(name string, visit func(parent string, element xml.StartElement) (kept bool)) error {
	count, size := 0, 0
	return a.tokens(name, func(open []string, token xml.Token) error {
		element, isStart := token.(xml.StartElement)
		if !isStart || !visit(open[len(open)-2], element) {
			return nil
		}
		for _, each := range element.Attr {
			size += len(each.Value)
		}
		if count++; count > maxEntries || size > maxEntryBytes {
			return overLimit("it has too many sheets or styles").Advise("Save the sheet as csv.")
		}
		return nil
	})
}

func attribute(element xml.StartElement, name string) string {
	for _, each := range element.Attr {
		if each.Name.Local == name {
			return each.Value
		}
	}
	return ""
}

// links returns the parts that a part refers to, by the link's id and by its type, such as "styles". The links of ""
// are those of the archive itself.
func (a *archive) links(from string) (byID, byType map[string]string, err error) {
	folder, file := path.Split(from)
	byID, byType = map[string]string{}, map[string]string{}
	name := folder + "_rels/" + file + ".rels"
	if a.parts[name] == nil {
		return byID, byType, nil
	}
	return byID, byType, a.elements(name, func(_ string, element xml.StartElement) bool {
		target := attribute(element, "Target")
		if !strings.HasPrefix(target, "/") {
			target = folder + target
		}
		target = partName(target)
		byID[attribute(element, "Id")], byType[path.Base(attribute(element, "Type"))] = target, target
		return true
	})
}
