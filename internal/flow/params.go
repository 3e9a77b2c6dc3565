package flow

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"qz/internal/browser/durable"
	"qz/internal/fault"
	"qz/internal/table"
	"qz/internal/words"
)

const (
	// hidden is what the journal has in place of a password.
	hidden = "(hidden)"
	// shortestPart is the least of a literal that is looked for inside longer texts.
	shortestPart = 3
)

var (
	secretInCode = regexp.MustCompile(`\bsecret["']?\s*:\s*["'](\w+)["']`)
	urlInCode    = regexp.MustCompile("https?://[^\\s\"'`$}\\]]+")
	originOfURL  = regexp.MustCompile(`^https?://[^/?#]*`)
	// codeToken finds comments and string literals. It takes a regular expression with a quote in it for the start of a string.
	codeToken = regexp.MustCompile("(?s)//[^\n]*|/\\*.*?\\*/|[{,]\\s*\"[^\"\n]*\"\\s*:|\"(\\\\.|[^\"\\\\\n])*\"|'(\\\\.|[^'\\\\\n])*'|`(\\\\.|[^`\\\\])*`")
)

// Param is one of a flow's.
type Param struct {
	Name string
	// Type is text, url, number, boolean, list, object or password.
	Type string
	// Example is its literal in the run, as JSON. A password has none.
	Example json.RawMessage
}

type parameter struct {
	Param
	used bool
	// looped is true once a loop has taken it, so that its items are not looked for elsewhere.
	looped bool
}

// binding is a literal, and the expression that takes its place.
type binding struct {
	literal, expression string
	owner               *parameter
	// isItem is true for a part of a list or object.
	isItem bool
	uses   int
	// fuller is the whole text of a row that the literal found loosely.
	fuller string
	// hasField is true for a short literal that went into a field named like it. In others, it is a coincidence.
	hasField bool
}

type parameters struct {
	all      []*parameter
	bindings []*binding
	// inCheck is true while a check is being written, which may well quote a number that was typed.
	inCheck bool
}

func parseParams(given table.Row, passwords []string) (*parameters, error) {
	params := &parameters{}
	for _, cell := range given {
		if !identifier.MatchString(cell.Column) || cell.Value.IsEmpty() {
			return nil, fault.New(fault.InvalidArguments, "parameter %s needs a name of letters, digits and _, and the value that this run used.", words.Quote(cell.Column))
		}
		one := &parameter{Param: Param{Name: cell.Column, Type: typeOf(cell.Value), Example: json.RawMessage(cell.Value)}}
		if cell.Value.IsText() && slices.Contains(passwords, cell.Value.String()) {
			one.Type, one.Example, cell.Value = "password", nil, table.Text(hidden)
		}
		params.all = append(params.all, one)
		params.bind(one, "args."+one.Name, cell.Value, false)
	}
	return params, nil
}

func typeOf(value table.Value) string {
	switch {
	case value.IsText() && originOfURL.MatchString(value.String()):
		return "url"
	case value.IsText():
		return "text"
	case value.IsNumber():
		return "number"
	}
	return cmp.Or(map[byte]string{'[': "list", '{': "object"}[value[0]], "boolean")
}

func itemsOf(value []byte) (items []table.Value) {
	var raw []json.RawMessage
	_ = json.Unmarshal(value, &raw)
	for _, item := range raw {
		items = append(items, table.Value(item))
	}
	return items
}

func (p *parameters) bind(owner *parameter, expression string, value table.Value, isItem bool) {
	switch typeOf(value) {
	case "list":
		for at, item := range itemsOf(value) {
			p.bind(owner, fmt.Sprintf("%s[%d]", expression, at), item, true)
		}
	case "object":
		for _, cell := range argumentsOf(value) {
			p.bind(owner, member(expression, cell.Column), cell.Value, true)
		}
	default:
		if !value.IsEmpty() {
			p.bindings = append(p.bindings, &binding{literal: value.String(), expression: expression, owner: owner, isItem: isItem})
		}
	}
}

