package engine

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"qz/internal/browser/source"
)

// Debugger is a DevTools session for finding the source of a page's errors. It is apart from the page's own session,
// so that a page with no error pays nothing for it, and so that closing it ends all that it turned on.
type Debugger struct {
	session *Session
	// listing is held while the scripts are being listed.
	listing chan struct{}

	mu    sync.Mutex
	calls []*ConsoleCall
}

// OpenDebugger opens a Debugger, which the caller must close.
func (p *Page) OpenDebugger(ctx context.Context) (*Debugger, error) {
	session, err := p.openSession(ctx, p.page)
	if err != nil {
		return nil, err
	}
	d := &Debugger{session: session, listing: make(chan struct{}, 1)}
	session.cdp.On("Runtime.consoleAPICalled", d.keepCall)
	session.cdp.On("Runtime.exceptionThrown", d.keepCall)
	return d, nil
}

// Close ends the session.
func (d *Debugger) Close(ctx context.Context) error { return d.session.Detach(ctx) }

// Scripts lists the scripts that have a URL.
func (d *Debugger) Scripts(ctx context.Context) (scripts []LoadedScript, err error) {
	select {
	case d.listing <- struct{}{}:
		defer func() { <-d.listing }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	err = d.session.WithScripts(ctx, func(listed []LoadedScript) { scripts = listed })
	return scripts, err
}

// Load fetches a file through the browser, and so through the page's proxy. The page does not see the request.
func (d *Debugger) Load(ctx context.Context, address string, withCookies bool, limit int) ([]byte, error) {
	var reply struct {
		Resource struct {
			Success              bool
			HTTPStatusCode       int
			NetErrorName, Stream string
		}
	}
	err := d.session.Send(ctx, "Network.loadNetworkResource", Params{
		"frameId": d.session.FrameID,
		"url":     address,
		"options": Params{"disableCache": true, "includeCredentials": withCookies},
	}, &reply)
	switch loaded := reply.Resource; {
	case err != nil && strings.Contains(err.Error(), "CSP"):
		return nil, errors.New("the page's Content-Security-Policy forbids it")
	case err != nil:
		return nil, errors.New("the browser could not ask for it")
	case loaded.Success:
		return d.readStream(ctx, loaded.Stream, limit)
	case loaded.HTTPStatusCode > 0:
		return nil, errors.New(strconv.Itoa(loaded.HTTPStatusCode))
	default:
		return nil, errors.New(strings.TrimPrefix(loaded.NetErrorName, "net::"))
	}
}

func (d *Debugger) readStream(ctx context.Context, handle string, limit int) ([]byte, error) {
	defer d.session.Send(ctx, "IO.close", Params{"handle": handle}, nil) //nolint:errcheck // It ends with the session.
	var content []byte
	for len(content) <= limit {
		var chunk struct {
			Data               string
			Base64Encoded, EOF bool
		}
		if err := d.session.Send(ctx, "IO.read", Params{"handle": handle, "size": 1 << 20}, &chunk); err != nil {
			return nil, err
		}
		data := []byte(chunk.Data)
		if chunk.Base64Encoded {
			var err error
			if data, err = base64.StdEncoding.DecodeString(chunk.Data); err != nil {
				return nil, fmt.Errorf("the browser's stream: %w", err)
			}
		}
		if content = append(content, data...); chunk.EOF {
			return content, nil
		}
	}
	return nil, source.ErrTooLarge
}
