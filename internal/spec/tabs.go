package spec

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"qz/internal/browser/event"
	"qz/internal/flow"
)

// tabAction identifies an action by its tab and its number among that tab's actions.
type tabAction struct {
	tab    string
	number int
}

// Answer is the Intent of a call that answers a dialog. A nil Value keeps a prompt's default.
type Answer struct {
	Accept bool
	Value  *string
}

// page returns the variable for the present entry's tab. If no step has opened that tab, it adds one that does.
func (t *translator) page() string {
	entry := t.entry
	if known := t.pages[entry.Tab]; known != "" {
		return known
	}
	opener := t.byAction[tabAction{entry.Opener, entry.OpenedBy}]
	if opener == nil {
		page := t.newPage()
		t.addStep(fmt.Sprintf("await %s.goto(%s);", page, t.address(cmp.Or(entry.From, entry.URL))))
		return page
	}
	popup := t.variable("popup")
	t.pages[entry.Tab] = popup
	// A popup that shows nothing of its opener is an event of the context only.
	opener.before = append(opener.before, fmt.Sprintf(`const %sOpened = %s.waitForEvent("page");`, popup, t.context()))
	opener.after = append(opener.after,
		fmt.Sprintf("const %s = await %[1]sOpened;", popup), fmt.Sprintf("await %s.waitForLoadState();", popup))
	return popup
}

func (t *translator) newPage() string {
	page := t.variable("page")
	if len(t.pages) > 0 {
		t.add(fmt.Sprintf("const %s = await %s.newPage();", page, t.context()))
		t.scene.noteNewTab(t)
	}
	t.pages[t.entry.Tab] = page
	return page
}

func (t *translator) readNavigation(move flow.Navigation) {
	if t.entry.Code != "" {
		return
	}
	if t.entry.Facts.Download {
		t.awaitPage()
		t.addStep(fmt.Sprintf("await expect(await page.request.get(%s)).toBeOK();", t.address(t.withScheme(move.URL))))
		return
	}
	methods := map[string]string{
		"open": "goto", "goto": "goto", "back": "goBack", "forward": "goForward", "reload": "reload", "close": "close",
	}
	method, page := methods[move.Action], t.pages[t.entry.Tab]
	if method == "" || t.entry.Tab == "" || (method == "close" && page == "") {
		return
	}
	t.awaitPage()
	if move.Action == "open" || (page == "" && method == "goto" && t.entry.Opener == "") {
		page = t.newPage()
	} else {
		page = t.page()
	}
	address := ""
	if method == "goto" {
		address = t.address(t.withScheme(move.URL))
	}
	t.addStep(fmt.Sprintf("await %s.%s(%s);", page, method, address))
	t.lastLocator = ""
}

// withScheme completes an address that was given without a scheme, or as the path of a local page.
func (t *translator) withScheme(given string) string {
	reached, err := url.Parse(t.entry.URL)
	switch {
	case strings.Contains(given, "://") && !strings.HasPrefix(given, "file:"), err != nil, reached.Host == "":
		return given
	case strings.HasPrefix(given, reached.Host):
		return reached.Scheme + "://" + given
	}
	return t.entry.URL
}

// answerDialog has the latest step answer its dialog. Playwright must know the answer before the dialog opens.
func (t *translator) answerDialog(answer Answer) {
	page, cause := t.page(), t.latest
	if cause.tab != t.entry.Tab {
		page = t.context()
	}
	reply := "dismiss()"
	if answer.Accept && answer.Value != nil {
		reply = "accept(" + t.typedValue("answer", *answer.Value) + ")"
	} else if answer.Accept {
		reply = "accept(dialog.defaultValue())"
	}
	opened := page + `.waitForEvent("dialog")`
	if cause.dialogs++; cause.dialogs > 1 {
		opened = fmt.Sprintf(`%s.waitForEvent("dialog", %s(%d))`, page, t.helper("nthEvent"), cause.dialogs)
	}
	answered := t.variable("answered")
	cause.before = append(cause.before, fmt.Sprintf("const %s = %s.then((dialog) => dialog.%s);", answered, opened, reply))
	cause.after = append(cause.after, "await "+answered+";")
	t.awaitDownload(cause, cause)
	t.isBusy = true
}

// awaitDownload makes the test fail unless a file arrives, if the present call downloaded one.
func (t *translator) awaitDownload(first, last *statement) {
	if !t.hasEvent(event.Downloaded) {
		return
	}
	download := t.variable("download")
	first.before = append(first.before, fmt.Sprintf(`const %s = %s.waitForEvent("download");`, download, t.page()))
	last.after = append(last.after, fmt.Sprintf("expect(await (await %s).failure()).toBeNull();", download))
}

// addSignIns gives the test what the session's flags gave the session, from the environment.
func (t *translator) addSignIns() {
	if t.HasState {
		t.test.Variables = append(t.test.Variables, "E2E_STORAGE_STATE")
		t.setOption("storageState", fmt.Sprintf(`({}, use) => use(%s("E2E_STORAGE_STATE"))`, t.helper("requiredEnv")))
	}
	hasLogin := false
	for _, credential := range t.Credentials {
		for _, origin := range t.originsOn(credential.Host) {
			switch {
			case credential.Header != "":
				const format = "await %s(%s, %s, %s, %s);"
				value := t.secret(credential.Name).name
				t.setUp(fmt.Sprintf(format, t.helper("sendHeader"), t.context(), origin, quote(credential.Header), value))
			case hasLogin:
				t.note("Playwright takes one login for HTTP authentication, so %s is not used.", credential.Name)
			default:
				hasLogin = true
				t.test.Variables = append(t.test.Variables, credential.Name)
				value := fmt.Sprintf("%s(%s)", t.helper("requiredEnv"), quote(credential.Name))
				t.setOption("httpCredentials", fmt.Sprintf("({}, use) => use(%s(%s, %s))", t.helper("login"), origin, value))
			}
		}
	}
}

// originsOn returns the constants for the origins on a host that a flag named.
func (t *translator) originsOn(host string) (names []string) {
	host = strings.TrimSuffix(host, "/")
	for _, each := range t.constants {
		parsed, err := url.Parse(each.value)
		isOnHost := err == nil && slices.Contains([]string{each.value, parsed.Host, parsed.Hostname()}, host)
		if each.kind == originConstant && isOnHost {
			names = append(names, each.name)
		}
	}
	if names == nil {
		t.note("The session opened no page on %s, so the test has no sign-in for that host.", host)
	}
	return names
}
