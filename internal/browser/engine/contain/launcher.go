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

// ServeIfLauncher does the launcher's work and exits, if this process was started in place of a browser. Otherwise it
// returns at once. Call it first in main.
func ServeIfLauncher() {
	serveIfSet(outsideVariable, enter)
	serveIfSet(insideVariable, runInside)
}

func serveIfSet(variable string, serve func(Cell) error) {
	given := os.Getenv(variable)
	if given == "" {
		return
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

// enter replaces this process with bubblewrap, which thereby inherits the driver's pipes.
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

// runInside runs in the sandbox. It forwards the browser's proxy connections, and runs the browser until it exits.
func runInside(cell Cell) error {
	ctx := context.Background()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", cell.Proxy)
	if err != nil {
		return err
	}
	go func() {
		for {
			if client, err := listener.Accept(); err == nil {
				go forward(ctx, client, cell.Socket())
			}
		}
	}()
	browser := exec.CommandContext(ctx, cell.Browser, os.Args[1:]...)
	browser.Stdout, browser.Stderr = os.Stdout, os.Stderr
	browser.ExtraFiles = []*os.File{os.NewFile(3, "commands"), os.NewFile(4, "replies")}
	return browser.Run()
}

func forward(ctx context.Context, client net.Conn, socket string) {
	defer client.Close()
	proxy, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(proxy, client)
		proxy.Close()
	}()
	_, _ = io.Copy(client, proxy)
}
