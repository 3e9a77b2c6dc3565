package scratch

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
)

// List is a list of byte strings that may be too large for memory. The zero value is empty. It must be closed.
type List struct {
	// bounds holds the start and the end of each item in items, as 4 bytes each. So a List holds up to 4 GiB.
	items, bounds File
}

// Len returns the number of items.
func (l *List) Len() int { return int(l.bounds.Size() / 8) }

// Size returns the bytes of all items together.
func (l *List) Size() int64 { return l.items.Size() }

// Add appends a copy of an item.
func (l *List) Add(item []byte) error {
	var bounds [8]byte
	binary.BigEndian.PutUint32(bounds[:], uint32(l.Size()))
	binary.BigEndian.PutUint32(bounds[4:], uint32(l.Size())+uint32(len(item)))
	if _, err := l.items.Write(item); err != nil {
		return err
	}
	_, err := l.bounds.Write(bounds[:])
	return err
}

// Get returns a copy of the item at an index, which must be below Len.
func (l *List) Get(index int) ([]byte, error) {
	var bounds [8]byte
	if _, err := l.bounds.ReadAt(bounds[:], int64(index)*8); err != nil {
		return nil, err
	}
	start, end := binary.BigEndian.Uint32(bounds[:]), binary.BigEndian.Uint32(bounds[4:])
	item := make([]byte, end-start)
	_, err := l.items.ReadAt(item, int64(start))
	return item, err
}

// Each visits a copy of each item in order, until `visit` fails. It is much faster than Get for every index.
func (l *List) Each(visit func(item []byte) error) error {
	items, allBounds := l.items.reader(), l.bounds.reader()
	bounds := make([]byte, 8)
	for range l.Len() {
		if _, err := io.ReadFull(allBounds, bounds); err != nil {
			return err
		}
		item := make([]byte, binary.BigEndian.Uint32(bounds[4:])-binary.BigEndian.Uint32(bounds))
		if _, err := io.ReadFull(items, item); err != nil {
			return err
		}
		if err := visit(item); err != nil {
			return err
		}
	}
	return nil
}

func (f *File) reader() io.Reader {
	return bufio.NewReaderSize(io.NewSectionReader(f, 0, f.Size()), 64<<10)
}

// Close discards the items, and leaves the List empty.
func (l *List) Close() error { return errors.Join(l.items.Close(), l.bounds.Close()) }
