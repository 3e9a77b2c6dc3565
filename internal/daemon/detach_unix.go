//go:build unix

package daemon

import "syscall"

// detached keeps the daemon out of its first client's process group, and so out of its Ctrl-C.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
