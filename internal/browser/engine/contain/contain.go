// Package contain runs a browser under bubblewrap, in a network namespace where it can reach only the proxy's socket.
//
// The driver starts qz's own binary in place of the browser. That process replaces itself with bubblewrap, which starts
// qz again inside the sandbox. The inner qz forwards connections from the namespace's loopback address to the proxy's
// socket, and starts the browser.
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
	// selfInside is where qz's binary is mounted inside the sandbox.
	selfInside = "/run/qz"
)

// systemPaths are the parts of the system that the browser can read. They leave out /run and /tmp, which hold sockets.
var systemPaths = strings.Fields(`
	/usr /bin /sbin /lib /lib32 /lib64 /opt /nix/store /sys/devices/system/cpu /var/cache/fontconfig
	/etc/alternatives /etc/ca-certificates /etc/chromium /etc/chromium.d /etc/debian_version /etc/fonts /etc/group
	/etc/ld.so.cache /etc/localtime /etc/opt /etc/os-release /etc/passwd /etc/pki /etc/ssl/certs`)

// Cell describes the sandbox of one contained browser.
type Cell struct {
	Browser string
	// Proxy is the loopback address at which the browser expects its proxy.
	Proxy string
	// Folder holds the proxy's socket and the browser's downloads.
	Folder string
	// Readable is the folder that uploads come from, if there is one. Home is QZ_HOME.
	Readable, Home string
}

// Socket returns the path of the Unix socket on which the proxy must listen.
func (c Cell) Socket() string { return filepath.Join(c.Folder, "proxy") }

// Downloads returns the folder where the browser may write downloads.
func (c Cell) Downloads() string { return filepath.Join(c.Folder, "downloads") }

// Launcher returns the program that the driver must start in place of the browser, and an environment variable to set
// for it.
func (c Cell) Launcher() (program, variable, value string, err error) {
	encoded, err := json.Marshal(c)
	return fmt.Sprintf("/proc/%d/exe", os.Getpid()), outsideVariable, string(encoded), err
}

// Check returns an error that says why a browser cannot be contained on this computer, or nil if it can.
func Check(ctx context.Context) error {
	if runtime.GOOS != "linux" {
		return errors.New("--contain needs Linux")
	}
	if _, err := exec.LookPath("bwrap"); err != nil {
		return errors.New("--contain needs bubblewrap (on Debian: sudo apt-get install bubblewrap)")
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	probe := exec.CommandContext(ctx, "bwrap", append(sandboxArguments(), "--", "/bin/sh", "-c", ":")...)
	if output, err := probe.CombinedOutput(); err != nil {
		return fmt.Errorf("--contain needs user and network namespaces, and bubblewrap could not make them: %s (%w)",
			strings.TrimSpace(string(output)), err)
	}
	return nil
}

// sandboxArguments returns the bubblewrap arguments that every sandbox shares.
func sandboxArguments() []string {
	arguments := strings.Fields(`--unshare-all --cap-drop ALL --die-with-parent --new-session
		--proc /proc --dev /dev --tmpfs /tmp --dir /tmp/home --chdir /`)
	for _, path := range systemPaths {
		arguments = append(arguments, "--ro-bind-try", path, path)
	}
	return arguments
}

// arguments returns bubblewrap's command line, given the arguments that the driver passed for the browser.
func (c Cell) arguments(self string, browserArguments []string) []string {
	arguments := sandboxArguments()
	userHome, _ := os.UserHomeDir()
	if isWithinAny(systemPaths, userHome) {
		arguments = append(arguments, "--tmpfs", userHome)
	}
	program, err := filepath.EvalSymlinks(c.Browser)
	if err == nil && (!isWithinAny(systemPaths, program) || isWithinAny([]string{userHome}, program)) {
		// An unpacked browser needs the files beside it, but mounting them must not expose the person's home folder.
		if folder := filepath.Dir(program); !isWithinAny([]string{folder}, userHome) {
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
	arguments = append(arguments,
		"--ro-bind", c.Socket(), c.Socket(),
		"--bind", c.Downloads(), c.Downloads(),
		"--ro-bind", self, selfInside,
		"--", selfInside,
	)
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