// rename has a parameter that chose an option loosely stand for that option's label.
func (p *parameters) rename(given, label string) {
	for _, each := range p.bindings {
		if each.literal == given && !each.isItem {
			each.literal, each.owner.Example = label, json.RawMessage(table.Text(label))
		}
	}
}

// nameRow has a query know its row by the text that a parameter gives. `given` is what the agent called the row.
func (p *parameters) nameRow(query *durable.Query, given string) {
	isNamed := func(text string) bool {
		return slices.ContainsFunc(p.bindings, func(each *binding) bool { return each.literal == text })
	}
	if query.Row == "" || isNamed(query.Row) {
		return
	}
	for _, each := range p.bindings {
		if each.literal == given && !each.isItem {
			// A replay matches rows exactly, so its example is the whole text.
			each.fuller, each.owner.Example = query.Row, json.RawMessage(table.Text(query.Row))
			return
		}
	}
	if at := slices.IndexFunc(query.RowTexts, isNamed); at >= 0 {
		query.Row = query.RowTexts[at]
	}
}

// switchFor returns the boolean that says whether to tick a box, or "". It must be named like the box.
func (p *parameters) switchFor(action, box string) string {
	for _, each := range p.bindings {
		if each.owner.Type == "boolean" && each.literal == map[string]string{"check": "true", "uncheck": "false"}[action] && each.isNamedLike(box) {
			each.uses, each.owner.used = each.uses+1, true
			return each.expression
		}
	}
	return ""
}

func (b *binding) isNamedLike(subject string) bool {
	name := strings.ToLower(b.expression[strings.LastIndexAny(b.expression, `.["`)+1:])
	return name != "" && strings.Contains(strings.ToLower(strings.ReplaceAll(subject, " ", "")), strings.ReplaceAll(name, "_", ""))
}

func (b *binding) isShort() bool { return words.Len(b.literal) < shortestPart }

func (p *parameters) findFields(ops []*op) {
	for _, each := range p.bindings {
		each.hasField = each.isShort() && slices.ContainsFunc(ops, func(one *op) bool {
			return each.isNamedLike(one.subject) && slices.ContainsFunc(one.leaves, func(given *leaf) bool { return given.key == "value" && given.text == each.literal })
		})
	}
}

// whole returns the binding for a text. Of several with one literal, that is the one named like the field, or else the next in turn.
func (p *parameters) whole(text, subject string) *binding {
	var best *binding
	rank := func(each *binding) int {
		if each.isNamedLike(subject) {
			return -1
		}
		return each.uses
	}
	for _, each := range p.bindings {
		isIt := (each.literal == text && (!each.hasField || each.isNamedLike(subject))) || (each.fuller == text && text != "")
		if isIt && !each.owner.looped && (best == nil || rank(each) < rank(best)) {
			best = each
		}
	}
	if best == nil && text == hidden {
		return p.newPassword(subject)
	} else if best != nil {
		best.uses, best.owner.used = best.uses+1, true
	}
	return best
}

// newPassword makes a parameter of a password that was given none, as it must not be written down.
func (p *parameters) newPassword(field string) *binding {
	name := variableName(cmp.Or(field, "password"))
	if !slices.ContainsFunc(p.all, func(one *parameter) bool { return one.Name == name }) {
		p.all = append(p.all, &parameter{Param: Param{Name: name, Type: "password"}, used: true})
	}
	return &binding{expression: "args." + name}
}

func variableName(text string) string {
	parts := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) })
	for at := 1; at < len(parts); at++ {
		parts[at] = strings.ToUpper(parts[at][:1]) + parts[at][1:]
	}
	return cmp.Or(strings.Join(parts[:min(len(parts), 3)], ""), "value")
}

func isWordy(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// standsAlone reports whether text[from:to] is no part of a longer word or number.
func standsAlone(text string, from, to int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:from])
	first, _ := utf8.DecodeRuneInString(text[from:])
	last, _ := utf8.DecodeLastRuneInString(text[:to])
	after, _ := utf8.DecodeRuneInString(text[to:])
	return (!isWordy(before) || !isWordy(first)) && (!isWordy(last) || !isWordy(after))
}

