package mcp

import (
	"context"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// rootsTimeout limits the wait for clients that declare roots and then never list them.
const rootsTimeout = 2 * time.Second

// rootsCache remembers each client's roots, which are its workspace.
type rootsCache struct {
	mu    sync.Mutex
	known map[*sdk.ServerSession][]string
}

// of returns the caller's roots. From protocol 2026-07-28 a server cannot send requests, so this may return a question
// instead, which the client answers by repeating the call.
func (b *rootsCache) of(
	ctx context.Context, request *sdk.CallToolRequest,
) (folders []string, question *sdk.CallToolResult) {
	if abilities := request.ClientCapabilities(); abilities == nil || abilities.RootsV2 == nil {
		return nil, nil
	}
	b.mu.Lock()
	folders, known := b.known[request.Session]
	b.mu.Unlock()
	if known {
		return folders, nil
	}
	var listed *sdk.ListRootsResult
	switch {
	case request.ProtocolVersion() < statelessProtocol:
		ctx, cancel := context.WithTimeout(ctx, rootsTimeout)
		defer cancel()
		listed, _ = request.Session.ListRoots(ctx, nil)
	case request.Params.RequestState == "":
		return nil, &sdk.CallToolResult{
			InputRequests: sdk.InputRequestMap{"roots": &sdk.ListRootsParams{}},
			RequestState:  "roots",
		}
	default:
		listed, _ = request.Params.InputResponses["roots"].(*sdk.ListRootsResult)
	}
	folders = foldersOf(listed)
	b.remember(request.Session, folders)
	return folders, nil
}

func (b *rootsCache) remember(session *sdk.ServerSession, folders []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.known == nil {
		b.known = map[*sdk.ServerSession][]string{}
	}
	b.known[session] = folders
	go func() {
		_ = session.Wait()
		b.forget(session)
	}()
}

func (b *rootsCache) forget(session *sdk.ServerSession) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.known, session)
}

func foldersOf(listed *sdk.ListRootsResult) []string {
	if listed == nil {
		return nil
	}
	var folders []string
	for _, root := range listed.Roots {
		location, err := url.Parse(root.URI)
		if err != nil || location.Scheme != "file" {
			continue
		}
		path := location.Path
		// file:///C:/work has the path /C:/work.
		if bare := strings.TrimPrefix(path, "/"); filepath.VolumeName(bare) != "" {
			path = bare
		}
		folders = append(folders, filepath.FromSlash(path))
	}
	return folders
}
