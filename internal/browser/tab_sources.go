package browser

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"qz/internal/browser/engine"
	"qz/internal/browser/source"
	"qz/internal/browser/wait"
	"qz/internal/fault"
)

const (
	// sourceTimeout is how long it may take to find the source of one frame or stack.
	sourceTimeout = 5 * time.Second
	largestScript = 16 << 20
)

// pageSources finds the source of the code in one of a tab's pages. It does nothing until it is asked.
type pageSources struct {
	*source.Resolver
	tab *Tab

	opening  sync.Once
	opened   chan struct{}
	debugger *engine.Debugger
	openErr  error

	mu      sync.Mutex
	scripts []engine.LoadedScript
	// listed is when allScripts last asked for them.
	listed time.Time
	// fetched holds the scripts of other processes, by URL.
	fetched map[string]source.Script
}

// sources returns the pageSources of the present page.
func (t *Tab) sources() *pageSources {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.pageSources == nil {
		s := &pageSources{tab: t, opened: make(chan struct{}), fetched: map[string]source.Script{}}
		s.Resolver = source.NewResolver(s, t.url)
		t.pageSources = s
	}
	return t.pageSources
}

// dropSources is called when the tab has left its page. The caller holds the tab's lock.
func (t *Tab) dropSources() {
	if t.pageSources != nil {
		go t.pageSources.close()
	}
	t.pageSources = nil
}

// ownPlace returns the source of the first frame that is in the app's own code.
func (t *Tab) ownPlace(ctx context.Context, frames []source.Frame) (source.Place, bool) {
	ctx, cancel := limitWait(ctx, sourceTimeout)
	defer cancel()
	return t.sources().OwnPlace(ctx, frames)
}

// placeInText returns the source of a place in a style sheet or script whose text is known.
func (t *Tab) placeInText(ctx context.Context, text string, frame source.Frame) source.Place {
	ctx, cancel := limitWait(ctx, sourceTimeout)
	defer cancel()
	return t.sources().PlaceInText(ctx, text, frame)
}

// open returns the page's debugger, and opens it the first time.
func (s *pageSources) open(ctx context.Context) (*engine.Debugger, error) {
	s.opening.Do(func() {
		go func() {
			defer close(s.opened)
			s.openErr = wait.Detached(ctx, sourceTimeout, func(ctx context.Context) (err error) {
				s.debugger, err = s.tab.page.OpenDebugger(ctx)
				return err
			})
		}()
	})
	if err := wait.Until(ctx, s.opened); err != nil {
		return nil, err
	}
	return s.debugger, s.openErr
}

func (s *pageSources) close() {
	s.opening.Do(func() {
		s.openErr = engine.ErrGone
		close(s.opened)
	})
	<-s.opened
	if s.openErr == nil {
		_ = wait.Detached(context.Background(), closeTimeout, s.debugger.Close) // The tab may have closed.
	}
}

// forget is for a page whose code has changed.
func (s *pageSources) forget() {
	s.Forget()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.scripts = nil
	clear(s.fetched)
}

// Load implements source.Browser.
func (s *pageSources) Load(ctx context.Context, address string, withCookies bool, limit int) ([]byte, error) {
	if s.tab.hasCredentialsFor(address) {
		return s.tab.loadWithCredentials(ctx, address, limit)
	}
	debugger, err := s.open(ctx)
	if err != nil {
		return nil, errors.New("its page is gone")
	}
	content, err := debugger.Load(ctx, address, withCookies, limit)
	if err != nil && fault.Is(s.tab.profile.proxyFailure(address), fault.Blocked) {
		return nil, errors.New("this session may not go there")
	}
	return content, err
}

// ScriptAt implements source.Browser. It asks for the script that really ran, since the server may have a newer one.
func (s *pageSources) ScriptAt(ctx context.Context, frame source.Frame) (source.Script, error) {
	if script, isKnown := s.knownScript(frame); isKnown {
		return script, nil
	}
	debugger, err := s.open(ctx)
	if err != nil {
		return source.Script{}, err
	}
	scripts, err := debugger.Scripts(ctx)
	if err != nil {
		return source.Script{}, err
	}
	s.mu.Lock()
	s.scripts = scripts
	s.mu.Unlock()
	if script, isKnown := s.knownScript(frame); isKnown {
		return script, nil
	}
	return s.fetchScript(ctx, frame.URL)
}

func (s *pageSources) knownScript(frame source.Frame) (source.Script, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, script := range slices.Backward(s.scripts) {
		if script.URL != frame.URL {
			continue
		}
		if script.HasSourceURL || script.StartLine+script.StartColumn == 0 {
			return source.Script{MapURL: script.SourceMapURL}, true
		}
		if frame.Line > script.StartLine && frame.Line <= script.EndLine+1 {
			return source.Script{
				MapURL: script.SourceMapURL, IsInline: true, StartLine: script.StartLine, StartColumn: script.StartColumn,
			}, true
		}
	}
	script, isKnown := s.fetched[frame.URL]
	return script, isKnown
}

// fetchScript is for a script in a worker, or in a frame of another process. It never asks for a page again, since
// that could repeat whatever the page's address does.
func (s *pageSources) fetchScript(ctx context.Context, address string) (source.Script, error) {
	script := source.Script{IsInline: true}
	if s.tab.log.HasScript(address) {
		text, err := s.Load(ctx, address, false, largestScript)
		if err != nil {
			return script, err
		}
		script = source.Script{MapURL: source.MapURLIn(string(text))}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fetched[address] = script
	return script, nil
}
