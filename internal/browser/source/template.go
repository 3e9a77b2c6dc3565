package source

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

var (
	styleBlock    = regexp.MustCompile(`(?ms)^\s*<style\b[^>]*>(.*?)</style>`)
	interpolation = regexp.MustCompile(`(?s)\{\{.*?\}\}`)
	voidTags      = strings.Fields("area base br col embed hr img input link meta source track wbr")
)

// StylesIn returns a single-file component with only its style blocks left, on the lines where they are.
func StylesIn(component string) string {
	var kept strings.Builder
	end := 0
	for _, span := range styleBlock.FindAllStringSubmatchIndex(component, -1) {
		kept.WriteString(strings.Repeat("\n", strings.Count(component[end:span[2]], "\n")) + component[span[2]:span[3]])
		end = span[3]
	}
	return kept.String()
}

// Rendered is an element or a component that a Vue template has rendered.
type Rendered struct {
	Tag        string            `json:"tag"`
	Attributes map[string]string `json:"attributes"`
	// Props names what the template gave it, listeners too. It is nil if that is not known.
	Props []string `json:"props"`
	Text  string   `json:"text"`
	// Parent is the element around it, if the same template rendered that.
	Parent *Rendered `json:"parent"`
}

type templateTag struct {
	html.Token
	line   int
	parent *templateTag
	// texts are those directly inside it.
	texts []string
}

// LineInTemplate returns the line of the one tag in a Vue file that can have rendered something. Vue keeps no lines,
// so it returns 0 if several tags can have.
func LineInTemplate(component string, rendered Rendered) int {
	tags := slices.DeleteFunc(templateTags(component), func(tag *templateTag) bool { return !tag.fits(&rendered) })
	// A tag that accounts for all that was rendered is the one, unless another does too.
	if len(tags) > 1 {
		tags = slices.DeleteFunc(tags, func(tag *templateTag) bool { return !tag.explains(&rendered) })
	}
	if len(tags) != 1 {
		return 0
	}
	return tags[0].line
}

func templateTags(component string) (tags []*templateTag) {
	// An expression may hold a "<".
	component = interpolation.ReplaceAllStringFunc(component, func(code string) string {
		return "{{" + strings.Repeat("\n", strings.Count(code, "\n")) + "}}"
	})
	var open *templateTag
	tokens := html.NewTokenizer(strings.NewReader(component))
	for line := 1; tokens.Next() != html.ErrorToken; {
		raw := string(tokens.Raw())
		tag := &templateTag{Token: tokens.Token(), line: line, parent: open}
		line += strings.Count(raw, "\n")
		switch {
		case tag.Type == html.SelfClosingTagToken:
			tokens.NextIsNotRawText()
			tags = append(tags, tag)
		case tag.Type == html.StartTagToken:
			tags = append(tags, tag)
			if !slices.Contains(voidTags, tag.Data) || !strings.HasPrefix(raw, "<"+tag.Data) {
				open = tag
			}
		case open != nil && tag.Type == html.EndTagToken && tag.Data == open.Data:
			open = open.parent
		case open != nil && tag.Type == html.TextToken:
			open.texts = append(open.texts, interpolation.Split(tag.Data, -1)...)
		}
	}
	return tags
}

// plainName makes the spellings of one name equal, such as OrderRow and order-row.
func plainName(name string) string { return strings.ToLower(strings.ReplaceAll(name, "-", "")) }

// propOf returns the prop that an attribute gives, or "" for a directive. It is bound if its value is an expression.
func propOf(attribute string) (prop string, isBound bool) {
	attribute, _, _ = strings.Cut(attribute, ".")
	for _, form := range [][2]string{{":", ""}, {"v-bind:", ""}, {"@", "on"}, {"v-on:", "on"}} {
		if name, found := strings.CutPrefix(attribute, form[0]); found && !strings.Contains(name, "[") {
			return form[1] + plainName(name), true
		}
	}
	if strings.HasPrefix(attribute, "v-") || strings.ContainsAny(attribute, "#[") || attribute == "" {
		return "", true
	}
	return plainName(attribute), false
}

// fits reports whether nothing rules the tag out.
func (t *templateTag) fits(rendered *Rendered) bool {
	if plainName(t.Data) != plainName(rendered.Tag) {
		return false
	}
	for _, attribute := range t.Attr {
		prop, isBound := propOf(attribute.Key)
		isGiven := func(given string) bool { return strings.HasPrefix(plainName(given), prop) }
		if prop == "" || prop == "key" || prop == "ref" || prop == "style" {
			continue
		}
		if rendered.Props != nil && !slices.ContainsFunc(rendered.Props, isGiven) {
			return false
		}
		if !isBound && !rendered.has(prop, attribute.Val) {
			return false
		}
	}
	for _, text := range t.texts {
		if !strings.Contains(rendered.Text, strings.Join(strings.Fields(text), "")) {
			return false
		}
	}
	// A component, a slot or a <template> between two tags says nothing about the elements.
	if t.parent == nil || rendered.Parent == nil || t.parent.Data != strings.ToLower(rendered.Parent.Tag) {
		return true
	}
	return t.parent.fits(rendered.Parent)
}

func (r *Rendered) has(prop, value string) bool {
	for name, given := range r.Attributes {
		if plainName(name) == prop {
			classes := strings.Fields(given)
			isMissing := func(class string) bool { return !slices.Contains(classes, class) }
			return given == value || (prop == "class" && !slices.ContainsFunc(strings.Fields(value), isMissing))
		}
	}
	return prop == "value"
}

// explains reports whether the tag can be behind all the classes and listeners, and has the right parent.
func (t *templateTag) explains(rendered *Rendered) bool {
	given := map[string]bool{}
	for _, attribute := range t.Attr {
		prop, isBound := propOf(attribute.Key)
		given[prop] = true
		if prop == "class" && !isBound && !slices.ContainsFunc(t.Attr, bindsClass) &&
			len(strings.Fields(attribute.Val)) != len(strings.Fields(rendered.Attributes["class"])) {
			return false
		}
	}
	spreads := slices.ContainsFunc(t.Attr, bindsObject)
	if !spreads && ((rendered.Attributes["class"] != "" && !given["class"]) ||
		(slices.Contains(rendered.Props, "onClick") && !given["onclick"])) {
		return false
	}
	if t.parent == nil || rendered.Parent == nil || t.parent.DataAtom == 0 {
		return true
	}
	isStandIn := t.parent.Data == "template" || t.parent.Data == "slot"
	return isStandIn || t.parent.Data == strings.ToLower(rendered.Parent.Tag)
}

func bindsClass(attribute html.Attribute) bool { return strings.HasSuffix(attribute.Key, ":class") }

func bindsObject(attribute html.Attribute) bool {
	return attribute.Key == "v-bind" || attribute.Key == "v-on"
}
