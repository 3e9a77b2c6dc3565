package scratch

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func useFolder(t *testing.T, folder string) {
	t.Setenv("TMPDIR", folder)
	t.Setenv("TMP", folder)
}

func TestAListGivesItsItemsBackFromMemoryAndDisk(t *testing.T) {
	folder := t.TempDir()
	useFolder(t, folder)
	itemAt := func(at int) []byte { return bytes.Repeat([]byte{byte(at), 1, 2}, at*997%20_000) }
	var list List
	for at := range 200 {
		if err := list.Add(itemAt(at)); err != nil {
			t.Fatal(err)
		}
	}
	at := 0
	err := list.Each(func(item []byte) error {
		if got, err := list.Get(at); err != nil || !bytes.Equal(got, itemAt(at)) || !bytes.Equal(item, got) {
			t.Errorf("item %d differs: %v", at, err)
		}
		at++
		return nil
	})
	if err != nil || at != 200 || list.items.onDisk == 0 || len(list.items.tail) == 0 {
		t.Errorf("%d items, of which %d bytes on disk: %v", at, list.items.onDisk, err)
	}
	err = list.Close()
	if left, _ := os.ReadDir(folder); err != nil || len(left) > 0 {
		t.Errorf("the folder holds %v: %v", left, err)
	}
}

func TestAMissingTemporaryFolderIsNamed(t *testing.T) {
	useFolder(t, filepath.Join(t.TempDir(), "missing"))
	var file File
	if _, err := file.Write(make([]byte, headBytes+tailBytes)); !errors.Is(err, ErrDisk) {
		t.Errorf("got %v", err)
	}
}
