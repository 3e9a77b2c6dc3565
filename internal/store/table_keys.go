package store

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"slices"
)

// keyIndex finds the rows of an import by their key. It is a sorted list of hashes, because a map of a million keys
// would take most of an import's memory.
type keyIndex []keyEntry

type keyEntry struct {
	hash [3]uint32
	row  int32
}

func entryOf(key string, row int) keyEntry {
	sum, entry := sha256.Sum256([]byte(key)), keyEntry{row: int32(row)}
	for at := range entry.hash {
		entry.hash[at] = binary.BigEndian.Uint32(sum[4*at:])
	}
	return entry
}

func compareEntries(a, b keyEntry) int {
	return cmp.Or(slices.Compare(a.hash[:], b.hash[:]), cmp.Compare(a.row, b.row))
}

func (x *keyIndex) add(key string, row int) { *x = append(*x, entryOf(key, row)) }

// link sorts the index, once all rows are added. It returns, for each row, the next one with the same key, or 0.
func (x keyIndex) link(rows int) []int32 {
	slices.SortFunc(x, compareEntries)
	next := make([]int32, rows)
	for at := 1; at < len(x); at++ {
		if x[at].hash == x[at-1].hash {
			next[x[at-1].row] = x[at].row
		}
	}
	return next
}

// first returns the first row with a key.
func (x keyIndex) first(key string) (row int32, found bool) {
	wanted := entryOf(key, 0)
	at, _ := slices.BinarySearchFunc(x, wanted, compareEntries)
	if at == len(x) || x[at].hash != wanted.hash {
		return 0, false
	}
	return x[at].row, true
}
