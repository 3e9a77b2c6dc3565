package engine

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"qz/internal/browser/wait"
	"qz/internal/files/atomicfile"
)

// Chromium deletes the cookies that have no expiry when its last window closes, and again when it starts. It does
// neither if its start-up setting is "Continue where you left off".
const (
	// continueSetting is that value of session.restore_on_startup.
	continueSetting = 1
	// continueSwitch stands in for the setting until that is made, but only at the start, not for the last window.
	continueSwitch = "--restore-last-session"
)

// prepareFolder makes a profile continue with its cookies, and without its tabs. No browser may have the folder open.
func prepareFolder(folder string) error {
	if err := os.MkdirAll(filepath.Join(folder, "Default"), 0o700); err != nil {
		return Unwritable(folder, err)
	}
	// On macOS and Windows the browser signs this setting, and resets it if anything else has changed it.
	if runtime.GOOS == "linux" && !keepsCookies(folder) {
		if err := writeContinueSetting(filepath.Join(folder, "Default", "Preferences")); err != nil {
			return Unwritable(folder, err)
		}
	}
	// These list the tabs of the last run, which would load again and belong to no session.
	lists, _ := fs.Glob(os.DirFS(folder), "*/Sessions*")
	for _, list := range lists {
		if err := os.RemoveAll(filepath.Join(folder, list)); err != nil {
			return Unwritable(folder, err)
		}
	}
	return nil
}

// writeContinueSetting keeps the file's other settings. It leaves a damaged file to the browser, which sets it aside.
func writeContinueSetting(path string) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		data = []byte("{}")
	} else if err != nil {
		return err
	}
	var preferences map[string]json.RawMessage
	if _ = json.Unmarshal(data, &preferences); preferences == nil {
		return nil
	}
	var session map[string]any
	if _ = json.Unmarshal(preferences["session"], &session); session == nil {
		session = map[string]any{}
	}
	session["restore_on_startup"] = continueSetting
	if preferences["session"], err = json.Marshal(session); err != nil {
		return err
	}
	return atomicfile.WriteJSON(path, preferences)
}

// keepsCookies reports whether the profile in a folder has the setting that keeps the cookies with no expiry.
func keepsCookies(folder string) bool {
	for _, name := range []string{"Secure Preferences", "Preferences"} {
		var preferences struct {
			Session struct {
				Startup *int `json:"restore_on_startup"`
			}
		}
		data, _ := os.ReadFile(filepath.Join(folder, "Default", name))
		if json.Unmarshal(data, &preferences) == nil && preferences.Session.Startup != nil {
			return *preferences.Session.Startup == continueSetting
		}
	}
	return false
}

// chooseContinueSetting makes the setting on the browser's own settings page, where prepareFolder could not.
func (c *Context) chooseContinueSetting(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	err := wait.Do(ctx, func() error {
		page, err := c.context.NewPage()
		if err != nil {
			return err
		}
		defer page.Close()
		if _, err := page.Goto("chrome://settings/onStartup"); err != nil {
			return err
		}
		const set = `value => chrome.settingsPrivate.setPref("session.restore_on_startup", value)`
		isSet, err := page.Evaluate(set, continueSetting)
		if err == nil && isSet != true {
			return errors.New("the browser refused the setting")
		}
		return err
	})
	if err != nil {
		slog.Warn("the profile will not keep the cookies that have no expiry", "cause", err)
	}
}
