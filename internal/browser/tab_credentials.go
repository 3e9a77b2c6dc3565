package browser

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"qz/internal/browser/source"
)

// hasCredentialsFor reports whether the tab's session sends a password or a header with a request for a URL.
func (t *Tab) hasCredentialsFor(address string) bool {
	return len(t.owner.Access().HeadersFor(address, nil)) > 0
}

// loadWithCredentials fetches a file for qz's own use, such as a source map. What the browser fetches for DevTools is
// not intercepted, so it would go without the session's credentials. This sends no cookies.
func (t *Tab) loadWithCredentials(ctx context.Context, address string, limit int) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.New("its address is not valid")
	}
	response, err := (&http.Client{Transport: credentialTransport{t}}).Do(request)
	if err != nil {
		return nil, errors.New("the request failed")
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, errors.New(strconv.Itoa(response.StatusCode))
	}
	content, err := io.ReadAll(io.LimitReader(response.Body, int64(limit)+1))
	if len(content) > limit {
		return nil, source.ErrTooLarge
	}
	return content, err
}

// credentialTransport judges each request by its own URL, so nothing follows a redirect to another host.
type credentialTransport struct{ tab *Tab }

func (c credentialTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	t, address := c.tab, request.URL.String()
	if _, err := t.owner.Network().CheckURL(request.Context(), address); err != nil {
		return nil, err
	}
	transport := &http.Transport{
		DisableKeepAlives: true,
		TLSClientConfig:   &tls.Config{InsecureSkipVerify: t.trusts(address)},
	}
	if proxy := t.profile.proxy; proxy != nil {
		transport.Proxy = func(*http.Request) (*url.URL, error) { return url.Parse(proxy.URL()) }
	}
	request = request.Clone(request.Context())
	request.Header = t.owner.Access().HeadersFor(address, nil)
	return transport.RoundTrip(request)
}
