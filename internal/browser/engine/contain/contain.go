// Package contain runs a browser under bubblewrap, in a network namespace whose only way out is a proxy's socket.
//
// The driver starts qz's own program in place of the browser. That becomes bubblewrap, which starts qz once more,
// to carry connections from the namespace's loopback to the socket and to start the browser.
package contain

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"
)

const (
	outsideVariable = "QZ_CONTAIN_OUTSIDE"
	insideVariable  = "QZ_CONTAIN_INSIDE"
	// selfInside is where qz's program is mounted.
	selfInside = "/run/qz"
)

// systemPaths are all that the browser sees of the computer. Sockets live in /run and /tmp, which are not among them.
var systemPaths = strings.Fields(`/usr /bin /sbin /lib /lib32 /lib64 /opt /nix/store /sys/devices/system/cpu /var/cache/fontconfig
	/etc/alternatives /etc/ca-certificates /etc/chromium /etc/chromium.d /etc/debian_version /etc/fonts /etc/group /etc/ld.so.cache /etc/localtime
	/etc/opt /etc/os-release /etc/passwd /etc/pki /etc/ssl/certs`)

// Cell is what a contained browser is given.
type Cell struct {
	Browser string
	// Proxy is the loopback address at which the browser expects its proxy.
	Proxy string
	// Folder holds the proxy's socket and the browser's downloads.
	Folder string
	// Readable is the folder that uploads come from, if there is one. Home is QZ_HOME.
	Readable, Home string
}

// Socket is where the proxy must listen.
func (c Cell) Socket() string { return filepath.Join(c.Folder, "proxy") }

// Downloads is where the browser may leave files.
func (c Cell) Downloads() string { return filepath.Join(c.Folder, "downloads") }

// Launcher returns the program and the variable with which the driver starts the browser in the cell.
func (c Cell) Launcher() (program, variable, value string, err error) {
	encoded, err := json.Marshal(c)
	return fmt.Sprintf("/proc/%d/exe", os.Getpid()), outsideVariable, string(encoded), err
}

// Check says why no browser can be contained here, or returns nil.
func Check(ctx context.Context) error {
	if runtime.GOOS != "linux" {
		return errors.New("--contain needs Linux")
	}
	if _, err := exec.LookPath("bwrap"); err != nil {
		return errors.New("--contain needs bubblewrap (on Debian: sudo apt-get install bubblewrap)")
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	if said, err := exec.CommandContext(ctx, "bwrap", append(walls(), "--", "/bin/sh", "-c", ":")...).CombinedOutput(); err != nil {
		return fmt.Errorf("--contain needs user and network namespaces, and bubblewrap could not make them: %s (%w)", strings.TrimSpace(string(said)), err)
	}
	return nil
}

func walls() []string {
	arguments := strings.Fields("--unshare-all --cap-drop ALL --die-with-parent --new-session --proc /proc --dev /dev --tmpfs /tmp --dir /tmp/home --chdir /")
	for _, path := range systemPaths {
		arguments = append(arguments, "--ro-bind-try", path, path)
	}
	return arguments
}

// arguments are bubblewrap's, for a browser that the driver has given these of its own.
func (c Cell) arguments(self string, browserArguments []string) []string {
	arguments := walls()
	person, _ := os.UserHomeDir()
	if isWithinAny(systemPaths, person) {
		arguments = append(arguments, "--tmpfs", person)
	}
	if program, err := filepath.EvalSymlinks(c.Browser); err == nil && (!isWithinAny(systemPaths, program) || isWithinAny([]string{person}, program)) {
		// A browser that was unpacked somewhere needs the files beside it, unless those are the person's own.
		if folder := filepath.Dir(program); !isWithinAny([]string{folder}, person) {
			program = folder
		}
		arguments = append(arguments, "--ro-bind", program, program)
	}
	if c.Readable != "" {
		arguments = append(arguments, "--ro-bind-try", c.Readable, c.Readable)
	}
	if isWithinAny(append([]string{c.Readable}, systemPaths...), c.Home) {
		arguments = append(arguments, "--tmpfs", c.Home)
	}
	for _, argument := range browserArguments {
		if profile, ok := strings.CutPrefix(argument, "--user-data-dir="); ok {
			arguments = append(arguments, "--bind", profile, profile)
		}
	}
	arguments = append(arguments, "--ro-bind", c.Socket(), c.Socket(), "--bind", c.Downloads(), c.Downloads(), "--ro-bind", self, selfInside, "--", selfInside)
	return append(arguments, browserArguments...)
}

func isWithinAny(folders []string, path string) bool {
	for _, folder := range folders {
		if relative, err := filepath.Rel(folder, path); err == nil && filepath.IsLocal(relative) {
			return true
		}
	}
	return false
}
