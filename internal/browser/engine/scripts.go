package engine

import (
	"context"
	"sync"
	"time"

	"qz/internal/browser/wait"
)

// LoadedScript is a script of a session's process. Lines and columns count from 0.
type LoadedScript struct {
	ScriptID, URL, SourceMapURL             string
	StartLine, StartColumn, EndLine, Length int
	// HasSourceURL is true if the script gave itself its URL, as code from eval does.
	HasSourceURL bool
}

// scriptList collects the scripts that the browser lists when the debugger is turned on.
type scriptList struct {
	listening sync.Once
	mu        sync.Mutex
	scripts   []LoadedScript
}

func (l *scriptList) add(params map[string]any) {
	var script LoadedScript
	if params["url"] != "" && convert(params, &script) == nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.scripts = append(l.scripts, script)
	}
}

func (l *scriptList) take() []LoadedScript {
	l.mu.Lock()
	defer l.mu.Unlock()
	scripts := l.scripts
	l.scripts = nil
	return scripts
}

// WithScripts calls `use` with the scripts that have a URL. The debugger is on only meanwhile, since it slows the page.
func (s *Session) WithScripts(ctx context.Context, use func([]LoadedScript)) error {
	s.scripts.listening.Do(func() { s.cdp.On("Debugger.scriptParsed", s.scripts.add) })
	defer func() {
		// This also resumes a page that has just stopped at a `debugger` statement.
		_ = wait.Detached(ctx, time.Second, func(ctx context.Context) error {
			return s.Send(ctx, "Debugger.disable", nil, nil)
		})
		s.scripts.take()
	}()
	err := s.Send(ctx, "Debugger.enable", nil, nil)
	if err == nil {
		use(s.scripts.take())
	}
	return err
}

// ScriptText returns a script's text. It works only during WithScripts.
func (s *Session) ScriptText(ctx context.Context, id string) (string, error) {
	var reply struct{ ScriptSource string }
	err := s.Send(ctx, "Debugger.getScriptSource", Params{"scriptId": id}, &reply)
	return reply.ScriptSource, err
}
