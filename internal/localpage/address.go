package localpage

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"qz/internal/fault"
	"qz/internal/words"
	"qz/policy"
)

var (
	// plainPath matches the starts that no URL has.
	plainPath = regexp.MustCompile(`^(?i:file:|\.\.?([/\\]|$)|\.\w|~[/\\]|/([^/]|$)|[a-z]:[/\\])`)
	// pageName matches the endings of files that a browser shows, and that are no top-level domain.
	pageName = regexp.MustCompile(`(?i)\.(x?html?|pdf|svg|png|jpe?g|gif|webp|json|txt|xml)$`)
	drive    = regexp.MustCompile(`^/[a-zA-Z]:`)
)

// Page is a file that may be opened.
type Page struct {
	// Path is the file's real path.
	Path string
	// Suffix is the query and the fragment that came after it.
	Suffix string
}

// IsPath reports whether an address means a file. "docs/a.html" could also be on the host "docs", so there isFolder
// decides.
func IsPath(address string, isFolder func(name string) bool) bool {
	path, _ := cutSuffix(address)
	first, _, _ := strings.Cut(filepath.ToSlash(path), "/")
	switch {
	case plainPath.MatchString(address):
		return true
	case first == "" || first == "localhost" || strings.Contains(first, ":"):
		return false
	case strings.Contains(first, "."):
		return first == path && pageName.MatchString(first)
	}
	return isFolder(first)
}

func cutSuffix(address string) (path, suffix string) {
	if at := strings.IndexAny(address, "?#"); at >= 0 {
		return address[:at], address[at:]
	}
	return address, ""
}

// Find returns the page that a path or a file: URL names, if the folders allow it. A folder stands for its index.html.
func Find(address string, folders policy.Folders) (Page, error) {
	path, suffix, err := parse(address)
	if err != nil {
		return Page{}, err
	}
	found, err := folders.Readable(path)
	if fault.Is(err, fault.InvalidArguments) {
		if index, indexErr := folders.Readable(filepath.Join(path, indexFile)); indexErr == nil {
			found, err = index, nil
		} else if literal, literalErr := folders.Readable(path + suffix); literalErr == nil {
			found, suffix, err = literal, "", nil
		}
	}
	if err != nil {
		return Page{}, err
	}
	if hasDotName(filepath.Base(found)) {
		return Page{}, fault.New(fault.Blocked, "%s is a dotfile, and those never open.", words.Quote(path))
	}
	if isHidden(found, folders) {
		return Page{}, fault.New(fault.Blocked, "%s is in a dot folder.", words.Quote(path)).
			Because(fault.NeedsFlag).
			Advise("The person can start qz with --files FOLDER.")
	}
	return Page{Path: found, Suffix: suffix}, nil
}

func parse(address string) (path, suffix string, err error) {
	path, suffix = cutSuffix(address)
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		return filepath.Join(home, path[2:]), suffix, nil
	}
	if !strings.HasPrefix(strings.ToLower(path), "file:") {
		return path, suffix, nil
	}
	path = path[len("file:"):]
	if rest, hasHost := strings.CutPrefix(path, "//"); hasHost {
		path = strings.TrimPrefix(rest, "localhost")
		if !strings.HasPrefix(path, "/") {
			return "", "", fault.New(fault.Blocked, "%s names a file of another computer.", words.Quote(address)).
				Advise("Give a path in the workspace or --files, such as ./dist/index.html.")
		}
	}
	if unescaped, err := url.PathUnescape(path); err == nil {
		path = unescaped
	}
	if filepath.Separator == '\\' && drive.MatchString(path) {
		path = path[1:]
	}
	return filepath.FromSlash(path), suffix, nil
}

// isHidden looks only below the folders that the person chose, and below the output folder, which is usually .qz/out.
func isHidden(path string, folders policy.Folders) bool {
	for _, folder := range append(folders.Workspace(), folders.Files, folders.Output()) {
		resolved, _ := filepath.EvalSymlinks(folder)
		if below, err := filepath.Rel(resolved, path); err == nil && !hasDotName(below) {
			return false
		}
	}
	return true
}

// hasDotName is also true for a path that leads up with "..".
func hasDotName(relative string) bool { return strings.Contains("/"+filepath.ToSlash(relative), "/.") }
