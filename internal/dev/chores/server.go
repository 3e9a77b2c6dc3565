//go:build linux

package main

import (
	"context"
	"embed"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"qz/internal/words"
)

// The one account of every application. The applications listen only on loopback, and their data is thrown away.
const (
	user     = "robin"
	password = "correct-horse-42"
)

//go:embed seed
var seeds embed.FS

// server is one running application, with its data in a temporary folder. After its first failure it does nothing, so
// the steps that start it need no error checks.
type server struct {
	ctx context.Context
	// programs is the folder that holds conda-forge's programs.
	programs      string
	folder        string
	port          int
	url           string
	variables     []string
	owner         *syscall.Credential
	processes     []*exec.Cmd
	authorization string
	err           error
}

func newServer(ctx context.Context, name, conda string) (*server, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	s := &server{ctx: ctx, programs: filepath.Join(conda, "bin"), port: listener.Addr().(*net.TCPAddr).Port}
	s.url = fmt.Sprint("http://127.0.0.1:", s.port)
	if s.folder, err = os.MkdirTemp("", "qz-chores-"+name); err != nil {
		return nil, err
	}
	s.variables = []string{"HOME=" + s.folder, "LANG=C.UTF-8", "SHELL=/bin/bash"}
	return s, nil
}

func (s *server) address() string { return strings.TrimPrefix(s.url, "http://") }

func (s *server) path(name string) string { return filepath.Join(s.folder, name) }

// useConda puts conda-forge's programs first on the PATH of the commands that follow, and returns the path of one.
func (s *server) useConda(program string) string {
	s.variables = append(s.variables, "PATH="+s.programs+":"+os.Getenv("PATH"))
	return filepath.Join(s.programs, program)
}

// command gives a program none of the caller's variables but PATH, so that it cannot find the caller's own settings.
func (s *server) command(ctx context.Context, line []string) *exec.Cmd {
	command := exec.CommandContext(ctx, line[0], line[1:]...)
	command.Dir = s.folder
	command.Env = slices.Concat([]string{"PATH=" + os.Getenv("PATH")}, s.variables)
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: s.owner}
	return command
}

// run runs a command to its end and returns what it printed.
func (s *server) run(line ...string) string {
	if s.err != nil {
		return ""
	}
	command := s.command(s.ctx, line)
	var complaints strings.Builder
	command.Stderr = &complaints
	printed, err := command.Output()
	if err != nil {
		s.err = fmt.Errorf("%s: %w: %s", line[0], err, words.Line(complaints.String()+string(printed), 600))
	}
	return strings.TrimSpace(string(printed))
}

// start starts a program that runs until stop.
func (s *server) start(line ...string) {
	if s.err != nil {
		return
	}
	var log *os.File
	if log, s.err = os.OpenFile(s.path("log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600); s.err != nil {
		return
	}
	defer log.Close()
	command := s.command(context.WithoutCancel(s.ctx), line)
	command.Stdout, command.Stderr = log, log
	if s.err = command.Start(); s.err == nil {
		s.processes = append(s.processes, command)
	}
}

// stop ends the process groups that start made, and removes the application's data.
func (s *server) stop() {
	for _, command := range slices.Backward(s.processes) {
		group := -command.Process.Pid
		_ = syscall.Kill(group, syscall.SIGTERM)
		force := time.AfterFunc(15*time.Second, func() { _ = syscall.Kill(group, syscall.SIGKILL) })
		_ = command.Wait()
		force.Stop()
	}
	os.RemoveAll(s.folder)
}

// await waits until the application has started, which ready reports.
func (s *server) await(ready func() bool) {
	if s.err == nil && !eventually(s.ctx, 3*time.Minute, ready) {
		log, _ := os.ReadFile(s.path("log"))
		s.err = fmt.Errorf("it did not start. The end of its log:\n%s", log[max(0, len(log)-2000):])
	}
}

func (s *server) awaitPage(path string) {
	s.await(func() bool {
		status, _, _ := s.request(http.MethodGet, path, "")
		return status == http.StatusOK
	})
}

func (s *server) request(method, path, body string) (status int, answer string, err error) {
	ctx, cancel := context.WithTimeout(s.ctx, time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, s.url+path, strings.NewReader(body))
	if err != nil {
		return 0, "", err
	}
	request.Header.Set("Content-Type", "application/json")
	if s.authorization != "" {
		request.Header.Set("Authorization", s.authorization)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	return response.StatusCode, string(content), err
}

func (s *server) write(name, content string) {
	if s.err == nil {
		s.err = os.MkdirAll(filepath.Dir(s.path(name)), 0o755)
	}
	if s.err == nil {
		s.err = os.WriteFile(s.path(name), []byte(content), 0o644)
	}
}

// read returns the content of a file, which is empty if there is no such file.
func (s *server) read(name string) string {
	content, _ := os.ReadFile(s.path(name))
	return string(content)
}

// seed returns a file of the seed folder, with this server's values in place of {{url}} and the like.
func (s *server) seed(name string) string {
	content, err := seeds.ReadFile("seed/" + name)
	if s.err == nil {
		s.err = err
	}
	return strings.NewReplacer("{{url}}", s.url, "{{port}}", fmt.Sprint(s.port), "{{folder}}", s.folder,
		"{{user}}", user, "{{password}}", password).Replace(string(content))
}

func eventually(ctx context.Context, limit time.Duration, holds func() bool) bool {
	for deadline := time.Now().Add(limit); !holds(); time.Sleep(300 * time.Millisecond) {
		if ctx.Err() != nil || time.Now().After(deadline) {
			return false
		}
	}
	return true
}
