package store

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"slices"

	bolt "go.etcd.io/bbolt"
)

// highestOldStep is more steps than a journal without Begun can have.
const highestOldStep = 1 << 20

// journalView is one session's journal: what is stored, what waits in memory, and the gaps that remain.
type journalView struct {
	// about is nil for a session with no journal.
	about *Session
	// isLive is true if this process may still record steps of the session.
	isLive  bool
	waiting map[int]json.RawMessage
	stored  *bolt.Bucket
}

// known returns the number of the last step that is known to have begun. Older journals have only a count.
func (v journalView) known() int {
	last := max(v.about.Begun, v.about.Steps)
	if v.stored != nil && v.about.Begun == 0 {
		if key, _ := v.stored.Cursor().Last(); len(key) == 8 {
			// The limit keeps a garbled key from standing for endless gaps.
			last = max(last, int(min(binary.BigEndian.Uint64(key), highestOldStep)))
		}
	}
	for step := range v.waiting {
		last = max(last, step)
	}
	return last
}

// stepsIn returns the numbers of a span's steps, without those that are still running.
func (v journalView) stepsIn(span Span) (steps []int) {
	if v.about == nil {
		return nil
	}
	last := v.known()
	if v.about.Open && !v.isLive {
		last++
	}
	if span.Before > 0 {
		last = min(last, span.Before-1)
	}
	for step := max(span.After, 0) + 1; step <= last && (span.First == 0 || len(steps) < span.First); step++ {
		if !v.isLive || !slices.Contains(v.about.Running, step) {
			steps = append(steps, step)
		}
	}
	return steps[max(0, len(steps)-cmp.Or(span.Latest, len(steps))):]
}

func (v journalView) entry(step int) (entry Entry, err error) {
	data := v.waiting[step]
	if data == nil && v.stored != nil {
		data = v.stored.Get(stepKey(step))
	}
	if data == nil {
		return v.gap(step), nil
	}
	if json.Unmarshal(data, &entry) != nil {
		return entry, garbled("the journal of " + v.about.ID)
	}
	return upgrade(entry), nil
}

func (v journalView) gap(step int) Entry {
	kind, text := KindMissing, "This step is missing from the journal."
	if v.about.Open && step > max(v.about.Begun, v.about.Steps) {
		kind, text = KindCutOff, "The journal breaks off here. Later steps may be missing."
	}
	return Entry{Step: step, Kind: kind, Tool: string(kind), Time: v.about.Last, Text: text}
}
