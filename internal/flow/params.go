package flow

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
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
	// shortestPart is the length that a literal must have to be looked for inside longer texts.
	shortestPart = 3
)

var (
	secretInCode = regexp.MustCompile(`\bsecret["']?\s*:\s*["'](\w+)["']`)
	urlInCode    = regexp.MustCompile("https?://[^\\s\"'`$}\\]]+")
	originOfURL  = regexp.MustCompile(`^https?://[^/?#]*`)
	// codeToken finds comments, quoted property names and string literals. It mistakes a quote inside a regular
	// expression for the start of a string.
	codeToken = regexp.MustCompile("(?s)//[^\n]*|/\\*.*?\\*/|[{,]\\s*\"[^\"\n]*\"\\s*:|" +
		"\"(\\\\.|[^\"\\\\\n])*\"|'(\\\\.|[^'\\\\\n])*'|`(\\\\.|[^`\\\\])*`")
	// toJSONString turns the content of a JavaScript string in either kind of quotes into that of a JSON string.
	toJSONString = strings.NewReplacer(`\\`, `\\`, `\"`, `\"`, `\'`, `'`, `"`, `\"`)
)

// Param is a parameter of a flow.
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
	// looped is true once a loop goes through the parameter. Its items are then not looked for elsewhere.
	looped bool
}

// binding is a literal, and the expression that replaces it.
type binding struct {
	literal, expression string
	owner               *parameter
	// isItem is true for a part of a list or object.
	isItem bool
	uses   int
	// wholeRow is the whole text of a row that the literal matched inexactly.
	wholeRow string
	// hasField is true for a short literal that went into a field with a similar name.
	// In any other field, that literal is a coincidence.
	hasField bool
}

type parameters struct {
	all      []*parameter
	bindings []*binding
	// inCheck is true while a check is being written. A check often quotes a number that was typed.
	inCheck bool
	// byAccount has the parameter for the password of each user:password@host. spareForURLs are the given parameters
	// that held such a password, and are not in byAccount yet.
	byAccount    map[string]*parameter
	spareForURLs []*parameter
	// items are the bindings that a repair has set aside.
	items []*binding
	// areSecrets is true if typed passwords become secrets. secrets has the name of each, by its field.
	areSecrets bool
	secrets    map[string]string
}

func parseParams(source Source) (*parameters, error) {
	params := &parameters{byAccount: map[string]*parameter{}, secrets: map[string]string{}}
	params.areSecrets = source.PasswordsAreSecrets
	for _, cell := range source.Params {
		if !identifier.MatchString(cell.Column) || cell.Value.IsEmpty() {
			return nil, fault.New(fault.InvalidArguments,
				"parameter %s needs a name of letters, digits and _, and the value that this run used.",
				words.Quote(cell.Column))
		}
		one := &parameter{Param: Param{Name: cell.Column, Type: typeOf(cell.Value), Example: json.RawMessage(cell.Value)}}
		cell.Value = params.hidePasswords(one, cell.Value, source)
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
	case value[0] == '[':
		return "list"
	case value[0] == '{':
		return "object"
	}
	return "boolean"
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
			p.bindings = append(p.bindings,
				&binding{literal: value.String(), expression: expression, owner: owner, isItem: isItem})
		}
	}
}

// rename gives a parameter the full label of the option that its value chose inexactly.
func (p *parameters) rename(given, label string) {
	for _, each := range p.bindings {
		if each.literal == given && !each.isItem {
			each.literal, each.owner.Example = label, json.RawMessage(table.Text(label))
		}
	}
}

// nameRow makes a query identify its row by the text of a parameter. `given` is what the agent called the row.
func (p *parameters) nameRow(query *durable.Query, given string) {
	isNamed := func(text string) bool {
		return slices.ContainsFunc(p.bindings, func(each *binding) bool { return each.literal == text })
	}
	if query.Row == "" || isNamed(query.Row) {
		return
	}
	for _, each := range p.bindings {
		if each.literal == given && !each.isItem {
			// A replay matches rows exactly, so the parameter's example must be the whole text.
			each.wholeRow, each.owner.Example = query.Row, json.RawMessage(table.Text(query.Row))
			return
		}
	}
	if at := slices.IndexFunc(query.RowTexts, isNamed); at >= 0 {
		query.Row = query.RowTexts[at]
	}
}

// switchFor returns the boolean parameter that says whether to tick a checkbox, or "". Their names must be similar.
func (p *parameters) switchFor(action, box string) string {
	if action != "check" && action != "uncheck" {
		return ""
	}
	ticked := strconv.FormatBool(action == "check")
	for _, each := range p.bindings {
		if each.owner.Type == "boolean" && each.literal == ticked && each.isNamedLike(box) {
			each.uses, each.owner.used = each.uses+1, true
			return each.expression
		}
	}
	return ""
}

