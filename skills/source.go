package skills

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"qz/internal/words"
)

const fetchTimeout = 5 * time.Minute

var (
	gitAddress = regexp.MustCompile(`^((https?|ssh|git|file)://|[\w.-]+@[\w.-]+:)`)
	// treeAddress matches the URL of a folder's page on GitHub or GitLab.
	treeAddress = regexp.MustCompile(`^(https://[^/]+/.+?)(?:/-)?/tree/([^/]+)/?(.*)$`)
	refSyntax   = regexp.MustCompile(`^\w[\w./+@-]*$`)
	shortCommit = regexp.MustCompile(`^[0-9a-f]{7,39}$`)
)

// Source is where an installed Skill came from.
type Source struct {
	// Address is a Git URL, or a folder.
	Address string `json:"address"`
	Ref     string `json:"ref,omitempty"`
	// Path is the subfolder.
	Path string `json:"path,omitempty"`
	// Revision is the commit that was installed.
	Revision string `json:"revision,omitempty"`
}

// ParseSource parses a folder, or a Git URL that may end in #REF or #REF:SUBFOLDER. The ref and subfolder arguments, if
// not empty, override those in the URL.
func ParseSource(given, ref, subfolder string) (Source, error) {
	source := Source{Address: given}
	if !source.isGit() {
		if info, err := os.Stat(given); err != nil || !info.IsDir() {
			return source, fmt.Errorf(
				"%s is neither a folder nor a Git URL, such as https://example.com/skills.git#v1:folder",
				words.Quote(given))
		}
		source.Address, _ = filepath.Abs(given)
		if ref != "" {
			source.Address = (&url.URL{Scheme: "file", Path: filepath.ToSlash(source.Address)}).String()
		}
	} else if parts := treeAddress.FindStringSubmatch(given); parts != nil {
		source = Source{Address: parts[1], Ref: parts[2], Path: parts[3]}
	} else if address, fragment, found := strings.Cut(given, "#"); found {
		source.Address = address
		source.Ref, source.Path, _ = strings.Cut(fragment, ":")
	}
	source.Ref = cmp.Or(ref, source.Ref)
	source.Path = path.Clean(strings.Trim(filepath.ToSlash(cmp.Or(subfolder, source.Path)), "/"))
	parsed, err := url.Parse(source.Address)
	if err == nil && parsed.User != nil && strings.HasPrefix(parsed.Scheme, "http") {
		return source, errors.New(
			"the URL has credentials, which would be kept and shown; give them to Git's credential helper")
	}
	return source, source.check()
}

func (s Source) check() error {
	if s.Ref != "" && !refSyntax.MatchString(s.Ref) {
		return fmt.Errorf("%s is not a branch, tag or commit", words.Quote(s.Ref))
	} else if !filepath.IsLocal(cmp.Or(s.Path, ".")) {
		return fmt.Errorf("subfolder %s leads out of the source", words.Quote(s.Path))
	}
	return nil
}

func (s Source) isGit() bool { return gitAddress.MatchString(s.Address) }

func (s Source) String() string {
	text := s.Address
	if s.Path != "" && s.Path != "." {
		text += "#" + s.Ref + ":" + s.Path
	} else if s.Ref != "" {
		text += "#" + s.Ref
	}
	if s.Revision != "" {
		text += " at " + s.Revision[:min(len(s.Revision), 12)]
	}
	return sanitize(text)
}

// checkOut fetches one revision into an empty folder. It runs no hook or filter, and fetches no submodule.
func (s *Source) checkOut(ctx context.Context, folder string) error {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	git := func(args ...string) (string, error) {
		settings := []string{"-c", "core.hooksPath=" + os.DevNull, "-c", "core.autocrlf=false"}
		command := exec.CommandContext(ctx, "git", append(settings, args...)...)
		command.Dir, command.WaitDelay = folder, time.Second
		command.Env = append(os.Environ(),
			"GIT_ALLOW_PROTOCOL=https:http:ssh:git:file",
			"GIT_TERMINAL_PROMPT=0",
			"GIT_LFS_SKIP_SMUDGE=1",
			"GIT_DIR="+filepath.Join(folder, ".git"),
			"GIT_WORK_TREE="+folder,
			"GIT_INDEX_FILE="+filepath.Join(folder, ".git", "index"),
		)
		output, err := command.Output()
		if failed, ok := errors.AsType[*exec.ExitError](err); ok && ctx.Err() == nil {
			err = errors.New(sanitize(string(failed.Stderr)))
		}
		return strings.TrimSpace(string(output)), cmp.Or(ctx.Err(), err)
	}
	if _, err := git("init", "--quiet", "--template="); err != nil {
		return fmt.Errorf("installing from a URL needs git: %w", err)
	}
	wanted := "FETCH_HEAD"
	_, err := git("fetch", "--quiet", "--depth=1", "--", s.Address, cmp.Or(s.Ref, "HEAD"))
	// A server can fetch a commit only by its full hash, so a short hash needs the whole history.
	if err != nil && shortCommit.MatchString(s.Ref) {
		wanted = s.Ref
		_, err = git("fetch", "--quiet", "--tags", "--", s.Address, "+refs/heads/*:refs/remotes/source/*")
	}
	if err == nil {
		_, err = git("checkout", "--quiet", "--detach", wanted, "--")
	}
	if err == nil {
		s.Revision, err = git("rev-parse", "HEAD")
	}
	if err != nil {
		return fmt.Errorf("%s could not be fetched: %w", s, err)
	}
	return nil
}
