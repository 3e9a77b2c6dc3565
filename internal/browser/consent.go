package browser

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"qz/internal/fault"
	"qz/internal/words"
	"qz/policy"
)

// Gate stands between a call and what needs a person's consent.
type Gate interface {
	// Applies reports whether writes on a site, given by its origin or a URL, need consent.
	Applies(site string) bool
	// Claim uses up the consent to an action, if there is any.
	Claim(policy.Action) bool
	// Await asks for consent, and returns nil once it has been given.
	Await(context.Context, policy.Action) error
	// Proceed returns once the person lets the session go on.
	Proceed(context.Context) error
}

type gateKey struct{}

// Gated gives a call its gate.
func Gated(ctx context.Context, gate Gate) context.Context {
	return context.WithValue(ctx, gateKey{}, gate)
}

func gateOf(ctx context.Context) Gate { return ctx.Value(gateKey{}).(Gate) }

// drasticQuestion finds a confirm dialog that is the last step of a write.
var drasticQuestion = regexp.MustCompile(`(?i)\b(delet|remov|publish|submit|send|pay\b|purchas|buy\b|transfer|eras|destroy|permanent|you sure|cannot be undone)`)

// intent is what page/agent/intent.js says that some input would do.
type intent struct {
	Frame *int
	// Secret is true where the input goes to a field that holds one.
	Secret bool
	Write  *struct {
		policy.Action
		Values string
		Box    Rect
	}

	doc *document
}

// intentOf follows a point of the tab or, without one, the focus, down through the frames.
func (t *Tab) intentOf(ctx context.Context, at *point, input params) (found intent, err error) {
	doc, err := t.top(ctx)
	for err == nil {
		if at != nil {
			mapping, err := doc.toTab(ctx)
			if err != nil {
				return found, err
			}
			input = params{"point": mapping.invert(*at)}
		}
		if found, err = ask[intent](ctx, doc, "intentOf", input); err != nil || found.Frame == nil {
			found.doc = doc
			break
		}
		doc, err = doc.child(ctx, *found.Frame)
	}
	return found, err
}

// site is the document's origin or, for a sandboxed or blank one, that of the page around it.
func (d *document) site(ctx context.Context) (string, error) {
	origin, err := ask[string](ctx, d, "origin", nil)
	switch {
	case err != nil || origin != "null":
		return origin, err
	case d.parent != nil:
		return d.parent.site(ctx)
	}
	return originOf(d.tab.Info().URL), nil
}

func originOf(address string) string {
	if parts := strings.SplitN(address, "/", 4); len(parts) > 2 {
		return strings.Join(parts[:3], "/")
	}
	return "about:blank"
}

// mayNeedConsent spares the page a question where no answer could matter.
func (t *Tab) mayNeedConsent(ctx context.Context) bool {
	gate := gateOf(ctx)
	return gate.Applies(originOf(t.Info().URL)) || (len(t.page.Frames()) > 1 && gate.Applies("any other"))
}

// consented reports whether input may be sent now. If not, the person has only just agreed, and the page
// must be looked at again: their consent is to what it held when they were asked.
func (r *run) consented(ctx context.Context, found intent) (bool, error) {
	if found.Write == nil {
		return true, nil
	}
	action, gate := found.Write.Action, gateOf(ctx)
	site, err := found.doc.site(ctx)
	if action.Site, action.Values = site, found.Write.Values; err != nil {
		return false, err
	}
	if !gate.Applies(site) || (r.granted != nil && r.granted.Same(action)) {
		return true, nil
	}
	if gate.Claim(action) {
		r.granted = &action
		return true, nil
	}
	// The person may want to use the page meanwhile.
	_ = tell(ctx, found.doc, "endPress", nil)
	action.Picture = found.doc.pictureOf(ctx, found.Write.Box)
	return false, gate.Await(ctx, action)
}

// mayPress is consented for presses of the left button at a point of the tab.
func (r *run) mayPress(ctx context.Context, at point, presses int) (bool, error) {
	if presses == 0 || !r.tab.mayNeedConsent(ctx) {
		return true, nil
	}
	found, err := r.tab.intentOf(ctx, &at, nil)
	if err != nil {
		return false, err
	}
	if found.Write != nil && presses > 1 {
		found.Write.What += " twice"
	}
	return r.consented(ctx, found)
}

// keyOf names a chord's or character's key, and says whether a modifier other than Shift is held.
func keyOf(chord string) (key string, modified bool) {
	parts := strings.Split(chord, "+")
	key = parts[len(parts)-1]
	if named, ok := map[string]string{"\n": "Enter", "\r": "Enter", " ": "Space", "\t": "Tab"}[key]; ok {
		key = named
	}
	return key, slices.ContainsFunc(parts[:len(parts)-1], func(held string) bool { return held != "Shift" && held != "" })
}

// vetKey returns once a key may be sent to the focus.
func (r *run) vetKey(ctx context.Context, chord string) error {
	key, modified := keyOf(chord)
	guardsSecrets := r.tab.secrets != nil && !r.replacing
	if guardsSecrets && usesClipboard(chord, key, modified) {
		return fault.New(fault.Blocked, "a session with secrets has no clipboard, through which part of one could be read.").Advise("Use fill.")
	}
	mayWrite := (key == "Enter" || key == "Space") && r.tab.mayNeedConsent(ctx)
	for cleared := !mayWrite && !guardsSecrets; !cleared; {
		found, err := r.tab.intentOf(ctx, nil, params{"key": key, "modified": modified, "shifted": strings.Contains(chord, "Shift+")})
		if err != nil {
			return err
		}
		if guardsSecrets && found.Secret && key != "Enter" && key != "Tab" && key != "Escape" {
			return fault.New(fault.Blocked, "the field holds a secret, and editing that would show the rest of it.").Advise("fill replaces it.")
		}
		if cleared, err = r.consented(ctx, found); err != nil {
			return err
		}
	}
	return nil
}

// awaitConsent is for what cannot change while the person decides.
func awaitConsent(ctx context.Context, action policy.Action) (err error) {
	for gate := gateOf(ctx); err == nil && gate.Applies(action.Site) && !gate.Claim(action); {
		err = gate.Await(ctx, action)
	}
	return err
}

func (d *document) consentToScript(ctx context.Context, code string) error {
	if !d.tab.mayNeedConsent(ctx) {
		return nil
	}
	site, err := d.site(ctx)
	if err != nil {
		return err
	}
	return awaitConsent(ctx, policy.Action{
		Site: site, Page: d.tab.Info().URL, Script: true,
		What: "run scripts, which can do all that you can,", Shown: []string{"the first is " + words.Quote(words.Line(code, 120))},
	})
}

// consentToDialog holds the confirmation of a write whose control said too little to be held itself.
func (t *Tab) consentToDialog(ctx context.Context, dialog *Dialog) error {
	t.mu.Lock()
	wasHeld := t.stopped != nil && t.stopped.granted != nil
	t.mu.Unlock()
	if wasHeld || dialog.Type != "confirm" || !drasticQuestion.MatchString(dialog.Message) {
		return nil
	}
	page := t.Info().URL
	return awaitConsent(ctx, policy.Action{Site: originOf(page), Page: page, What: "answer yes to " + words.Quote(dialog.Message), Values: dialog.Message})
}
