package writes

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// post is a POST, taken apart into the words that say what it does.
type post struct {
	host string
	// segments holds the words of each part of the path.
	segments [][]string
	// hasID is true if the path names one record, as in /invoices/7/collect.
	hasID bool
	// operations holds the words of each value that names a procedure, as in action=query-attachments.
	operations [][]string
	// fields are those of the body, and query those of the URL.
	fields, query []field
}

var (
	word     = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+\b|[A-Z]|\d+fa`)
	recordID = regexp.MustCompile(`^(\d+|[0-9a-f-]{16,})$`)
	fileType = regexp.MustCompile(`\.(php|json|aspx?|jsp|do|cgi|html?)$`)
)

// wordsOf splits a name such as getUser, sign_in or Special:UserLogin into words in lower case.
func wordsOf(name string) []string {
	words := word.FindAllString(name, -1)
	for at := range words {
		words[at] = strings.ToLower(words[at])
	}
	return words
}

// squeezed returns the last part of a field's name as one word: user[pass_word] gives password.
func squeezed(name string) string {
	parts := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("[].$:", r) })
	for _, part := range slices.Backward(parts) {
		if words := wordsOf(part); len(words) > 0 {
			return strings.Join(words, "")
		}
	}
	return ""
}

func newPost(address *url.URL, fields []field) post {
	p := post{host: address.Hostname(), fields: fields, query: formFields(address.RawQuery)}
	for segment := range strings.SplitSeq(fileType.ReplaceAllString(address.Path, ""), "/") {
		if recordID.MatchString(segment) {
			p.hasID = true
		} else if words := wordsOf(segment); len(words) > 0 {
			p.segments = append(p.segments, words)
		}
	}
	for _, each := range slices.Concat(p.query, fields) {
		if isOperation(each) {
			p.operations = append(p.operations, wordsOf(each.value))
		}
	}
	return p
}

// isOperation reports whether a field's value names a procedure.
func isOperation(f field) bool {
	// In JSON-RPC, "call" may only wrap the real method.
	if f.value == "" || f.value == "call" {
		return false
	}
	return (operationFields[squeezed(f.name)] && !f.isNested) || nestedOperation.MatchString(f.name)
}

// has reports whether the body or the query has all of some fields.
func (p post) has(names []string) bool {
	all := slices.Concat(p.fields, p.query)
	isMissing := func(name string) bool {
		return !slices.ContainsFunc(all, func(each field) bool { return !each.isNested && squeezed(each.name) == name })
	}
	return !slices.ContainsFunc(names, isMissing)
}

// last returns the words of the path's last part.
func (p post) last() []string {
	if len(p.segments) == 0 {
		return nil
	}
	return p.segments[len(p.segments)-1]
}

func (p post) pathHas(words set) bool { return words.hasAny(slices.Concat(p.segments...)) }

// namesWrite reports whether a verb says that something changes. That outweighs every sign of a read.
func (p post) namesWrite() bool {
	return p.pathHas(writeVerbs) || writeVerbs.hasAny(slices.Concat(p.operations...))
}

func (p post) isRead() bool {
	if len(p.operations) > 0 {
		isOther := func(words []string) bool { return len(words) == 0 || !namesRead(words, readVerbs) }
		if !slices.ContainsFunc(p.operations, isOther) {
			return true
		}
	}
	last := p.last()
	// Some verbs are nouns too, as in /filter-rules, so they must stand alone.
	if (len(last) == 1 && readVerbs[last[0]]) || (len(last) > 1 && namesRead(last, fetchingVerbs)) {
		return true
	}
	// With an id, as in /todos/7/check, such a verb is done to a record.
	if len(last) == 1 && computingVerbs[last[0]] && !p.hasID {
		return true
	}
	return len(p.operations) == 0 && (p.hasOnlySearchFields() || slices.ContainsFunc(p.fields, turnsGridPage))
}

// turnsGridPage recognises how ASP.NET pages and sorts a grid: by sending the whole form.
func turnsGridPage(f field) bool {
	return f.name == "__EVENTARGUMENT" && (strings.HasPrefix(f.value, "Page$") || strings.HasPrefix(f.value, "Sort$"))
}

// namesRead reports whether a name begins with one of some verbs, or ends in "search" or the like.
func namesRead(words []string, verbs set) bool {
	endsAsRead := readEndings[words[len(words)-1]] || strings.HasSuffix(strings.Join(words, " "), "search read")
	return verbs[words[0]] || endsAsRead
}

// hasOnlySearchFields is true for a body that says what to look for, or which page to give, and nothing else.
func (p post) hasOnlySearchFields() bool {
	terms, paging := 0, 0
	for _, each := range p.fields {
		// The first part of the name counts, since a filter may have any fields inside it.
		top, _, _ := strings.Cut(strings.ReplaceAll(each.name, "[", "."), ".")
		switch name := squeezed(top); {
		case termFields[name] && !strings.ContainsAny(top, "0123456789"): // A survey has q1 and q2.
			terms++
		case pagingFields[name]:
			paging++
		case !isPerLoad(each.name):
			return false
		}
	}
	return terms > 0 || paging > 1
}

func (p post) isSignIn() bool {
	passwords, hasUser, hasOthers := 0, false, false
	for _, each := range p.fields {
		switch name := squeezed(each.name); {
		case federationFields[name]:
			return true
		case passwordField.MatchString(name):
			passwords++
		case userField.MatchString(name):
			hasUser = true
		case !signInExtra.MatchString(name) && !isPerLoad(each.name):
			hasOthers = true
		}
	}
	if passwords > 1 || p.pathHas(settingsNouns) {
		return false
	}
	if p.namesSignIn() {
		return true
	}
	// A user and a password may also make an account, or confirm a change to one.
	return passwords == 1 && hasUser && !hasOthers && !p.hasID && !accountNouns.hasAny(p.last())
}

// namesSignIn looks at the end of the path, and at a page that the query names.
func (p post) namesSignIn() bool {
	names := slices.Concat(p.segments[max(0, len(p.segments)-2):], p.operations)
	for _, each := range p.query {
		if each.name == "title" {
			names = append(names, wordsOf(each.value))
		}
	}
	isSignIn := func(words []string) bool { return signInName.MatchString(strings.Join(words, " ")) }
	return !p.hasID && slices.ContainsFunc(names, isSignIn)
}

func (p post) isToAnalyticsService() bool {
	return slices.ContainsFunc(analyticsHosts, func(host string) bool {
		return p.host == host || strings.HasSuffix(p.host, "."+host)
	})
}

// isAnalytics is for a site that collects its own statistics.
func (p post) isAnalytics() bool {
	last := strings.Join(p.last(), "")
	if last == "envelope" || (analyticsEndpoints[last] && !p.hasID) {
		return true
	}
	return (p.pathHas(analyticsNouns) && eventNouns[last]) || slices.ContainsFunc(analyticsShapes, p.has)
}