// partAt returns the longest parameter that a text has at a place, and how much of the text that is.
func (p *parameters) partAt(text string, at int) (found *binding, expression string, length int) {
	origin := len(originOfURL.FindString(text))
	for _, each := range p.bindings {
		isShort := each.isShort() && ((each.uses > 0 && !p.inCheck) || strings.ContainsFunc(each.literal, unicode.IsLetter))
		if each.isItem || isShort || (at < origin && !strings.ContainsAny(each.literal, ".:")) {
			continue
		}
		for _, spelled := range []string{each.literal, url.PathEscape(each.literal), url.QueryEscape(each.literal), strings.ReplaceAll(url.QueryEscape(each.literal), "+", "%20")} {
			if len(spelled) <= length || !strings.HasPrefix(text[at:], spelled) || !standsAlone(text, at, at+len(spelled)) {
				continue
			}
			found, expression, length = each, each.expression, len(spelled)
			if (origin > 0 || strings.HasPrefix(text, "/")) && at > origin && (spelled != each.literal || !strings.Contains(spelled, "/")) {
				expression = "encodeURIComponent(" + expression + ")"
			}
		}
	}
	return found, expression, length
}

// within returns a text as a template with the parameters that it holds, or "" if it holds none.
func (p *parameters) within(text string, escape func(string) string) string {
	template, done := "", 0
	for at := 0; at < len(text); at++ {
		if found, expression, length := p.partAt(text, at); found != nil {
			found.owner.used = true
			template, done = template+escape(text[done:at])+"${"+expression+"}", at+length
			at = done - 1
		}
	}
	if done == 0 {
		return ""
	}
	return template + escape(text[done:])
}

func (p *parameters) substitute(one *op) {
	p.substituteLists(one)
	p.inCheck = one.proves && one.result == ""
	defer func() { p.inCheck = false }()
	isValue := func(text string) bool {
		return slices.ContainsFunc(one.leaves, func(each *leaf) bool { return each.key == "value" && each.text == text })
	}
	for _, each := range one.leaves {
		// A field's name is not the value that was put into it, nor is a count the number that was typed somewhere.
		isOther := (each.key == "name" && isValue(each.text)) ||
			(each.number && each.key != "args" && one.script == "" && !slices.ContainsFunc(p.all, func(known *parameter) bool { return known.Type == "number" && !known.used }))
		if each.template != "" || isOther {
			continue
		} else if found := p.whole(each.text, cmp.Or(one.subject, each.key)); found != nil {
			each.become(found.expression)
		} else if !each.number && each.key != "pattern" {
			p.takeSite(each)
			each.template = p.within(each.text, inTemplate)
		}
	}
}

// takeSite makes a URL relative to a parameter that is its bare site, which may then be given with or without a slash.
func (p *parameters) takeSite(address *leaf) {
	origin := originOfURL.FindString(address.text)
	for _, each := range p.bindings {
		if rest := address.text[len(origin):]; origin != "" && !each.isItem && strings.TrimSuffix(each.literal, "/") == origin && !strings.HasPrefix(rest, "//") {
			address.text, address.base, each.owner.used = cmp.Or(rest, "/"), each.expression, true
			return
		}
	}
}

func (p *parameters) isFixedList(one *parameter) bool {
	return one.Type == "list" && !one.looped && slices.ContainsFunc(p.bindings, func(each *binding) bool { return each.owner == one && each.uses > 0 })
}

// lengthChecks refuses a list that is longer or shorter than the steps which take its items one by one.
func (p *parameters) lengthChecks() (code string) {
	for _, one := range p.all {
		if p.isFixedList(one) {
			code += fmt.Sprintf("if (args.%[1]s.length !== %[2]d) throw new Error(\"%[1]s needs %[2]d items\");\n", one.Name, len(itemsOf(one.Example)))
		}
	}
	return code
}

