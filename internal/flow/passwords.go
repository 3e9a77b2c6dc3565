package flow

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"qz/internal/passwords"
	"qz/internal/table"
)

// hidePasswords keeps passwords out of a parameter's example. It returns the value as the journal has it.
func (p *parameters) hidePasswords(one *parameter, value table.Value, source Source) table.Value {
	masked := table.Value(passwords.HideInText(string(value)))
	if !value.IsText() {
		one.Example = json.RawMessage(masked)
		return masked
	}
	text := value.String()
	// A password such as "admin" may also be the value of a parameter for the user's name.
	isOfURL := slices.Contains(source.URLPasswords, text) &&
		(slices.Contains(source.Passwords, text) || strings.Contains(strings.ToLower(one.Name), "pass"))
	if isOfURL {
		p.spareForURLs = append(p.spareForURLs, one)
	}
	if isOfURL || slices.Contains(source.Passwords, text) {
		one.Type, one.Example = "password", nil
		return table.Text(hidden)
	}
	if masked := passwords.HideInText(text); masked != text {
		one.Type, one.Example = "password", nil
		return table.Text(masked)
	}
	return value
}

// passwordAt returns the code for the password that a URL has hidden at an index, or "" if it has none there.
func (p *parameters) passwordAt(text string, at int) string {
	rest, isHidden := strings.CutPrefix(text[at:], hidden)
	switch {
	case isHidden && strings.HasSuffix(text[:at], ":") && strings.HasPrefix(rest, "@"):
		user := text[strings.LastIndex(text[:at], "/")+1 : at]
		host := rest[:strings.IndexAny(rest+"/", "/?# ")]
		return "encodeURIComponent(args." + p.passwordOf(user+host).Name + ")"
	case isHidden && strings.HasSuffix(text[:at], "="):
		return "encodeURIComponent(" + p.whole(hidden, "password").expression + ")"
	}
	return ""
}

// passwordOf returns the parameter for the password of a user at a host, and makes one if the agent gave none.
func (p *parameters) passwordOf(account string) *parameter {
	one := p.byAccount[account]
	switch {
	case one != nil:
	case len(p.spareForURLs) > 0:
		one, p.spareForURLs = p.spareForURLs[0], p.spareForURLs[1:]
	default:
		one = &parameter{Param: Param{Name: "urlPassword", Type: "password"}}
		isTaken := func(other *parameter) bool { return other.Name == one.Name }
		for number := 2; slices.ContainsFunc(p.all, isTaken); number++ {
			one.Name = fmt.Sprint("urlPassword", number)
		}
		p.all = append(p.all, one)
	}
	p.byAccount[account], one.used = one, true
	return one
}

// secretFor returns the name of the secret for a password's field. A parameter that was given for the password is
// replaced by the secret, and lends it its name.
func (p *parameters) secretFor(field string) string {
	if name, isKnown := p.secrets[field]; isKnown {
		return name
	}
	name := "sitePassword"
	if len(p.secrets) > 0 {
		name = fmt.Sprint(name, len(p.secrets)+1)
	}
	isGiven := func(each *binding) bool {
		return each.literal == hidden && !slices.Contains(p.spareForURLs, each.owner)
	}
	if at := slices.IndexFunc(p.bindings, isGiven); at >= 0 && !p.bindings[at].isItem {
		given := p.bindings[at].owner
		p.bindings = slices.Delete(p.bindings, at, at+1)
		p.all = slices.DeleteFunc(p.all, func(one *parameter) bool { return one == given })
		name = given.Name
	}
	p.secrets[field] = strings.ToUpper(wordStart.ReplaceAllString(name, "${1}_${2}"))
	return p.secrets[field]
}

var wordStart = regexp.MustCompile(`([a-z])([A-Z\d])`)
