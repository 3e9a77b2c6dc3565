package daemon

import (
	"syscall"

	"golang.org/x/sys/windows"
)

// detached starts the daemon outside its first client's console, so that Ctrl-C there does not stop it.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
}
