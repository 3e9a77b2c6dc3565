package browser

import (
	"context"
	"net/url"
	"path"
	"strings"
	"time"

	"qz/internal/browser/engine"
)

// allScripts asks the page again only if it may have loaded more. A page that does not answer has none.
func (s *pageSources) allScripts(ctx context.Context) []engine.LoadedScript {
	s.mu.Lock()
	scripts, listed := s.scripts, s.listed
	s.mu.Unlock()
	if scripts != nil && !s.tab.log.RequestedResource(listed) {
		return scripts
	}
	began := time.Now()
	debugger, err := s.open(ctx)
	if err == nil {
		scripts, err = debugger.Scripts(ctx)
	}
	if err != nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.scripts, s.listed = scripts, began
	return scripts
}

// viteModules lists the addresses of the page's scripts, if they come from a server that makes a module of each file.
func (t *Tab) viteModules(ctx context.Context) (addresses []string) {
	ctx, cancel := limitWait(ctx, sourceTimeout)
	defer cancel()
	isVite := false
	for _, script := range t.sources().allScripts(ctx) {
		addresses = append(addresses, script.URL)
		isVite = isVite || strings.HasSuffix(script.URL, "/@vite/client")
	}
	if !isVite {
		return nil
	}
	return addresses
}

// moduleFor returns the address of the latest module that Vite made of a file, or "".
func (t *Tab) moduleFor(ctx context.Context, file string) (module string) {
	var longest, latest, base string
	modules := t.viteModules(ctx)
	for _, each := range modules {
		if address, err := url.Parse(each); err == nil && strings.HasSuffix(address.Path, "/@vite/client") {
			base = strings.TrimSuffix(address.Path, "/@vite/client")
		}
	}
	for _, each := range modules {
		address, err := url.Parse(each)
		if err != nil || address.Query().Has("vue") || path.Ext(address.Path) == "" {
			continue
		}
		name, updated := strings.TrimPrefix(strings.TrimPrefix(address.Path, base), "/@fs"), address.Query().Get("t")
		isBetter := len(name) > len(longest) || (name == longest && updated > latest)
		if isBetter && (strings.HasSuffix("/"+file, name) || address.Path == file) {
			module, longest, latest = each, name, updated
		}
	}
	return module
}

func (t *Tab) originalOf(ctx context.Context, module string) string {
	ctx, cancel := limitWait(ctx, sourceTimeout)
	defer cancel()
	text := t.sources().Original(ctx, module)
	return text[:min(len(text), largestWrittenFile)]
}
