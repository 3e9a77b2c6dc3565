// Package daemon holds the daemon and its client. There is one daemon for each QZ_HOME, and it owns the browsers, the
// store and the sessions. Every command reaches it through the client.
package daemon

import (
	"context"
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"qz/catalog"
	"qz/internal/session"
	"qz/internal/store"
	"qz/policy"
)

// protocol is the version of these messages. Raise it when a client could no longer work with a daemon of another
// build, or could send a restriction that an older daemon would ignore. The status and stop commands must work across
// all versions.
const protocol = 2

const (
	maxSocketPath = 100
	writeTimeout  = 30 * time.Second
)

// message is one JSON line, in either direction. A reply carries its request's ID.
type message struct {
	ID int `json:"id,omitempty"`

	Hello  *hello           `json:"hello,omitempty"`
	Call   *catalog.Request `json:"call,omitempty"`
	Cancel bool             `json:"cancel,omitempty"`
	// Lease names the file that the client keeps locked while it waits for the Call.
	Lease string `json:"lease,omitempty"`
	// CanAsk is set on a call whose client can put questions to the person.
	CanAsk bool `json:"canAsk,omitempty"`
	// Command is "status", "stop", "release", "panel" with its Opener, or "answer" with a Held action's id and verdict.
	Command string           `json:"command,omitempty"`
	Held    *policy.Approval `json:"held,omitempty"`
	Opener  *session.Client  `json:"opener,omitempty"`

	// Asked is the number of a Question and of its Answer. In a message with neither, it withdraws that question.
	Asked    int               `json:"asked,omitempty"`
	Question *catalog.Question `json:"question,omitempty"`
	Answer   *catalog.Answer   `json:"answer,omitempty"`

	Result *catalog.Result `json:"result,omitempty"`
	// Tabs are the client's open tabs, which it remembers in case the daemon dies.
	Tabs   []string `json:"tabs,omitempty"`
	Status *Status  `json:"status,omitempty"`
	Panel  string   `json:"panel,omitempty"`
	// Retiring tells a client that this daemon is shutting down, for example to make way for the client's build.
	Retiring bool   `json:"retiring,omitempty"`
	Error    string `json:"error,omitempty"`
	Progress string `json:"progress,omitempty"`
	// Update is a call's Progress with its typed fields. A daemon of the first release does not send it.
	Update *catalog.Update `json:"update,omitempty"`
	// Checked answers the command "check".
	Checked *store.Checked `json:"checked,omitempty"`
}

type hello struct {
	Protocol int    `json:"protocol"`
	Build    string `json:"build"`
	// Port is where the client serves HTTP, which no browser may then open.
	Port   uint16         `json:"port,omitempty"`
	Client session.Client `json:"client"`
}

// Status describes a daemon.
type Status struct {
	Running    bool              `json:"running"`
	Home       string            `json:"home"`
	PID        int               `json:"pid,omitempty"`
	Build      string            `json:"build,omitempty"`
	Clients    int               `json:"clients"`
	Goroutines int               `json:"goroutines,omitempty"`
	Sessions   []session.Summary `json:"sessions"`
	Held       []policy.Approval `json:"held,omitempty"`
	// Damage is set for a damaged store, and JournalFailure while the journal cannot be written.
	Damage         *store.Damage `json:"damage,omitempty"`
	JournalFailure string        `json:"journalFailure,omitempty"`
}

// wire is a connection on which many goroutines may write, and one reads.
type wire struct {
	conn    net.Conn
	decoder *json.Decoder
	writing sync.Mutex
}

func newWire(conn net.Conn) *wire { return &wire{conn: conn, decoder: json.NewDecoder(conn)} }

func (w *wire) write(m message) error {
	w.writing.Lock()
	defer w.writing.Unlock()
	err := w.conn.SetWriteDeadline(time.Now().Add(writeTimeout))
	if err == nil {
		encoder := json.NewEncoder(w.conn)
		encoder.SetEscapeHTML(false)
		err = encoder.Encode(m)
	}
	if err != nil {
		w.conn.Close()
	}
	return err
}

func (w *wire) read() (message, error) {
	var m message
	err := w.decoder.Decode(&m)
	return m, err
}

// runFile returns the path of a file in QZ_HOME/run, a folder that only its owner can enter.
func runFile(home, name string) string { return filepath.Join(home, "run", name) }

func makeRunFolder(home string) error {
	if err := os.MkdirAll(runFile(home, ""), 0o700); err != nil {
		return err
	}
	return os.Chmod(runFile(home, ""), 0o700)
}

// listen opens the socket and writes its path to the address file. A socket's path is limited in length, so with a long
// QZ_HOME the socket goes into a temporary folder.
func listen(ctx context.Context, home string) (listener net.Listener, cleanUp func(), err error) {
	path, temporary := runFile(home, "socket"), ""
	if len(path) > maxSocketPath {
		base := os.TempDir()
		if len(base) > maxSocketPath/2 {
			base = "/tmp"
		}
		if temporary, err = os.MkdirTemp(base, "qz"); err != nil {
			return nil, nil, err
		}
		path = filepath.Join(temporary, "socket")
	}
	resetLeases(home)
	os.Remove(path)
	if listener, err = new(net.ListenConfig).Listen(ctx, "unix", path); err != nil {
		return nil, nil, err
	}
	cleanUp = func() {
		os.Remove(runFile(home, "address"))
		listener.Close()
		if temporary != "" {
			os.Remove(temporary)
		}
	}
	if err := os.WriteFile(runFile(home, "address"), []byte(path), 0o600); err != nil {
		cleanUp()
		return nil, nil, err
	}
	return listener, cleanUp, nil
}

func dial(ctx context.Context, home string) (*wire, error) {
	path, err := os.ReadFile(runFile(home, "address"))
	if err != nil {
		return nil, err
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", string(path))
	if err != nil {
		return nil, err
	}
	return newWire(conn), nil
}
