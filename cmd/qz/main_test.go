package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"qz/catalog"
	"qz/internal/browser"
	"qz/internal/daemon"
	"qz/internal/dev/rig"
)

// program is a qz built for these tests, which use it from outside as people and clients do.
var program string

// exitInterrupted is the exit code after Ctrl-C.
const exitInterrupted = 130

const pressPage = `<title>Press</title><button onclick="hit('pressed'); this.textContent = 'Done'">Press</button>`

func TestMain(m *testing.M) {
	folder, err := os.MkdirTemp("", "qz-build")
	if err == nil {
		_, err = browser.FindInstalled(os.Getenv("QZ_BROWSER"))
	}
	if err == nil {
		program = filepath.Join(folder, "qz")
		build := exec.CommandContext(context.Background(), "go", "build", "-o", program, ".")
		build.Stderr = os.Stderr
		err = build.Run()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := m.Run()
	os.RemoveAll(folder)
	os.Exit(code)
}

// computer is a QZ_HOME, a working directory and a site.
type computer struct {
	t                   testing.TB
	program, home, work string
	env                 []string
	site                *rig.Site
}

func newComputer(t testing.TB, variables ...string) *computer {
	work, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	c := &computer{t: t, program: program, home: t.TempDir(), work: work, site: rig.NewSite(t, map[string]string{"index.html": pressPage})}
	c.env = append([]string{"QZ_HEADLESS=true", "QZ_TOKEN=test-token"}, variables...)
	t.Cleanup(func() { c.run("stop") })
	return c
}

func (c *computer) environment() []string {
	return slices.Concat(os.Environ(), c.env, []string{"QZ_HOME=" + c.home})
}

func (c *computer) command(words ...string) *exec.Cmd {
	command := exec.CommandContext(context.Background(), c.program, words...)
	command.Dir, command.Env = c.work, c.environment()
	return command
}

type ending struct {
	stdout, stderr string
	code           int
}

func (c *computer) run(words ...string) ending {
	c.t.Helper()
	var stdout, stderr bytes.Buffer
	command := c.command(words...)
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); command.ProcessState == nil {
		c.t.Fatal(err)
	}
	return ending{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

// want fails the test unless the command exits with the code and prints each part, on either stream.
func (c *computer) want(code int, words []string, parts ...string) ending {
	c.t.Helper()
	got := c.run(words...)
	if got.code != code || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(got.stdout+got.stderr, part) }) {
		c.t.Fatalf("qz %q gave %+v, want exit %d and %q", words, got, code, parts)
	}
	return got
}

func (c *computer) status() daemon.Status {
	c.t.Helper()
	var printed struct{ Result daemon.Status }
	if err := json.Unmarshal([]byte(c.want(0, []string{"status", "--json"}).stdout), &printed); err != nil {
		c.t.Fatal(err)
	}
	return printed.Result
}

// client is an MCP client from the Go SDK.
type client struct {
	*sdk.ClientSession
	t testing.TB
}

func connect(t testing.TB, transport sdk.Transport, protocol string, roots ...*sdk.Root) client {
	t.Helper()
	maker := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil)
	maker.AddRoots(roots...)
	session, err := maker.Connect(t.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: protocol})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { session.Close() })
	return client{session, t}
}

func (c *computer) stdio(flags ...string) sdk.Transport {
	return &sdk.CommandTransport{Command: c.command(append([]string{"mcp"}, flags...)...)}
}

func (c *computer) connect(flags ...string) client { return connect(c.t, c.stdio(flags...), "") }

// call may be used from any goroutine.
func (c client) call(tool, args string, values ...any) rig.Reply {
	result, err := c.CallTool(c.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(fmt.Sprintf(args, values...))})
	if err != nil {
		return rig.Reply{Result: catalog.Failure(err), T: c.t}
	}
	text := result.Content[0].(*sdk.TextContent).Text
	if _, isTest := c.t.(*testing.T); isTest {
		c.t.Logf("> %s %s\n%.600s", tool, args, text)
	}
	return rig.Reply{Result: catalog.Result{Text: text, Failed: result.IsError}, T: c.t}
}

// serveHTTP starts `qz mcp --http` on a free port and returns its endpoint.
func (c *computer) serveHTTP() string {
	c.t.Helper()
	server := c.command("mcp", "--http", "0")
	stderr, err := server.StderrPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		c.t.Fatal(err)
	}
	c.t.Cleanup(func() {
		_ = server.Process.Signal(os.Interrupt)
		_ = server.Wait()
	})
	line, _ := bufio.NewReader(stderr).ReadString('\n')
	endpoint := regexp.MustCompile(`http://127\.0\.0\.1:\d+/mcp`).FindString(line)
	if endpoint == "" {
		c.t.Fatalf("it does not serve on loopback: %s", line)
	}
	return endpoint
}

type withToken struct{}

func (withToken) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer test-token")
	return http.DefaultTransport.RoundTrip(r)
}

func overHTTP(endpoint string) sdk.Transport {
	return &sdk.StreamableClientTransport{Endpoint: endpoint, HTTPClient: &http.Client{Transport: withToken{}}}
}

type process struct {
	id, parent int
	command    string
}

// living lists this computer's processes, without those that have ended and await their parent.
func living(t testing.TB) []process {
	listing, err := exec.CommandContext(t.Context(), "ps", "-A", "-ww", "-o", "pid=,ppid=,stat=,args=").Output()
	if err != nil {
		t.Fatal(err)
	}
	var processes []process
	for line := range strings.Lines(string(listing)) {
		fields := strings.Fields(line)
		id, _ := strconv.Atoi(fields[0])
		parent, _ := strconv.Atoi(fields[1])
		if fields[2][0] != 'Z' {
			processes = append(processes, process{id, parent, strings.Join(fields[3:], " ")})
		}
	}
	return processes
}

// family is the daemon and all that it started, parents first.
func (c *computer) family() []process {
	daemonID := c.status().PID
	all := living(c.t)
	family := slices.DeleteFunc(slices.Clone(all), func(p process) bool { return p.id != daemonID })
	for at := 0; at < len(family); at++ {
		for _, p := range all {
			if p.parent == family[at].id {
				family = append(family, p)
			}
		}
	}
	return family
}

func awaitEnd(t *testing.T, processes []process) {
	t.Helper()
	var left []process
	if !rig.Eventually(func() bool {
		left = slices.DeleteFunc(living(t), func(p process) bool {
			return !slices.ContainsFunc(processes, func(ours process) bool { return ours.id == p.id && ours.command == p.command })
		})
		return len(left) == 0
	}) {
		t.Fatalf("these processes are left: %.200v", left)
	}
}

func environmentOf(t *testing.T, id int) string {
	listing, err := exec.CommandContext(t.Context(), "ps", "eww", "-p", strconv.Itoa(id)).Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(listing)
}
