package browser

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/mxschmitt/playwright-go"

	"qz/internal/browser/event"
	"qz/internal/words"
)

// download is a file on its way. In an attached browser it has an id, and the browser keeps it.
type download struct{ id, name string }

func (t *Tab) expectDownload(announced download) {
	t.navigationEnded("")
	if t.profile.attached != nil {
		t.beginDownload(announced)
		return
	}
	t.withWork(func(w *sideWork) {
		if !slices.Contains(w.downloads, download{name: announced.name}) {
			w.downloadExpected = time.Now()
		}
	})
}

func (t *Tab) beginDownload(file download) {
	t.withWork(func(w *sideWork) {
		// A link with target=_blank announces a popup, and then turns out to be a file.
		w.downloadExpected, w.popupExpected = time.Time{}, time.Time{}
		w.downloads = append(w.downloads, file)
	})
}

// endDownload tells of the first download that `is` picks, if there is one.
func (t *Tab) endDownload(is func(download) bool, news func(name string) event.Event) {
	t.withWork(func(w *sideWork) {
		if at := slices.IndexFunc(w.downloads, is); at >= 0 {
			t.log.tell("", news(words.Quote(w.downloads[at].name)))
			w.downloads, w.downloadExpected = slices.Delete(w.downloads, at, at+1), time.Time{}
		}
	})
}

func (t *Tab) downloadProgressed(id, state string) {
	news := map[string]string{"completed": "downloaded: %s, into the browser's own download folder", "canceled": "download failed: %s"}[state]
	if news != "" {
		t.endDownload(func(file download) bool { return file.id == id }, func(name string) event.Event {
			if state == "canceled" {
				return event.Event{Kind: event.DownloadFailed, Text: fmt.Sprintf(news, name)}
			}
			return event.Event{Kind: event.Downloaded, Text: fmt.Sprintf(news, name)}
		})
	}
}

func (t *Tab) downloadBegan(started playwright.Download) {
	if t.profile.attached != nil {
		return
	}
	file := download{name: t.secrets.Mask(started.SuggestedFilename())}
	t.beginDownload(file)
	go func() {
		path, err := t.keepDownload(started)
		t.endDownload(func(other download) bool { return other == file }, func(name string) event.Event {
			if err != nil {
				return event.Event{Kind: event.DownloadFailed, Text: fmt.Sprintf("download failed: %s (%s)", name, firstLine(err))}
			}
			return event.Event{Kind: event.Downloaded, Path: path, Text: "downloaded: " + path}
		})
	}()
}

func (t *Tab) keepDownload(started playwright.Download) (string, error) {
	temporary, err := started.Path()
	if err != nil {
		return "", err
	}
	defer os.Remove(temporary)
	// A contained browser that has been taken over could leave a link in its place.
	content, err := os.OpenInRoot(filepath.Dir(temporary), filepath.Base(temporary))
	if err != nil {
		return "", err
	}
	defer content.Close()
	masked, err := t.maskedFile(content)
	if err != nil {
		return "", err
	}
	return t.owner.Save(t.secrets.Mask(started.SuggestedFilename()), masked)
}

// awaitDownloads waits for a URL that turned out to be a file, until shortly before the deadline.
func (t *Tab) awaitDownloads(ctx context.Context) event.Pending {
	until, begun := limitWithin(ctx, time.Hour), time.Now().Add(requestGrace)
	for {
		pending := t.pendingSideWork()
		if (len(pending) == 0 && (t.log.hasNews() || time.Now().After(begun))) || time.Now().After(until) || sleep(ctx, pollInterval) != nil {
			return pending
		}
	}
}
