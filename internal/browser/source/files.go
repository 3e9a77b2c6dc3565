package source

import (
	"net/url"
	"path"
	"regexp"
	"strings"

	"qz/internal/words"
)

const fileChars = 160

// libraryPath matches the folders of packages, and the code that bundlers and their dev servers add.
var libraryPath = regexp.MustCompile(`(^|/)(node_modules|bower_components|\.yarn|@vite|@id)/|(^|/)@react-refresh$|` +
	`/node_modules_|(^|/)webpack/(runtime|bootstrap)|^[a-z]+-extension://`)

// fileName writes an address as a developer would: a path from the project's root, where the address tells it.
func fileName(address, pageURL string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Opaque != "" {
		return words.Line(address, fileChars)
	}
	name := parsed.Path
	switch {
	case parsed.Scheme == "file" || parsed.Scheme == "":
	case strings.HasPrefix(name, "/@fs/"):
		name = strings.TrimPrefix(name, "/@fs")
	case isSameOrigin(address, pageURL):
		// A page's path keeps its slash, so that it does not read as a file.
		if path.Ext(name) != "" {
			name = strings.TrimPrefix(name, "/")
		} else if name == "/" {
			name = "(page)"
		}
	case parsed.Scheme == "http" || parsed.Scheme == "https" || strings.HasSuffix(parsed.Scheme, "-extension"):
		name = parsed.Scheme + "://" + parsed.Host + name
	default:
		// A bundler's own scheme, such as webpack://app/./src/cart.js.
		if _, fromRoot, found := strings.Cut(name, "/./"); found {
			name = fromRoot
		}
		name = strings.TrimPrefix(name, "/")
	}
	if at := strings.LastIndex(name, "/node_modules/"); at >= 0 {
		name = name[at+1:]
	}
	return words.Line(name, fileChars)
}

func isSameOrigin(address, other string) bool {
	first, err := url.Parse(address)
	second, otherErr := url.Parse(other)
	return err == nil && otherErr == nil && first.Host != "" && first.Scheme == second.Scheme && first.Host == second.Host
}

// Served returns a frame's place with no source map applied.
func Served(frame Frame, pageURL string) Place {
	file := fileName(frame.URL, pageURL)
	return Place{
		Function:  frame.Function,
		File:      file,
		Line:      frame.Line,
		Column:    frame.Column,
		IsLibrary: libraryPath.MatchString(file),
	}
}

var (
	styleSheetPath = regexp.MustCompile(`\.(css|scss|sass|less|styl|pcss)$`)
	devServerPath  = regexp.MustCompile(`/@vite/client$|node_modules[/_](webpack-dev-server|next)[/_]`)
)

// IsStyleSheet reports whether a file's name is that of a style sheet.
func IsStyleSheet(file string) bool { return styleSheetPath.MatchString(file) }

// FileAt returns the name of the file at an address, which may be relative to the page.
func FileAt(address, pageURL string) string {
	if page, err := url.Parse(pageURL); err == nil {
		if whole, err := page.Parse(address); err == nil {
			address = whole.String()
		}
	}
	return fileName(address, pageURL)
}

// IsDevServer reports whether a file is the code with which a dev server updates a page.
func IsDevServer(file string) bool { return devServerPath.MatchString(file) }
