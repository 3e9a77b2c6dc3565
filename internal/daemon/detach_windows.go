package daemon

import (
	"syscall"

	"golang.org/x/sys/windows"
)

// detached keeps the daemon out of its first client's console, and so out of its Ctrl-C.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
}
