package engine

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"

	"qz/internal/browser/source"
	"qz/internal/browser/wait"
)

// Debugger is a DevTools session for finding the source of a page's errors. It is apart from the page's own session,
// so that a page with no error pays nothing for it, and so that closing it ends all that it turned on.
type Debugger struct {
	session *Session
	// listing is held while the scripts are being listed.
	listing chan struct{}

	mu      sync.Mutex
	scripts []ParsedScript
	calls   []*ConsoleCall
}

// ParsedScript is a script that the page's process holds. Lines and columns count from 0.
type ParsedScript struct {
	URL, SourceMapURL               string
	StartLine, StartColumn, EndLine int
	// HasSourceURL is true if the script gave itself its URL, as code from eval does.
	HasSourceURL bool
}

// OpenDebugger opens a Debugger, which the caller must close.
func (p *Page) OpenDebugger(ctx context.Context) (*Debugger, error) {
	session, err := p.openSession(ctx, p.page)
	if err != nil {
		return nil, err
	}
	d := &Debugger{session: session, listing: make(chan struct{}, 1)}
	session.cdp.On("Debugger.scriptParsed", func(params map[string]any) {
		var script ParsedScript
		if params["url"] != "" && convert(params, &script) == nil {
			d.mu.Lock()
			defer d.mu.Unlock()
			d.scripts = append(d.scripts, script)
		}
	})
	session.cdp.On("Runtime.consoleAPICalled", d.keepCall)
	session.cdp.On("Runtime.exceptionThrown", d.keepCall)
	return d, nil
}

// Close ends the session.
func (d *Debugger) Close(ctx context.Context) error { return d.session.Detach(ctx) }

// Scripts lists the scripts that have a URL. The debugger is on only meanwhile, since it slows the page.
func (d *Debugger) Scripts(ctx context.Context) ([]ParsedScript, error) {
	select {
	case d.listing <- struct{}{}:
		defer func() { <-d.listing }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	d.mu.Lock()
	d.scripts = nil
	d.mu.Unlock()
	err := d.session.Send(ctx, "Debugger.enable", nil, nil)
	// This also resumes a page that has just stopped at a `debugger` statement.
	_ = wait.Detached(context.Background(), time.Second, func(ctx context.Context) error {
		return d.session.Send(ctx, "Debugger.disable", nil, nil)
	})
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.scripts, err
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
