package page

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
)

// SceneWorld is the isolated world in which a SceneScript must run.
const SceneWorld = "qz-scene"

var (
	// ReadScene says what the document has of an emulation. Its request is the time zone to compare with.
	ReadScene = command[string, SceneSeen]("readScene")
	// PressClipboardKey gives the focus a chord that copies, cuts or pastes, with the made-up clipboard. It reports
	// false, and sends nothing, if the document has none.
	PressClipboardKey = command[ClipboardKey, bool]("pressClipboardKey")

	sceneSource = sync.OnceValue(func() string { return bundle("emulation.js") })
)

// Scene is what the tracker makes up for a tab's pages. The browser's own permissions are for a whole profile, and
// would open the way to the person's real things, so none of this uses them.
type Scene struct {
	Locale string `json:"locale,omitempty"`
	// ClockOffset is how far the page's clock is ahead of the real one.
	ClockOffset Milliseconds `json:"clockOffset"`
	Position    *Coordinates `json:"position,omitempty"`
	// MadeUp lists what a page gets without a prompt.
	MadeUp    []PromptKind `json:"madeUp,omitempty"`
	Clipboard *Clipboard   `json:"clipboard,omitempty"`
	// Approved lists, by origin, the real things that the person has let a site have.
	Approved map[string][]PromptKind `json:"approved,omitempty"`
}

// Coordinates are a place on earth, in degrees.
type Coordinates struct {
	Latitude  float64 `json:"latitude"`
	Longitude float64 `json:"longitude"`
}

// Clipboard is the content of the made-up clipboard.
type Clipboard struct {
	// Copied is when it was written. Of two contents, a document keeps the later.
	Copied Milliseconds `json:"copied"`
	// Texts holds the content by media type.
	Texts map[string]string `json:"texts"`
}

// SceneSeen is the reply of ReadScene.
type SceneSeen struct {
	HasTimeZone bool `json:"hasTimeZone"`
	// Language is navigator.language, and FormatLocale is the locale of Intl.
	Language     string `json:"language"`
	FormatLocale string `json:"formatLocale"`
	// Latency is the browser's rough figure for the network.
	Latency          Milliseconds `json:"latency"`
	IsSecure         bool         `json:"isSecure"`
	HasAuthenticator bool         `json:"hasAuthenticator"`
	// Tracked is nil in a document that runs no scripts.
	Tracked *TrackedScene `json:"tracked,omitempty"`
}

// TrackedScene is a Scene as the page's own world has it.
type TrackedScene struct {
	// ClockOffset is how far the page's Date is ahead of the real one.
	ClockOffset Milliseconds `json:"clockOffset"`
	MadeUp      []PromptKind `json:"madeUp"`
}

// ClipboardKey is the request of PressClipboardKey.
type ClipboardKey struct {
	// Command is "copy", "cut" or "paste".
	Command   string   `json:"command"`
	Key       string   `json:"key"`
	Modifiers []string `json:"modifiers"`
}

// SceneScript gives a scene to the tracker of the document in which it runs.
func SceneScript(scene Scene) string {
	encoded, _ := json.Marshal(scene) // Its numbers are all finite.
	return fmt.Sprintf("%s(%q, %s);", sceneSource(), channel, encoded)
}

// SceneNews is what a page has done with its scene. One of the fields is set.
type SceneNews struct {
	Clipboard *Clipboard
	// Notification is the title and text of one that the page showed.
	Notification *string
}

// ReadSceneNews recognises the console messages of emulation.js.
func ReadSceneNews(message string) (news SceneNews, isOne bool) {
	text, isOne := strings.CutPrefix(message, channel+":scene ")
	if isOne {
		_ = json.Unmarshal([]byte(text), &news) // What cannot be read is no news.
	}
	return news, isOne
}
