// Package scratch holds temporary data that may be too large for memory.
package scratch

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

const (
	headBytes = 4 << 20
	tailBytes = 256 << 10
)

// ErrDisk marks a failure of the temporary folder, so that it is not blamed on the data.
var ErrDisk = errors.New("the temporary folder cannot be used")

// File is data that is written in order and read at any offset. Its first few megabytes stay in memory, so small data
// never reaches the disk. The zero value is empty. It must be closed.
type File struct {
	// The data is head, then the bytes on disk, then tail.
	head, tail []byte
	disk       *os.File
	onDisk     int64
}

// Size returns how many bytes have been written.
func (f *File) Size() int64 { return int64(len(f.head)+len(f.tail)) + f.onDisk }

// Write implements io.Writer.
func (f *File) Write(data []byte) (int, error) {
	fits := min(len(data), headBytes-len(f.head))
	f.head, f.tail = append(f.head, data[:fits]...), append(f.tail, data[fits:]...)
	if len(f.tail) >= tailBytes {
		if err := f.flush(); err != nil {
			return 0, fmt.Errorf("%w: %w", ErrDisk, err)
		}
	}
	return len(data), nil
}

func (f *File) flush() (err error) {
	if f.disk == nil {
		if f.disk, err = os.CreateTemp("", ".qz-"); err != nil {
			return err
		}
		// A file without a name is not left behind by a crash. Windows refuses this; there Close removes it.
		_ = os.Remove(f.disk.Name())
	}
	if _, err := f.disk.WriteAt(f.tail, f.onDisk); err != nil {
		return err
	}
	f.onDisk, f.tail = f.onDisk+int64(len(f.tail)), f.tail[:0]
	return nil
}

// ReadAt implements io.ReaderAt.
func (f *File) ReadAt(into []byte, offset int64) (int, error) {
	done := copy(into, f.head[min(offset, int64(len(f.head))):])
	offset += int64(done - len(f.head))
	if done < len(into) && offset < f.onDisk {
		count := int(min(int64(len(into)-done), f.onDisk-offset))
		if _, err := f.disk.ReadAt(into[done:done+count], offset); err != nil {
			return done, fmt.Errorf("%w: %w", ErrDisk, err)
		}
		done, offset = done+count, offset+int64(count)
	}
	if done < len(into) {
		done += copy(into[done:], f.tail[min(offset-f.onDisk, int64(len(f.tail))):])
	}
	if done < len(into) {
		return done, io.EOF
	}
	return done, nil
}

// Close discards the data, and leaves the File empty.
func (f *File) Close() error {
	disk := f.disk
	*f = File{}
	if disk == nil {
		return nil
	}
	closeErr := disk.Close()
	if err := os.Remove(disk.Name()); !errors.Is(err, fs.ErrNotExist) {
		return errors.Join(closeErr, err)
	}
	return closeErr
}