func (b *binding) isNamedLike(subject string) bool {
	name := strings.ToLower(b.expression[strings.LastIndexAny(b.expression, `.["`)+1:])
	subject = strings.ToLower(strings.ReplaceAll(subject, " ", ""))
	return name != "" && strings.Contains(subject, strings.ReplaceAll(name, "_", ""))
}

func (b *binding) isShort() bool { return words.Len(b.literal) < shortestPart }

func (p *parameters) findFields(ops []*op) {
	for _, each := range p.bindings {
		isItsValue := func(given *leaf) bool { return given.argument == "value" && given.text == each.literal }
		each.hasField = each.isShort() && slices.ContainsFunc(ops, func(one *op) bool {
			return each.isNamedLike(one.subject) && slices.ContainsFunc(one.leaves, isItsValue)
		})
	}
}

// whole returns the binding for a whole text, or nil. If several have that literal, it takes the one that is named
// like the field, or else the least used.
func (p *parameters) whole(text, subject string) *binding {
	var best *binding
	rank := func(each *binding) int {
		if each.isNamedLike(subject) {
			return -1
		}
		return each.uses
	}
	for _, each := range p.bindings {
		isLiteral := each.literal == text && (!each.hasField || each.isNamedLike(subject))
		isIt := isLiteral || (each.wholeRow == text && text != "")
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

// newPassword makes a parameter for a password that has none, because a password must not be written into the flow.
func (p *parameters) newPassword(field string) *binding {
	name := variableName(cmp.Or(field, "password"))
	if !slices.ContainsFunc(p.all, func(one *parameter) bool { return one.Name == name }) {
		p.all = append(p.all, &parameter{Param: Param{Name: name, Type: "password"}, used: true})
	}
	return &binding{expression: "args." + name}
}

func variableName(text string) string {
	isSeparator := func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) }
	parts := strings.FieldsFunc(strings.ToLower(text), isSeparator)
	for at := 1; at < len(parts); at++ {
		parts[at] = strings.ToUpper(parts[at][:1]) + parts[at][1:]
	}
	return cmp.Or(strings.Join(parts[:min(len(parts), 3)], ""), "value")
}

func isWordy(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// standsAlone reports whether text[from:to] is not part of a longer word or number.
func standsAlone(text string, from, to int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:from])
	first, _ := utf8.DecodeRuneInString(text[from:])
	last, _ := utf8.DecodeLastRuneInString(text[:to])
	after, _ := utf8.DecodeRuneInString(text[to:])
	return (!isWordy(before) || !isWordy(first)) && (!isWordy(last) || !isWordy(after))
}

// spellingsOf returns a literal as it is, and in each way that a URL may encode it.
func spellingsOf(literal string) []string {
	inQuery := url.QueryEscape(literal)
	return []string{literal, url.PathEscape(literal), inQuery, strings.ReplaceAll(inQuery, "+", "%20")}
}

