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

// descendants lists the living processes below this one. It is a subreaper, so daemons that detach stay among them.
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

// megabytes sums the PSS of the descendants whose command has a text.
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

// awaitQuiet lets the last contender's processes end, and returns how many have not.
func awaitQuiet() int {
	for deadline := time.Now().Add(10 * time.Second); len(descendants()) > 0 && time.Now().Before(deadline); {
		time.Sleep(50 * time.Millisecond)
	}
	return len(descendants())
}