// substituteLists puts a list or object in the place of the very same one, such as the options of one select.
func (p *parameters) substituteLists(one *op) {
	for _, known := range p.all {
		if known.Type != "list" && known.Type != "object" {
			continue
		}
		var sample op
		shape := sample.literal("args", table.Value(known.Example))
		for from := 0; len(sample.leaves) > 0 && strings.Contains(one.shape[from:], shape); from += len(hole) {
			from += strings.Index(one.shape[from:], shape)
			first := strings.Count(one.shape[:from], hole)
			last := first + len(sample.leaves)
			if slices.EqualFunc(one.leaves[first:last], sample.leaves, func(a, b *leaf) bool { return a.text == b.text && a.template == "" }) {
				one.shape, known.used = one.shape[:from]+hole+one.shape[from+len(shape):], true
				one.leaves = slices.Replace(one.leaves, first, last, &leaf{template: "${args." + known.Name + "}"})
			}
		}
	}
}

// substituteInCode replaces literals in a script's strings. `renamed` holds other strings to replace, with their code.
func (p *parameters) substituteInCode(code string, renamed map[string]string) string {
	for _, one := range p.all {
		var items []string
		for _, item := range itemsOf(one.Example) {
			items = append(items, `["']?`+regexp.QuoteMeta(item.String())+`["']?`)
		}
		// After a name or a bracket, one item in brackets would be an index.
		if list := regexp.MustCompile(`(of\s+|[=(,:]\s*)\[\s*` + strings.Join(items, `\s*,\s*`) + `,?\s*\]`); items != nil && list.MatchString(code) {
			code, one.used = list.ReplaceAllString(code, "${1}args."+one.Name), true
		}
	}
	return codeToken.ReplaceAllStringFunc(code, func(token string) string {
		inner := token[1 : len(token)-1]
		switch token[0] {
		case '`':
			if strings.Contains(inner, "${") && strings.ContainsAny(inner, `"'`) {
				return token
			}
			return "`" + cmp.Or(p.within(inner, func(raw string) string { return raw }), inner) + "`"
		case '"', '\'':
			var text string
			if json.Unmarshal([]byte(`"`+strings.NewReplacer(`\\`, `\\`, `\"`, `\"`, `\'`, `'`, `"`, `\"`).Replace(inner)+`"`), &text) != nil {
				return token
			}
			replaced := leaf{text: text}
			if renamed[text] != "" {
				return renamed[text]
			} else if found := p.whole(text, ""); found != nil {
				return found.expression
			} else if replaced.template = p.within(text, inTemplate); replaced.template != "" {
				return replaced.code()
			}
		}
		return token
	})
}

func (p *parameters) checkUsed(ops []*op) error {
	for _, one := range p.all {
		isLeft := func(each *binding) bool { return each.owner == one && each.uses == 0 }
		isTaken := func(each *binding) bool { return each.owner == one && each.uses > 0 }
		// An item that no step takes would be ignored in every replay.
		missed := one.Name
		if at := slices.IndexFunc(p.bindings, isLeft); at >= 0 && !one.looped && slices.ContainsFunc(p.bindings, isTaken) {
			missed = strings.TrimPrefix(p.bindings[at].expression, "args.")
		} else if one.used {
			continue
		}
		var values []string
		for _, each := range ops {
			for _, found := range each.leaves {
				if text := words.Quote(found.text); found.key != "name" && found.text != "" && !slices.Contains(values, text) {
					values = append(values, text)
				}
			}
		}
		return fault.New(fault.InvalidArguments, "no step of this run used the value given for %s. Nothing was saved.", missed).
			Show("The run's values: " + words.Clip(strings.Join(values, ", "), 1500)).Advise("params maps each name to the literal as it was typed, chosen or opened.")
	}
	return nil
}

func (p *parameters) declared() []Param {
	declared := make([]Param, len(p.all))
	for at, one := range p.all {
		declared[at] = one.Param
	}
	return declared
}
