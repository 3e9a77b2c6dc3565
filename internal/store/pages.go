package store

// This file reads bbolt's pages without bbolt. The library maps the file into memory and trusts it, so a missing page
// ends the process, and its own check can neither be guarded nor go on past a bad page.

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"os"
	"slices"
)

// The layout of version 2 of bbolt's file, which is in the computer's own byte order.
const (
	boltMagic, boltVersion = 0xED0CDAED, 2

	branchPage, leafPage, freeListPage = 0x01, 0x02, 0x10

	pageHeadBytes, elementBytes, bucketHeadBytes = 16, 16, 16
	smallestPage, largestPage                    = 1 << 10, 1 << 16
	// longCount in a page's count means that the real count is the first number on the page.
	longCount = 0xFFFF
)

var native = binary.NativeEndian

// header describes the file after one write. The first two pages hold those of the last two writes.
type header struct {
	pageSize, root, freeList, pages, write uint64
}

// pageFile is a file that may be damaged anywhere.
type pageFile struct {
	file *os.File
	size uint64
	// headers are the valid ones, the latest first.
	headers []header
	// header is the one in use.
	header
}

func readHeader(file *os.File, offset int64) (header, bool) {
	var page [pageHeadBytes + 64]byte
	if _, err := file.ReadAt(page[:], offset); err != nil {
		return header{}, false
	}
	data, sum := page[pageHeadBytes:], fnv.New64a()
	sum.Write(data[:56])
	found := header{
		pageSize: uint64(native.Uint32(data[8:])),
		root:     native.Uint64(data[16:]),
		freeList: native.Uint64(data[32:]),
		pages:    native.Uint64(data[40:]),
		write:    native.Uint64(data[48:]),
	}
	isBolt := native.Uint32(data) == boltMagic && native.Uint32(data[4:]) == boltVersion
	return found, isBolt && native.Uint64(data[56:]) == sum.Sum64() && found.pageSize >= smallestPage
}

// readHeaders finds a file's headers. If it has none, it guesses the layout, so that pages can still be searched for.
func readHeaders(file *os.File) (*pageFile, error) {
	f := &pageFile{file: file}
	if first, valid := readHeader(file, 0); valid {
		f.headers = append(f.headers, first)
	}
	for offset := int64(smallestPage); offset <= largestPage; offset *= 2 {
		if second, valid := readHeader(file, offset); valid && second.pageSize == uint64(offset) {
			f.headers = append(f.headers, second)
			break
		}
	}
	// The size is read last, because a write that is under way grows the file before it writes its header.
	info, err := file.Stat()
	if err != nil {
		return nil, err
	} else if info.IsDir() {
		return nil, errors.New("it is a folder")
	}
	f.size = uint64(info.Size())
	if len(f.headers) == 0 {
		f.pageSize = uint64(os.Getpagesize())
		f.pages = f.size / f.pageSize
		return f, nil
	}
	if len(f.headers) == 2 && f.headers[1].write > f.headers[0].write {
		slices.Reverse(f.headers)
	}
	f.header = f.headers[0]
	return f, nil
}

// outerProblem returns what the headers and the size show to be wrong, or "".
func (f *pageFile) outerProblem() string {
	switch needed := f.pages * f.pageSize; {
	case f.size == 0:
		return "it is empty"
	case len(f.headers) == 0:
		return "it does not begin as a store does"
	case f.size < needed:
		return fmt.Sprintf("it is cut off after %d of %d bytes", f.size, needed)
	}
	return ""
}

// page is a page with those that continue it, or a small bucket that is stored within its parent.
type page []byte

func (p page) kind() uint16 { return native.Uint16(p[8:]) }
func (p page) count() int   { return int(native.Uint16(p[10:])) }

// span is how many pages of the file it takes.
func (p page) span() uint64 { return 1 + uint64(native.Uint32(p[12:])) }

func (f *pageFile) page(id uint64) (page, error) {
	end := min(f.pages, f.size/f.pageSize)
	if id < 2 || id >= end {
		return nil, errors.New("is missing")
	}
	read := func(pages uint64) (page, error) {
		data := make(page, pages*f.pageSize)
		if _, err := f.file.ReadAt(data, int64(id*f.pageSize)); err != nil {
			return nil, fmt.Errorf("cannot be read: %w", err)
		}
		return data, nil
	}
	first, err := read(1)
	switch {
	case err != nil:
		return nil, err
	case native.Uint64(first) != id:
		return nil, errors.New("is overwritten")
	case id+first.span() > end:
		return nil, errors.New("runs past the end")
	case first.span() > 1:
		return read(first.span())
	}
	return first, nil
}

// element is a key with its value or, on a branch page, with the page on which that key begins.
type element struct {
	key, value []byte
	isBucket   bool
	child      uint64
}

// keyRange holds the keys from low, up to but not including high. A nil end is open.
type keyRange struct{ low, high []byte }

func (r keyRange) holds(key []byte) bool {
	return bytes.Compare(key, r.low) >= 0 && (r.high == nil || bytes.Compare(key, r.high) < 0)
}

var errGarbled = errors.New("is garbled")

// elements returns what a branch or a leaf holds. `isWhole` is false if some had to be left out.
func (p page) elements(within keyRange) (all []element, isWhole bool) {
	isBranch := p.kind() == branchPage
	if (!isBranch && p.kind() != leafPage) || pageHeadBytes+p.count()*elementBytes > len(p) {
		return nil, false
	}
	all = make([]element, 0, p.count())
	for nth := range p.count() {
		rest := p[pageHeadBytes+nth*elementBytes:]
		number := func(at int) uint64 { return uint64(native.Uint32(rest[at:])) }
		one := element{isBucket: number(0) == 1}
		start, keyBytes, valueBytes := number(4), number(8), number(12)
		if isBranch {
			one = element{child: native.Uint64(rest[8:])}
			start, keyBytes, valueBytes = number(0), number(4), 0
		}
		if keyBytes == 0 || start+keyBytes+valueBytes > uint64(len(rest)) || (!isBranch && number(0) > 1) {
			continue
		}
		one.key, one.value = rest[start:][:keyBytes], rest[start+keyBytes:][:valueBytes]
		if within.holds(one.key) && (len(all) == 0 || bytes.Compare(all[len(all)-1].key, one.key) < 0) {
			all = append(all, one)
		}
	}
	return all, len(all) == p.count() && (len(all) > 0 || !isBranch)
}

// freePages returns the pages that hold nothing or only old data, and how many pages that list itself takes.
func (f *pageFile) freePages() (ids []uint64, span uint64, err error) {
	list, err := f.page(f.freeList)
	if err != nil {
		return nil, 0, err
	}
	count, data := uint64(list.count()), list[pageHeadBytes:]
	if count == longCount {
		count, data = native.Uint64(data), data[8:]
	}
	if list.kind() != freeListPage || count > uint64(len(data)/8) {
		return nil, 0, errGarbled
	}
	for nth := range count {
		id := native.Uint64(data[8*nth:])
		if id < 2 || id >= f.pages || (nth > 0 && id <= ids[nth-1]) {
			return nil, 0, errGarbled
		}
		ids = append(ids, id)
	}
	return ids, list.span(), nil
}
