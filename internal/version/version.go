// Package version says which build of qz this is.
package version

import (
	"fmt"
	"os"
	"sync"
)

// Release is set by the linker in a release build.
var Release = "dev"

// Build returns a string that identifies this binary. All unreleased builds have the same Release, so for those it adds
// the size and modification time of the file.
var Build = sync.OnceValue(func() string {
	program, err := os.Executable()
	if err != nil || Release != "dev" {
		return Release
	}
	info, err := os.Stat(program)
	if err != nil {
		return Release
	}
	return fmt.Sprintf("%s-%x-%x", Release, info.Size(), info.ModTime().Unix())
})
