// Package atomicfile replaces a file so that a crash leaves either the old one or the new.
package atomicfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// WriteJSON is Write for a value, indented.
func WriteJSON(path string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return Write(path, append(data, '\n'))
}

// Write makes a file for its user alone to read.
func Write(path string, data []byte) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".writing-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(data)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// ReadJSON refuses a file whose version is above `format`. A missing one leaves the value as it is.
func ReadJSON(path string, format int, value any) (found bool, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	var head struct{ Version int }
	if err == nil && json.Unmarshal(data, &head) == nil && head.Version > format {
		return true, fmt.Errorf("%s has format %d and this qz reads up to %d; upgrade qz", path, head.Version, format)
	} else if err == nil {
		err = json.Unmarshal(data, value)
	}
	if err != nil {
		return true, fmt.Errorf("%s: %w", path, err)
	}
	return true, nil
}
