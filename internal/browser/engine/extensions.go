package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mxschmitt/playwright-go"

	"qz/internal/browser/wait"
	"qz/internal/fault"
)

// LaunchForExtensions starts a browser of its own on a profile that the driver deletes afterwards. Extensions do not
// run in the contexts of the browser that isolated sessions share.
func (d *Driver) LaunchForExtensions(ctx context.Context, launch Launch, proxyURL string) (*Context, error) {
	options := launch.persistentOptions(proxyURL, "--enable-unsafe-extension-debugging")
	options.IgnoreDefaultArgs = []string{"--disable-extensions"}
	opened, err := wait.For(ctx, func() (playwright.BrowserContext, error) {
		return d.api.Chromium.LaunchPersistentContext("", options)
	})
	if err != nil {
		return nil, launch.explain(err)
	}
	return launch.persistentContext(opened), nil
}

// Extension is one that the browser has loaded.
type Extension struct {
	ID, Name, Version string
	Enabled           bool
}

// LoadExtension loads an unpacked extension, and asks the browser whether it runs. Unlike --load-extension, which
// branded Chrome ignores, this says why an extension was refused.
func (c *Context) LoadExtension(ctx context.Context, folder string) (Extension, error) {
	loaded, err := wait.For(ctx, func() (Extension, error) { return c.loadExtension(folder) })
	switch {
	case err == nil || ctx.Err() != nil:
		return loaded, err
	case strings.Contains(err.Error(), "wasn't found") || strings.Contains(err.Error(), "Method not available"):
		return loaded, fault.New(fault.BrowserUnavailable, "this browser (%s) cannot load an extension for qz.", c.Version()).
			Advise("The person can update it, or choose Chromium with --browser PATH.")
	}
	_, cause, _ := strings.Cut(FirstLine(err), "): ")
	if cause == "" {
		cause = FirstLine(err)
	}
	return loaded, fault.New(fault.BrowserUnavailable, "the browser refused the extension in %s: %s.",
		folder, strings.TrimSuffix(cause, ".")).Advise("Mend it and call again, or start qz without --extension.")
}

func (c *Context) loadExtension(folder string) (Extension, error) {
	session, err := c.context.Browser().NewBrowserCDPSession()
	if err != nil {
		return Extension{}, err
	}
	defer session.Detach() //nolint:errcheck // The extension stays either way.
	var loaded Extension
	reply, err := session.Send("Extensions.loadUnpacked", Params{"path": folder})
	if err == nil {
		err = convert(reply, &loaded)
	}
	if err != nil {
		return loaded, err
	}
	var listed struct{ Extensions []Extension }
	// An older browser has no list, and gives an id only for an extension that it has loaded.
	if reply, err := session.Send("Extensions.getExtensions", Params{}); err != nil || convert(reply, &listed) != nil {
		return loaded, nil
	}
	at := slices.IndexFunc(listed.Extensions, func(each Extension) bool { return each.ID == loaded.ID && each.Enabled })
	if at < 0 {
		return loaded, fmt.Errorf("it is installed as %s, but turned off", loaded.ID)
	}
	return listed.Extensions[at], nil
}
