//go:build unix

package engine

import "syscall"

// apartFromTerminal keeps Ctrl-C from reaching the browser. qz passes it on, and a second signal would end the browser
// before it has saved its cookies.
func apartFromTerminal() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
