package engine

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// findHolder returns nil unless a browser has the folder's lock file open. That file goes with its process.
func findHolder(_ context.Context, folder string) *holder {
	file, err := os.OpenFile(filepath.Join(folder, "lockfile"), os.O_WRONLY, 0)
	if err == nil {
		file.Close()
	} else if errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
		return &holder{}
	}
	return nil
}
