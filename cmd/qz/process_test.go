package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"qz/internal/dev/rig"
)

type process struct {
	id, parent int
	command    string
}

// listProcesses lists the machine's processes, without zombies.
func listProcesses() ([]process, error) {
	ps := exec.CommandContext(context.Background(), "ps", "-A", "-ww", "-o", "pid=,ppid=,stat=,args=")
	listing, err := ps.Output()
	var processes []process
	for line := range strings.Lines(string(listing)) {
		fields := strings.Fields(line)
		id, _ := strconv.Atoi(fields[0])
		parent, _ := strconv.Atoi(fields[1])
		if fields[2][0] != 'Z' {
			processes = append(processes, process{id, parent, strings.Join(fields[3:], " ")})
		}
	}
	return processes, err
}

func living(t testing.TB) []process {
	processes, err := listProcesses()
	if err != nil {
		t.Fatal(err)
	}
	return processes
}

// awaitProcessesIn waits until no program in a folder is running. A daemon checks for leaks after it has stopped.
func awaitProcessesIn(folder string) error {
	var left []process
	var err error
	if !rig.Eventually(func() bool {
		left, err = listProcesses()
		left = slices.DeleteFunc(left, func(p process) bool { return !strings.HasPrefix(p.command, folder) })
		return len(left) == 0
	}) {
		return fmt.Errorf("these processes are left: %.200v", left)
	}
	return err
}

// family lists the daemon and all of its descendants, parents first.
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
			// The parent is not compared, because it changes when the first parent dies.
			same := func(ours process) bool { return ours.id == p.id && ours.command == p.command }
			return !slices.ContainsFunc(processes, same)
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

func kill(t *testing.T, victim process) {
	found, err := os.FindProcess(victim.id)
	if err == nil {
		err = found.Kill()
	}
	if err != nil {
		t.Fatal(err)
	}
}
