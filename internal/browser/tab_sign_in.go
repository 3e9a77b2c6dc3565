package browser

import (
	"fmt"
	"slices"
	"strings"

	"qz/internal/browser/engine"
	"qz/internal/browser/event"
	"qz/internal/words"
	"qz/policy"
)

// signInAsked tells the agent what would help. A challenge for a token is left to the page's own scripts.
func (t *Tab) signInAsked(asked engine.SignInAsked) {
	request := asked.Request.Describe()
	advice := t.adviseOnChallenge(request.URL, asked.Challenge)
	if request.IsPage {
		t.mu.Lock()
		t.nav.signInAdvice = advice
		t.mu.Unlock()
	}
	if request.IsPage || isBasic(asked.Challenge) {
		t.news.add(event.Event{Kind: event.Prompt, Text: "the server asks for HTTP authentication. " + advice})
	}
}

func isBasic(challenge string) bool { return strings.Contains(strings.ToLower(challenge), "basic") }

// adviseOnChallenge says what would help with a 401 that has a WWW-Authenticate header.
func (t *Tab) adviseOnChallenge(address, challenge string) string {
	host, credentials := t.secrets.Mask(words.Clip(hostOf(address), 100)), t.owner.Access().Credentials
	at := slices.IndexFunc(credentials, func(each policy.Credential) bool {
		return each.IsFor(address) && (each.Header == "" || strings.EqualFold(each.Header, "Authorization"))
	})
	switch {
	case at >= 0 && credentials[at].Header != "":
		const format = "%s refused the value in %s (--header). Only the person can mend that."
		return fmt.Sprintf(format, host, credentials[at].Name)
	case at >= 0 && isBasic(challenge):
		const format = "%s refused the user and password in %s (--http-auth). Only the person can mend that."
		return fmt.Sprintf(format, host, credentials[at].Name)
	case isBasic(challenge):
		const format = "The person can start qz with --http-auth %s=VARIABLE, where the variable holds user:password."
		return fmt.Sprintf(format, host)
	}
	const format = "--http-auth speaks only Basic authentication, which %s does not offer. " +
		"For a token, the person can start qz with --header %[1]s=Authorization:VARIABLE."
	return fmt.Sprintf(format, host)
}
