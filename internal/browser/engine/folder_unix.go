//go:build unix

package engine

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// findHolder returns nil if the folder has no lock, or a stale one that Chromium removes by itself.
func findHolder(ctx context.Context, folder string) *holder {
	// The lock is a link to "HOST-PROCESS".
	lock, _ := os.Readlink(filepath.Join(folder, "SingletonLock"))
	dash := strings.LastIndex(lock, "-")
	if dash <= 0 {
		return nil
	}
	process, _ := strconv.Atoi(lock[dash+1:])
	// A process id alone proves nothing: after a crash, another program may have it.
	if isListening(ctx, folder) || runsOn(process, folder) {
		return &holder{process: process}
	}
	// On macOS the host name changes with the network, so Chromium ignores it there.
	if host, err := os.Hostname(); err == nil && host != lock[:dash] && runtime.GOOS != "darwin" {
		return &holder{process: process, otherHost: lock[:dash]}
	}
	return nil
}

// isListening reports whether a browser waits on the socket through which a second launch would hand over its tabs.
func isListening(ctx context.Context, folder string) bool {
	socket, err := os.Readlink(filepath.Join(folder, "SingletonSocket"))
	if err != nil {
		return false
	}
	connection, err := (&net.Dialer{Timeout: time.Second}).DialContext(ctx, "unix", socket)
	if err == nil {
		connection.Close()
	}
	return err == nil
}

// runsOn reports whether a Linux process was started on the folder. It finds a snap, whose socket is out of reach.
func runsOn(process int, folder string) bool {
	command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", process))
	// Chromium rewrites its command line, with spaces between the arguments.
	return strings.Contains(strings.ReplaceAll(string(command), "\x00", " "), "--user-data-dir="+folder+" ")
}
