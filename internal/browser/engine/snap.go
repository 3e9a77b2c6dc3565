package engine

import (
	"bytes"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"qz/internal/fault"
)

// checkSnap returns an error if the program is a snap and the folder is under a dot folder of the user's home. qz can
// write there, but a snap cannot.
func checkSnap(ctx context.Context, program, folder string) error {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil //nolint:nilerr // Without a home there is no such folder.
	}
	within, isInHome := strings.CutPrefix(followLinks(folder), followLinks(home)+"/")
	if !isInHome || !strings.HasPrefix(within, ".") || !isSnap(program) || !snapsAreConfined(ctx) {
		return nil
	}
	return fault.New(fault.BrowserUnavailable,
		"%s is a snap, which cannot write qz's profile %s: that is under a dot folder of your home.", program, folder).
		Advise("Set QZ_HOME to a folder such as %s, or name a browser that is not a snap with --browser PATH. "+
			"--isolated works meanwhile.", filepath.Join(home, "qz"))
}

// followLinks resolves the links in as much of a path as exists.
func followLinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(followLinks(parent), filepath.Base(path))
	}
	return path
}

// isSnap knows a snap's own command, a link to one, and a script that runs one, such as Ubuntu's chromium-browser.
func isSnap(program string) bool {
	const commands = "/snap/bin/"
	if strings.Contains(program, commands) || filepath.Base(followLinks(program)) == "snap" {
		return true
	}
	file, err := os.Open(program)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 16<<10))
	return bytes.HasPrefix(head, []byte("#!")) && bytes.Contains(head, []byte(commands))
}

// snapsAreConfined is false on a system that says that it cannot confine them fully, as one without AppArmor does.
func snapsAreConfined(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	answer, _ := exec.CommandContext(ctx, "snap", "debug", "confinement").Output()
	return strings.TrimSpace(string(answer)) != "partial"
}
