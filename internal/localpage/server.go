// Package localpage serves the pages of a workspace to one session's browser.
//
// Each folder gets an origin with a random name under localhost. Sessions share the lasting profile, and every program
// on the computer can reach a port, so it is the name that keeps others out.
package localpage

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"log"
	"mime"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"qz/internal/fault"
	"qz/policy"
)

const (
	indexFile    = "index.html"
	mostFolders  = 200
	sniffedBytes = 1 << 20
	// nameLength letters of base32 are 60 bits.
	nameLength = 12
)

var (
	servedURL = regexp.MustCompile(`(?i)^http://(qz-[a-z2-7]{12}\.localhost:\d+)(?:/|$)`)
	// types are those that a browser insists on, and that the system's own table may lack or get wrong.
	types = map[string]string{
		".html": "text/html", ".htm": "text/html", ".css": "text/css", ".js": "text/javascript",
		".mjs": "text/javascript", ".cjs": "text/javascript", ".map": "application/json",
		".md": "text/plain",
	}
)

// Server serves folders until it is closed. The zero value is ready, and listens once it has a page.
type Server struct {
	mu       sync.Mutex
	server   *http.Server
	port     uint16
	release  func()
	isClosed bool
	// folders holds what is served under each host:port. A folder's Files is the folder itself.
	folders map[string]policy.Folders
}

// IsServedURL reports whether an address has the form of a local page's, of any session.
func IsServedURL(address string) bool { return servedURL.MatchString(address) }

// Serve returns the URL of a page, whose folder is then served. Only browsers on `network` may connect.
func (s *Server) Serve(
	ctx context.Context, page Page, folders policy.Folders, network *policy.Network,
) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isClosed {
		return "", fault.New(fault.SessionNotFound, "the session has been closed.")
	}
	if s.server == nil {
		if err := s.listen(ctx, network); err != nil {
			return "", err
		}
	}
	folders.Files = filepath.Dir(page.Path)
	host := s.hostOf(folders.Files)
	if host == "" && len(s.folders) >= mostFolders {
		return "", fault.New(fault.LimitExceeded, "this session has opened pages from %d folders, the most it may.",
			mostFolders)
	} else if host == "" {
		host = "qz-" + strings.ToLower(rand.Text()[:nameLength]) + ".localhost:" + strconv.Itoa(int(s.port))
	}
	s.folders[host] = folders
	// An application's router expects its start page at "/".
	address := url.URL{Scheme: "http", Host: host, Path: "/"}
	if name := filepath.Base(page.Path); name != indexFile {
		address.Path += name
	}
	return address.String() + page.Suffix, nil
}

func (s *Server) hostOf(folder string) string {
	for host, served := range s.folders {
		if served.Files == folder {
			return host
		}
	}
	return ""
}

func (s *Server) listen(ctx context.Context, network *policy.Network) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	s.port = listener.Addr().(*net.TCPAddr).AddrPort().Port()
	s.release, s.folders = network.Keep(s.port), map[string]policy.Folders{}
	s.server = &http.Server{Handler: s, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	go s.server.Serve(listener) //nolint:errcheck // It ends only when the server is closed.
	return nil
}

// PathOf turns one of the server's URLs into the path of its file, with any query and fragment.
func (s *Server) PathOf(address string) (path string, isServed bool) {
	parts := servedURL.FindStringSubmatch(address)
	if parts == nil {
		return "", false
	}
	folders, isServed := s.served(parts[1])
	rest, suffix := cutSuffix(address[len(parts[0]):])
	if unescaped, err := url.PathUnescape(rest); err == nil {
		rest = unescaped
	}
	if rest == "" {
		rest = indexFile
	}
	return filepath.Join(folders.Files, rest) + suffix, isServed
}

func (s *Server) served(host string) (policy.Folders, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	folders, isServed := s.folders[strings.ToLower(host)]
	return folders, isServed
}

// IsInUse reports whether a page has been opened.
func (s *Server) IsInUse() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.server != nil
}

// Close stops the server for good.
func (s *Server) Close() {
	s.mu.Lock()
	server, release := s.server, s.release
	s.isClosed = true
	s.mu.Unlock()
	if server != nil {
		_ = server.Close()
		release()
	}
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Cache-Control", "no-store")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	// Other sites that the page loads from should not learn the origin's name.
	header.Set("Referrer-Policy", "same-origin")
	folders, isServed := s.served(r.Host)
	switch {
	case !isServed || isFromAnotherSite(r):
		http.Error(w, "This local page is not yours to read.", http.StatusForbidden)
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		header.Set("Allow", "GET, HEAD")
		http.Error(w, "A local page is read-only.", http.StatusMethodNotAllowed)
	default:
		serveFile(w, r, folders)
	}
}

// isFromAnotherSite lets a tab come back from another site, as after a sign-in. That site cannot read the page.
func isFromAnotherSite(r *http.Request) bool {
	return strings.HasSuffix(r.Header.Get("Sec-Fetch-Site"), "-site") && r.Header.Get("Sec-Fetch-Dest") != "document"
}

func serveFile(w http.ResponseWriter, r *http.Request, folders policy.Folders) {
	name := strings.TrimLeft(r.URL.Path, "/")
	if name == "" || strings.HasSuffix(name, "/") {
		name += indexFile
	}
	file, err := openIn(folders, name)
	if err == nil {
		defer file.Close()
		if kind := typeOf(name, file); kind != "" {
			w.Header().Set("Content-Type", kind)
		}
		http.ServeContent(w, r, name, time.Time{}, file)
		return
	}
	if index, err := openIn(folders, name+"/"+indexFile); err == nil {
		index.Close()
		folder := url.URL{Path: "/" + name + "/", RawQuery: r.URL.RawQuery}
		http.Redirect(w, r, folder.String(), http.StatusFound)
		return
	}
	http.Error(w, "No such file. A local page gets the files in its own folder and below it, without dotfiles.",
		http.StatusNotFound)
}

// openIn opens a file of the served folder. Neither its name nor the target of a link to it may have a dot name.
func openIn(folders policy.Folders, name string) (*os.File, error) {
	path, err := folders.Readable(filepath.FromSlash(name))
	if err != nil {
		return nil, err
	}
	below, err := filepath.Rel(folders.Files, path)
	if err != nil || hasDotName(name) || hasDotName(below) {
		return nil, os.ErrNotExist
	}
	return os.OpenInRoot(folders.Files, below)
}

// typeOf says that text is UTF-8 only if it is. Otherwise the page's own declaration counts.
func typeOf(name string, file io.ReaderAt) string {
	extension := strings.ToLower(filepath.Ext(name))
	kind, _, _ := strings.Cut(cmp.Or(types[extension], mime.TypeByExtension(extension)), ";")
	if strings.HasPrefix(kind, "text/") {
		start := io.NewSectionReader(file, 0, sniffedBytes)
		_, err := io.Copy(io.Discard, transform.NewReader(start, encoding.UTF8Validator))
		// The sniffed part may end inside a character.
		if read, _ := start.Seek(0, io.SeekCurrent); err == nil || read == sniffedBytes {
			kind += "; charset=utf-8"
		}
	}
	return kind
}
