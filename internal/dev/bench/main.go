//go:build linux

// Command bench runs qz beside its peers, on the same pages and browser, and prints Markdown. scripts/bench starts it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"qz/internal/browser"
)

// bench is one run. root is the project's folder, and folder the one that contenders work in.
type bench struct {
	root, folder, home, program, browser, url string
	site                                      *site
	rounds, connections                       int
	rows                                      []*row
}

func main() {
	b := &bench{}
	flag.IntVar(&b.rounds, "rounds", 5, "how many turns each contender has")
	only := flag.String("only", "actions,tables,starts,memory,soak", "which parts to run")
	names := flag.String("with", "", "only the contenders whose names start with these, such as qz,agent")
	flag.Parse()
	if err := b.run(context.Background(), strings.Split(*only, ","), strings.Split(*names, ",")); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func (b *bench) run(ctx context.Context, parts, names []string) (err error) {
	if err := b.prepare(); err != nil {
		return err
	}
	defer os.RemoveAll(b.folder)
	server := httptest.NewServer(b.site)
	defer server.Close()
	b.url = server.URL
	all := slices.DeleteFunc(b.contenders(), func(who *contender) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(who.name, name) })
	})
	for at, part := range []func(context.Context, []*contender){b.actions, b.tables, b.starts, b.memory} {
		if slices.Contains(parts, []string{"actions", "tables", "starts", "memory"}[at]) {
			part(ctx, all)
		}
	}
	if !b.print(os.Stdout, all) {
		err = errors.New("qz got some of its work wrong")
	}
	if slices.Contains(parts, "soak") {
		err = errors.Join(err, b.soak(ctx, b.qz(), os.Stdout))
	}
	return err
}

// prepare gives every contender one browser, through a wrapper that keeps it off the network.
func (b *bench) prepare() (err error) {
	found, err := browser.FindInstalled(os.Getenv("QZ_BROWSER"))
	if err == nil {
		b.root, err = os.Getwd()
	}
	if err == nil {
		b.folder, err = os.MkdirTemp("", "qz-bench")
	}
	if err != nil {
		return err
	}
	b.home, b.browser, b.program = filepath.Join(b.folder, "home"), filepath.Join(b.folder, "chromium"), filepath.Join(b.root, "bin", "qz")
	b.site = &site{pages: filepath.Join(b.root, "testdata", "bench")}
	flags := "--disable-background-networking --host-resolver-rules='MAP * ^NOTFOUND, EXCLUDE 127.0.0.1'" + map[bool]string{true: " --no-sandbox"}[os.Geteuid() == 0]
	return errors.Join(
		os.WriteFile(b.browser, fmt.Appendf(nil, "#!/bin/sh\nexec %q %s \"$@\"\n", found, flags), 0o700),
		unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0),
	)
}

func (b *bench) progress(format string, values ...any) {
	fmt.Fprintf(os.Stderr, format+"\n", values...)
}

func (b *bench) command(ctx context.Context, words ...string) []byte {
	command := exec.CommandContext(ctx, b.program, words...)
	command.Env = append(os.Environ(), "QZ_HOME="+b.home)
	printed, _ := command.Output()
	return printed
}

// end leaves nothing running, so that no contender is measured beside another's remains.
func (b *bench) end(ctx context.Context, clients ...*client) {
	for _, c := range clients {
		c.close()
	}
	if b.command(ctx, "stop"); awaitQuiet() > 0 {
		b.progress("these processes are left: %v", descendants())
	}
}
