package contain

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// ServeIfLauncher does not return in a process that was started in place of a browser. Call it first in main.
func ServeIfLauncher() {
	for variable, serve := range map[string]func(Cell) error{outsideVariable: enter, insideVariable: runInside} {
		given := os.Getenv(variable)
		if given == "" {
			continue
		}
		var cell Cell
		err := json.Unmarshal([]byte(given), &cell)
		if err == nil {
			err = serve(cell)
		}
		if err != nil {
			fmt.Fprintln(os.Stderr, "the contained browser:", err)
			os.Exit(1)
		}
		os.Exit(0)
	}
}

// enter becomes bubblewrap, which so inherits the driver's pipes.
func enter(cell Cell) error {
	bubblewrap, err := exec.LookPath("bwrap")
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if cell.Browser, err = filepath.EvalSymlinks(cell.Browser); err != nil {
		return err
	}
	encoded, err := json.Marshal(cell)
	if err != nil {
		return err
	}
	variables := []string{insideVariable + "=" + string(encoded), "HOME=/tmp/home", "PATH=/usr/local/bin:/usr/bin:/bin"}
	for _, name := range []string{"LANG", "LANGUAGE", "TZ"} {
		if value, ok := os.LookupEnv(name); ok {
			variables = append(variables, name+"="+value)
		}
	}
	return syscall.Exec(bubblewrap, append([]string{bubblewrap}, cell.arguments(self, os.Args[1:])...), variables)
}

func runInside(cell Cell) error {
	ctx := context.Background()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", cell.Proxy)
	if err != nil {
		return err
	}
	go func() {
		for {
			if near, err := listener.Accept(); err == nil {
				go carry(ctx, near, cell.Socket())
			}
		}
	}()
	browser := exec.CommandContext(ctx, cell.Browser, os.Args[1:]...)
	browser.Stdout, browser.Stderr = os.Stdout, os.Stderr
	browser.ExtraFiles = []*os.File{os.NewFile(3, "commands"), os.NewFile(4, "replies")}
	return browser.Run()
}

func carry(ctx context.Context, near net.Conn, socket string) {
	defer near.Close()
	far, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(far, near)
		far.Close()
	}()
	_, _ = io.Copy(near, far)
}
