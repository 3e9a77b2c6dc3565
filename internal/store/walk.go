package store

import (
	"context"
	"fmt"
	"slices"
)

// deepestPage is far more levels of pages than a store has. It ends a walk through pages that lead on and on.
const deepestPage = 100

// bucketPath names a bucket, from the top. The top itself is empty.
type bucketPath []string

func (p bucketPath) child(name []byte) bucketPath { return append(slices.Clip(p), string(name)) }

func (p bucketPath) startsWith(top []byte) bool { return len(p) > 0 && p[0] == string(top) }

// hole is a part of a bucket that a walk could not reach.
type hole struct {
	bucket bucketPath
	keys   keyRange
}

// walk visits all that can be reached in a file, and notes what cannot.
type walk struct {
	*pageFile
	// onBucket is called before the bucket's content. An error from either function ends the walk.
	onBucket func(path bucketPath, sequence uint64) error
	onRecord func(path bucketPath, key, value []byte) error

	// taken marks the pages that are known to be in use or free.
	taken       []bool
	hasFreeList bool
	holes       []hole
	// problem is the first thing that was wrong.
	problem string
}

func (w *walk) note(format string, args ...any) {
	if w.problem == "" {
		w.problem = fmt.Sprintf(format, args...)
	}
}

func (w *walk) run(ctx context.Context) error {
	w.problem = w.outerProblem()
	if len(w.headers) == 1 {
		w.note("one of its two headers is overwritten, so its last write may be lost")
	}
	// The write before the last has a top page of its own, and shares most other pages.
	if _, err := w.page(w.root); err != nil && len(w.headers) == 2 {
		w.note("its top page %v, so its last write is lost", err)
		w.header = w.headers[1]
	}
	w.taken = make([]bool, min(w.pages, w.size/w.pageSize))
	if err := w.visitPage(ctx, w.root, hole{}, 0); err != nil {
		return err
	}
	w.takeFreePages()
	return nil
}

// take marks pages, and reports whether none of them was marked before.
func (w *walk) take(first, count uint64) bool {
	end := uint64(len(w.taken))
	marks := w.taken[min(first, end):min(first+count, end)]
	if slices.Contains(marks, true) {
		return false
	}
	for at := range marks {
		marks[at] = true
	}
	return true
}

func (w *walk) takeFreePages() {
	free, span, err := w.freePages()
	if err != nil {
		w.note("its list of free pages %v", err)
		return
	}
	w.hasFreeList = w.take(w.freeList, span)
	for _, id := range free {
		w.hasFreeList = w.take(id, 1) && w.hasFreeList
	}
	if !w.hasFreeList {
		w.note("a page is both free and in use")
	}
}

// strayPages returns the pages that the walk did not reach, and that are not known to be free.
func (w *walk) strayPages() (ids []uint64) {
	for id := 2; id < len(w.taken); id++ {
		if !w.taken[id] {
			ids = append(ids, uint64(id))
		}
	}
	return ids
}

func (w *walk) lose(part hole, id uint64, why error) {
	w.note("page %d %v", id, why)
	w.holes = append(w.holes, part)
}

// visitPage visits a page and all beneath it. `part` is what is lost if that fails.
func (w *walk) visitPage(ctx context.Context, id uint64, part hole, depth int) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	content, err := w.page(id)
	if err == nil && !w.take(id, content.span()) {
		err = errGarbled
	}
	if err != nil {
		w.lose(part, id, err)
		return nil // The walk goes on past a bad page.
	}
	return w.visitElements(ctx, id, content, part, depth)
}

func (w *walk) visitElements(ctx context.Context, id uint64, content page, part hole, depth int) (err error) {
	if depth > deepestPage {
		w.lose(part, id, errGarbled)
		return nil
	}
	all, isWhole := content.elements(part.keys)
	if !isWhole {
		w.lose(part, id, errGarbled)
	}
	for at, one := range all {
		switch {
		case content.kind() == branchPage:
			keys := keyRange{one.key, part.keys.high}
			if at+1 < len(all) {
				keys.high = all[at+1].key
			}
			err = w.visitPage(ctx, one.child, hole{part.bucket, keys}, depth+1)
		case one.isBucket:
			err = w.visitBucket(ctx, id, hole{bucket: part.bucket.child(one.key)}, one.value, depth+1)
		default:
			err = w.onRecord(part.bucket, one.key, one.value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// visitBucket visits the bucket whose head is on page `id`.
func (w *walk) visitBucket(ctx context.Context, id uint64, whole hole, head []byte, depth int) error {
	if len(head) < bucketHeadBytes || (native.Uint64(head) == 0 && len(head) < bucketHeadBytes+pageHeadBytes) {
		w.lose(whole, id, errGarbled)
		return nil
	}
	if err := w.onBucket(whole.bucket, native.Uint64(head[8:])); err != nil {
		return err
	}
	if root := native.Uint64(head); root != 0 {
		return w.visitPage(ctx, root, whole, depth)
	}
	return w.visitElements(ctx, id, head[bucketHeadBytes:], whole, depth)
}
