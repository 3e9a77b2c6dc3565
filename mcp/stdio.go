package mcp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const maxMessageBytes = 8 << 20

// ServeStdio serves one client until its input ends.
func (s *Server) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	err := s.sdk.Run(ctx, &lineTransport{
		in:       bufio.NewReader(in),
		out:      out,
		messages: make(chan jsonrpc.Message),
		closed:   make(chan struct{}),
	})
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// lineTransport is the stdio transport. The SDK's own stops the server at the first line that is not a valid message.
type lineTransport struct {
	in       *bufio.Reader
	messages chan jsonrpc.Message
	closed   chan struct{}
	closing  sync.Once

	writing sync.Mutex
	out     io.Writer
}

func (l *lineTransport) Connect(context.Context) (sdk.Connection, error) {
	go l.receive()
	return l, nil
}

func (l *lineTransport) receive() {
	defer close(l.messages)
	for {
		line, tooLong, err := l.readLine()
		if message := l.decode(line, tooLong); message != nil {
			select {
			case l.messages <- message:
			case <-l.closed:
				return
			}
		}
		if err != nil {
			return
		}
	}
}

// readLine reads one line. If the line is too long, it returns only the beginning.
func (l *lineTransport) readLine() (line []byte, tooLong bool, err error) {
	for {
		part, err := l.in.ReadSlice('\n')
		tooLong = tooLong || len(line)+len(part) > maxMessageBytes
		if !tooLong {
			line = append(line, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF"))), tooLong, err
		}
	}
}

// decode parses a line. If the line is not a valid message, it sends an error reply and returns nil.
func (l *lineTransport) decode(line []byte, tooLong bool) jsonrpc.Message {
	switch {
	case len(line) == 0:
	case tooLong:
		l.refuse(line, jsonrpc.CodeInvalidRequest, fmt.Sprintf("the message is over %d MiB", maxMessageBytes>>20))
	case !json.Valid(line):
		l.refuse(nil, jsonrpc.CodeParseError, "the line is not JSON")
	case line[0] != '{':
		l.refuse(nil, jsonrpc.CodeInvalidRequest, "a line holds one JSON-RPC object; batches are not supported")
	default:
		message, err := jsonrpc.DecodeMessage(line)
		if err == nil {
			return message
		}
		l.refuse(line, jsonrpc.CodeInvalidRequest, "not a JSON-RPC 2.0 message: "+err.Error())
	}
	return nil
}

func (l *lineTransport) refuse(line []byte, code int64, reason string) {
	reply, err := json.Marshal(map[string]any{
		"jsonrpc": "2.0",
		"id":      idOf(line),
		"error":   jsonrpc.Error{Code: code, Message: reason},
	})
	if err == nil {
		_ = l.writeLine(reply)
	}
}

// idOf finds the id in a message that may be cut short, so that its sender gets a reply and does not wait forever.
func idOf(line []byte) json.RawMessage {
	decoder := json.NewDecoder(bytes.NewReader(line))
	for _, err := decoder.Token(); err == nil && decoder.More(); {
		var key json.Token
		var value json.RawMessage
		if key, err = decoder.Token(); err == nil {
			err = decoder.Decode(&value)
		}
		if err == nil && key == "id" && (value[0] == '"' || value[0] == '-' || (value[0] >= '0' && value[0] <= '9')) {
			return value
		}
	}
	return json.RawMessage("null")
}

func (l *lineTransport) Read(ctx context.Context) (jsonrpc.Message, error) {
	select {
	case message, open := <-l.messages:
		if open {
			return message, nil
		}
	case <-l.closed:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	return nil, io.EOF
}

func (l *lineTransport) Write(_ context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	return l.writeLine(line)
}

func (l *lineTransport) writeLine(line []byte) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	_, err := l.out.Write(append(line, '\n'))
	return err
}

func (l *lineTransport) Close() error {
	l.closing.Do(func() { close(l.closed) })
	return nil
}

func (l *lineTransport) SessionID() string { return "" }
