package browser

import (
	"regexp"
	"slices"
	"strings"

	"qz/internal/browser/engine"
	"qz/internal/fault"
	"qz/internal/words"
)

var (
	modifierKeys = []string{"Control", "Shift", "Alt", "Meta", "ControlOrMeta"}
	namedKeys    = slices.Concat(modifierKeys, strings.Fields(`Enter Tab Escape Backspace Delete Space Insert Home End
		PageUp PageDown ArrowUp ArrowDown ArrowLeft ArrowRight ContextMenu CapsLock Minus Equal Comma Period Slash
		Backquote F1 F2 F3 F4 F5 F6 F7 F8 F9 F10 F11 F12`))
	keyAliases = map[string]string{
		"ctrl": "Control", "cmd": "Meta", "command": "Meta", "option": "Alt", "mod": "ControlOrMeta",
		"esc": "Escape", "return": "Enter", "del": "Delete",
		"up": "ArrowUp", "down": "ArrowDown", "left": "ArrowLeft", "right": "ArrowRight",
	}
	keysOfCharacters = map[string]string{"\n": "Enter", "\r": "Enter", " ": "Space", "\t": "Tab"}
	physicalKey      = regexp.MustCompile(`^([ -~]|Key[A-Z]|Digit\d)$`)
	spacedPlus       = regexp.MustCompile(`(\w) *\+ *(\S)`)
)

// ParseKeys turns "ctrl+a" or "Tab Tab Enter" into chords with the driver's names. It refuses an unknown key, which
// the driver would notice only with the modifiers already held down.
func ParseKeys(keys string) ([]string, error) {
	if keys == " " {
		return []string{"Space"}, nil
	}
	chords := strings.Fields(spacedPlus.ReplaceAllString(keys, "$1+$2"))
	for i, given := range chords {
		chord, ok := parseChord(given)
		if !ok {
			return nil, fault.New(fault.InvalidArguments, "%s is not a key.", words.Quote(given)).
				Advise("Keys are like Enter, Tab, Escape, ArrowDown, a or Control+a. For text, use action=type.")
		}
		chords[i] = chord
	}
	return chords, nil
}

// ParseModifiers turns "ctrl+shift" into the driver's names of those keys.
func ParseModifiers(keys string) ([]string, error) {
	var names []string
	for _, given := range strings.FieldsFunc(keys, func(r rune) bool { return strings.ContainsRune("+, ", r) }) {
		name := keyName(given)
		if !slices.Contains(modifierKeys, name) {
			return nil, fault.New(fault.InvalidArguments, "%s is not a modifier.", words.Quote(given)).
				Advise("They are %s, joined with +.", strings.Join(modifierKeys, ", "))
		}
		names = append(names, name)
	}
	return names, nil
}

func parseChord(given string) (chord string, ok bool) {
	parts := strings.Split(given, "+")
	if given == "+" || strings.HasSuffix(given, "++") {
		parts = append(parts[:len(parts)-2], "+")
	}
	last := len(parts) - 1
	for i, part := range parts {
		parts[i] = keyName(part)
		if parts[i] == "" || (i < last && !slices.Contains(modifierKeys, parts[i])) {
			return "", false
		}
	}
	// "Control+A" means the key, and not a shifted letter.
	if last > 0 && len(parts[last]) == 1 && !slices.Contains(parts, "Shift") {
		parts[last] = strings.ToLower(parts[last])
	}
	return strings.Join(parts, "+"), true
}

func keyName(given string) string {
	if physicalKey.MatchString(given) || engine.IsBeyondLayout(given) {
		return given
	}
	if i := slices.IndexFunc(namedKeys, func(name string) bool { return strings.EqualFold(name, given) }); i >= 0 {
		return namedKeys[i]
	}
	return keyAliases[strings.ToLower(given)]
}

// keyOf names the key of a chord or a character. `modified` is true if a modifier other than Shift is held.
func keyOf(chord string) (key string, modified bool) {
	parts := strings.Split(chord, "+")
	key, held := parts[len(parts)-1], parts[:len(parts)-1]
	if named, ok := keysOfCharacters[key]; ok {
		key = named
	}
	return key, slices.ContainsFunc(held, func(modifier string) bool { return modifier != "Shift" && modifier != "" })
}

func usesClipboard(chord string) bool {
	key, modified := keyOf(chord)
	letter := strings.ToLower(strings.TrimPrefix(key, "Key"))
	if modified && slices.Contains([]string{"c", "x", "v"}, letter) {
		return true
	}
	return chord == "Shift+Delete" || (key == "Insert" && chord != key)
}
