package engine

import "syscall"

// apartFromTerminal has nothing to do here: a program with a window gets no Ctrl-C.
func apartFromTerminal() *syscall.SysProcAttr { return nil }