// partAt returns the longest parameter that a text has at an index, the code for it, and its length in the text.
func (p *parameters) partAt(text string, at int) (found *binding, expression string, length int) {
	origin := len(originOfURL.FindString(text))
	for _, each := range p.bindings {
		isShort := each.isShort() && ((each.uses > 0 && !p.inCheck) || strings.ContainsFunc(each.literal, unicode.IsLetter))
		if each.isItem || isShort || (at < origin && !strings.ContainsAny(each.literal, ".:")) {
			continue
		}
		for _, spelled := range spellingsOf(each.literal) {
			if len(spelled) <= length || !strings.HasPrefix(text[at:], spelled) || !standsAlone(text, at, at+len(spelled)) {
				continue
			}
			found, expression, length = each, each.expression, len(spelled)
			isInURL := (origin > 0 || strings.HasPrefix(text, "/")) && at > origin
			if isInURL && (spelled != each.literal || !strings.Contains(spelled, "/")) {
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
		if password := p.passwordAt(text, at); password != "" {
			template, done = template+escape(text[done:at])+"${"+password+"}", at+len(hidden)
			at = done - 1
		} else if found, expression, length := p.partAt(text, at); found != nil {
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

// substitute replaces the literals of parameters in an op's leaves.
func (p *parameters) substitute(one *op) {
	p.substituteLists(one)
	p.inCheck = one.effect == Proves && one.result == ""
	defer func() { p.inCheck = false }()
	isValue := func(text string) bool {
		return slices.ContainsFunc(one.leaves, func(each *leaf) bool { return each.argument == "value" && each.text == text })
	}
	isUnusedNumber := func(known *parameter) bool { return known.Type == "number" && !known.used }
	for _, each := range one.leaves {
		// A field's name may equal the value put into it, and a count may equal a typed number, only by chance.
		isFieldName := each.argument == "name" && isValue(each.text)
		isCount := each.number && each.argument != "args" && one.script == "" && !slices.ContainsFunc(p.all, isUnusedNumber)
		if each.template != "" || isFieldName || isCount {
			continue
		}
		if found := p.whole(each.text, cmp.Or(one.subject, each.argument)); found != nil {
			each.become(found.expression)
		} else if !each.number && each.argument != "pattern" {
			p.takeSite(each)
			each.template = p.within(each.text, inTemplate)
		}
		// A step is named after its address, which must not keep the value that a parameter had.
		if label, isText := one.label[0].(string); isText && each.argument == "url" && each.template != "" {
			one.label[0] = &leaf{text: label, template: p.within(label, inTemplate)}
		}
	}
}

// takeSite makes a URL relative to a parameter that holds only its site. The site then works with or without a slash.
func (p *parameters) takeSite(address *leaf) {
	origin := originOfURL.FindString(address.text)
	rest := address.text[len(origin):]
	if origin == "" || strings.HasPrefix(rest, "//") {
		return
	}
	for _, each := range p.bindings {
		if !each.isItem && strings.TrimSuffix(each.literal, "/") == origin {
			address.text, address.base, each.owner.used = cmp.Or(rest, "/"), each.expression, true
			return
		}
	}
}

// isFixedList reports whether separate steps, and no loop, use the items of a list parameter.
func (p *parameters) isFixedList(one *parameter) bool {
	isUsedItem := func(each *binding) bool { return each.owner == one && each.uses > 0 }
	return one.Type == "list" && !one.looped && slices.ContainsFunc(p.bindings, isUsedItem)
}

// lengthChecks returns code that refuses a fixed list with another number of items.
func (p *parameters) lengthChecks() (code string) {
	const check = "if (args.%[1]s.length !== %[2]d) throw new Error(\"%[1]s needs %[2]d items\");\n"
	for _, one := range p.all {
		if p.isFixedList(one) {
			code += fmt.Sprintf(check, one.Name, len(itemsOf(one.Example)))
		}
	}
	return code
}

// substituteLists replaces a whole list or object that equals a parameter, such as the options of one select.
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
			isSame := func(a, b *leaf) bool { return a.text == b.text && a.template == "" }
			if slices.EqualFunc(one.leaves[first:last], sample.leaves, isSame) {
				one.shape, known.used = one.shape[:from]+hole+one.shape[from+len(shape):], true
				one.leaves = slices.Replace(one.leaves, first, last, &leaf{template: "${args." + known.Name + "}"})
			}
		}
	}
}

// substituteInCode replaces literals in a script's strings. `renamed` maps other strings to the code for them.
func (p *parameters) substituteInCode(code string, renamed map[string]string) string {
	for _, one := range p.all {
		var items []string
		for _, item := range itemsOf(one.Example) {
			items = append(items, `["']?`+regexp.QuoteMeta(item.String())+`["']?`)
		}
		// Brackets after a name or another bracket would be an index, not a list.
		list := regexp.MustCompile(`(of\s+|[=(,:]\s*)\[\s*` + strings.Join(items, `\s*,\s*`) + `,?\s*\]`)
		if items != nil && list.MatchString(code) {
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
			if json.Unmarshal([]byte(`"`+toJSONString.Replace(inner)+`"`), &text) != nil {
				return token
			}
			if renamed[text] != "" {
				return renamed[text]
			}
			if found := p.whole(text, ""); found != nil {
				return found.expression
			}
			if template := p.within(text, inTemplate); template != "" {
				return (&leaf{text: text, template: template}).code()
			}
		}
		return token
	})
}

// checkUsed returns an error for a parameter, or an item of one, that no step uses.
func (p *parameters) checkUsed(ops []*op) error {
	for _, one := range p.all {
		isLeft := func(each *binding) bool { return each.owner == one && each.uses == 0 }
		isTaken := func(each *binding) bool { return each.owner == one && each.uses > 0 }
		// An item that no step uses would be ignored in every replay.
		missed := one.Name
		if at := slices.IndexFunc(p.bindings, isLeft); at >= 0 && !one.looped && slices.ContainsFunc(p.bindings, isTaken) {
			missed = strings.TrimPrefix(p.bindings[at].expression, "args.")
		} else if one.used {
			continue
		}
		var values []string
		for _, each := range ops {
			for _, found := range each.leaves {
				if text := words.Quote(found.text); found.argument != "name" && found.text != "" && !slices.Contains(values, text) {
					values = append(values, text)
				}
			}
		}
		return fault.New(fault.InvalidArguments,
			"no step of this run used the value given for %s. Nothing was saved.", missed).
			Show("The run's values: " + words.Clip(strings.Join(values, ", "), 1500)).
			Advise("params maps each name to the literal as it was typed, chosen or opened.")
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
