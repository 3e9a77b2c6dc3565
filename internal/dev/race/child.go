//go:build race && unix

package race

import (
	"os"
	"strings"
	"syscall"
)

// The race detector reads its options from the environment as a process starts. qz passes few variables to the daemon
// and none to a script's process, so a child starts itself again with the options. This is in init, and not in
// TestMain, so that it happens before the slow initialization of the larger packages.
func init() {
	for _, arg := range os.Args {
		if strings.HasPrefix(arg, "-test.") {
			return
		}
	}
	program, err := os.Executable()
	if err != nil {
		panic(err)
	}
	options := Options(program)
	if "GORACE="+os.Getenv("GORACE") == options {
		return
	}
	os.Unsetenv("GORACE")
	panic(syscall.Exec(program, os.Args, append(os.Environ(), options)))
}
