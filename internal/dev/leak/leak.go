// Package leak fails tests that leave goroutines running. It imports nothing of qz, so any package's tests can use it.
package leak

import (
	"fmt"
	"net/http"
	"os"
	"testing"
	"time"

	"go.uber.org/goleak"
)

// grace is how long goroutines may take to end. Some wait for a browser to exit.
const grace = 10 * time.Second

// Main is a TestMain that runs the tests and then checks for leaks.
func Main(m *testing.M) { os.Exit(Check(m.Run())) }

// Check returns the exit code of a test run: code itself, or 1 if the tests passed but left goroutines running.
func Check(code int) int {
	// A test that failed may have stopped before it cleaned up.
	if code != 0 {
		return code
	}
	if err := Find(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

// Find waits for all other goroutines to end. Its error has the stacks of those that do not.
func Find() error {
	http.DefaultClient.CloseIdleConnections()
	deadline := time.Now().Add(grace)
	for {
		// Each call retries for about half a second.
		err := goleak.Find()
		if err == nil || time.Now().After(deadline) {
			return err
		}
	}
}
