//go:build unix

package daemon

import "syscall"

// detached starts the daemon outside its first client's process group, so that Ctrl-C there does not stop it.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
