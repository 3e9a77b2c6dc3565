//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	parentAndState = regexp.MustCompile(`\) (\S) (\d+) `)
	proportional   = regexp.MustCompile(`(?m)^Pss:\s*(\d+)`)
)

// descendants lists the running processes below this one. This process is a subreaper, so the list includes daemons
// that have detached.
func descendants() []int {
	children := map[int][]int{}
	paths, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range paths {
		stat, _ := os.ReadFile(path)
		if found := parentAndState.FindSubmatch(stat); found != nil && string(found[1]) != "Z" {
			id, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			parent, _ := strconv.Atoi(string(found[2]))
			children[parent] = append(children[parent], id)
		}
	}
	family := []int{os.Getpid()}
	for at := 0; at < len(family); at++ {
		family = append(family, children[family[at]]...)
	}
	return family[1:]
}

// megabytes sums the PSS of the descendants whose command line contains the given text.
func megabytes(command string) (sum float64) {
	for _, id := range descendants() {
		words, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", id))
		maps, _ := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", id))
		if found := proportional.FindSubmatch(maps); found != nil && strings.Contains(string(words), command) {
			kilobytes, _ := strconv.ParseFloat(string(found[1]), 64)
			sum += kilobytes / 1000
		}
	}
	return sum
}

// awaitQuiet waits up to ten seconds for the descendants to exit, and returns how many are left.
func awaitQuiet() int {
	for deadline := time.Now().Add(10 * time.Second); len(descendants()) > 0 && time.Now().Before(deadline); {
		time.Sleep(50 * time.Millisecond)
	}
	return len(descendants())
}
