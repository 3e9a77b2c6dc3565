// Package race brings the data races of child processes back to the tests that started them.
//
// The daemon, a script's process and the launcher of a contained browser are all copies of the test binary, and no
// test reads their stderr. In a binary that imports this package, such a child writes its first race to a file beside
// its program, and exits. ChildReports collects those files.
package race

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// reportPrefix starts the name of a file in which a child process reports a failure. The process's ID follows.
func reportPrefix(program string) string { return program + ".report" }

// Options returns the GORACE variable for a child process that runs the program.
// Without atexit_sleep_ms=0, each process would wait a second before it exits.
func Options(program string) string {
	return fmt.Sprintf(`GORACE=halt_on_error=1 atexit_sleep_ms=0 log_path="%s"`, reportPrefix(program))
}

// ReportFromChild leaves a failure of this process where the tests that started it will find it.
func ReportFromChild(failure error) {
	program, err := os.Executable()
	if err == nil {
		err = os.WriteFile(fmt.Sprint(reportPrefix(program), ".", os.Getpid()), []byte(failure.Error()), 0o600)
	}
	if err != nil {
		panic(errors.Join(failure, err))
	}
}

// ChildReports returns, and removes, the data races and other failures that processes of a program have reported.
func ChildReports(program string) error {
	files, err := filepath.Glob(reportPrefix(program) + ".*")
	for _, file := range files {
		report, readErr := os.ReadFile(file)
		failure := fmt.Errorf("a child process left %s:\n%s", filepath.Base(file), report)
		err = errors.Join(err, failure, readErr, os.Remove(file))
	}
	return err
}
