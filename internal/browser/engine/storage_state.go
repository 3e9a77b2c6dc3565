package engine

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/mxschmitt/playwright-go"

	"qz/internal/browser/wait"
	"qz/internal/files/atomicfile"
)

// storedOrigin matches an origin in the files of localStorage, and in the list of sites in Preferences.
var storedOrigin = regexp.MustCompile(
	`(?:_|")(https?://(?:[a-z0-9_.-]+|\[[0-9a-f:]+\])(?::\d{1,5})?)(?:\x00|,\*")`)

// withStateFile gives work a path that only this user can reach. Only through a file does the driver's API keep all
// parts of a storage state.
func withStateFile(ctx context.Context, work func(path string) error) error {
	return wait.Do(ctx, func() error {
		folder, err := os.MkdirTemp("", "qz-state")
		if err != nil {
			return err
		}
		defer os.RemoveAll(folder)
		return work(filepath.Join(folder, "state.json"))
	})
}

// SetState gives a context the cookies and storage of a value in Playwright's format. It sends no request.
func (c *Context) SetState(ctx context.Context, state any) error {
	return withStateFile(ctx, func(path string) error {
		if err := atomicfile.WriteJSON(path, state); err != nil {
			return err
		}
		return c.context.SetStorageState(path)
	})
}

// StateOf returns the cookies and storage of a persistent context, in Playwright's format. `folder` is its profile.
func (c *Context) StateOf(ctx context.Context, folder string) ([]byte, error) {
	var state []byte
	err := withStateFile(ctx, func(path string) error {
		if err := c.visitBlank(originsIn(folder)); err != nil {
			return err
		}
		_, err := c.context.StorageState(playwright.BrowserContextStorageStateOptions{Path: &path, IndexedDB: new(true)})
		if err == nil {
			state, err = os.ReadFile(path)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return state, nil
}

// visitBlank shows an empty page at each origin, because the driver saves the storage only of those that it has seen.
func (c *Context) visitBlank(origins []string) error {
	page, err := c.context.NewPage()
	if err != nil {
		return err
	}
	session, err := c.context.NewCDPSession(page)
	if err != nil {
		return err
	}
	// A site's service worker would answer with the site itself, whose scripts may sign out when they find no network.
	_, enableErr := session.Send("Network.enable", Params{})
	_, bypassErr := session.Send("Network.setBypassServiceWorker", Params{"bypass": true})
	err = errors.Join(enableErr, bypassErr, page.Route("**/*", func(route playwright.Route) {
		blank := playwright.RouteFulfillOptions{Body: "<html></html>", ContentType: new("text/html")}
		go func() { _ = route.Fulfill(blank) }()
	}))
	if err != nil {
		return err
	}
	for _, origin := range origins {
		_, _ = page.Goto(origin) // What only looked like an origin has no storage.
	}
	return page.Close()
}

// originsIn lists the origins that may have storage in a profile. The browser has no command for that.
func originsIn(folder string) []string {
	files := []string{filepath.Join(folder, "Default", "Preferences")}
	storage := filepath.Join(folder, "Default", "Local Storage")
	_ = filepath.WalkDir(storage, func(path string, _ fs.DirEntry, _ error) error {
		files = append(files, path)
		return nil
	})
	origins := map[string]bool{}
	for _, file := range files {
		content, _ := os.ReadFile(file)
		for _, match := range storedOrigin.FindAllSubmatch(content, -1) {
			origins[string(match[1])] = true
		}
	}
	return slices.Sorted(maps.Keys(origins))
}
