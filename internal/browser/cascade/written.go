package cascade

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// sheetToken matches what has to be stepped over as a whole, and the characters that give a sheet its structure.
	sheetToken = regexp.MustCompile(`(?s)/\*.*?\*/|url\([^)"']*\)|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|` +
		`//[^\n]*|#\{[^}]*\}|\\.|[{};]`)
	// buildMark matches what Vue, Svelte and Astro add to a selector, or remove from it.
	buildMark = regexp.MustCompile(`\[data-(v|astro-cid)-[\w-]+\]|\.(svelte|s)-\w{6,}|` +
		`::?(v-)?(deep|global|slotted|is|where)\b`)
	moduleClass = regexp.MustCompile(`\._([\w-]+)_\w{5}_\d+`)
	word        = regexp.MustCompile(`[\w-]+|\*`)
	lineEnds    = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	importRule  = regexp.MustCompile(`^@(?:import|use|forward)\s+(?:url\()?["']?([^"')\s]+)`)
)

// Written is a style sheet as its author wrote it, in CSS, SCSS or Less.
type Written struct {
	// Imports are the paths of the sheets that it takes in.
	Imports      []string
	declarations []Declaration
}

// ParseWritten finds the declarations of a sheet. It needs no valid sheet, since it is used only to find lines.
func ParseWritten(text string) Written {
	text = lineEnds.Replace(text)
	var sheet Written
	var blocks []Declaration
	var around Declaration
	statement, firstLine, line, end := "", 0, 1, 0
	add := func(piece string, counts bool) {
		if trimmed := strings.TrimLeft(piece, " \t\r\n"); counts && (statement != "" || trimmed != "") {
			if statement == "" {
				firstLine = line + strings.Count(piece[:len(piece)-len(trimmed)], "\n")
			}
			statement += piece[:min(len(piece), longestStatement-len(statement))]
		}
		line += strings.Count(piece, "\n")
	}
	for _, span := range sheetToken.FindAllStringIndex(text, -1) {
		add(text[end:span[0]], true)
		token := text[span[0]:span[1]]
		end = span[1]
		switch token {
		case "{":
			blocks = append(blocks, around)
			around = around.entering(strings.TrimSpace(statement))
		case "}", ";":
			sheet.add(around, strings.TrimSpace(statement), firstLine)
			if token == "}" && len(blocks) > 0 {
				around, blocks = blocks[len(blocks)-1], blocks[:len(blocks)-1]
			}
		default:
			add(token, token[0] != '/')
			continue
		}
		statement = ""
	}
	return sheet
}

// longestStatement also ends the growth of nested lists of selectors, which multiply at each depth.
const longestStatement = 4000

func (d Declaration) entering(header string) Declaration {
	copies := 1 + strings.Count(header, ",") + strings.Count(header, "&")
	size := len(d.Selector)*copies + len(header)*(1+strings.Count(d.Selector, ","))
	switch {
	case len(d.Conditions)+size > longestStatement:
		d.Selector = ""
	case strings.HasPrefix(header, "@media") || strings.HasPrefix(header, "@container"):
		d.Conditions += " " + header
	case !strings.HasPrefix(header, "@"):
		var selectors []string
		for outer := range strings.SplitSeq(d.Selector, ",") {
			for inner := range strings.SplitSeq(header, ",") {
				selectors = append(selectors, Nest(strings.TrimSpace(outer), inner))
			}
		}
		d.Selector = strings.Join(selectors, ",")
	}
	return d
}

func (w *Written) add(around Declaration, statement string, line int) {
	if imported := importRule.FindStringSubmatch(statement); imported != nil {
		w.Imports = append(w.Imports, imported[1])
	} else if name, value, isDeclaration := strings.Cut(statement, ":"); isDeclaration {
		around.Name, around.Value, around.Line = strings.TrimSpace(name), importantMark.ReplaceAllString(value, ""), line
		w.declarations = append(w.declarations, around)
	}
}

// wordsOf keeps of a selector or a value what a build leaves as it is.
func wordsOf(text string) []string {
	text = moduleClass.ReplaceAllString(buildMark.ReplaceAllString(text, " "), ".$1")
	return word.FindAllString(strings.ToLower(text), -1)
}

func hasSameWords(a, b string) bool { return slices.Equal(wordsOf(a), wordsOf(b)) }

// LineOf returns the line that a declaration was built from, or 0. isExact is true if that has the same value too.
func (w Written) LineOf(built *Declaration) (line int, isExact bool) {
	best := 0
	distance := func(line int) int { return max(line-built.Line, built.Line-line) }
	for _, each := range w.declarations {
		if !strings.EqualFold(each.Name, built.Name) || !each.selects(built.Selector) {
			continue
		}
		hasValue := hasSameWords(each.Value, built.Value)
		// Only a variable, a function or a sum can have come to another value.
		if !hasValue && !strings.ContainsAny(each.Value, "$@(*+/") {
			continue
		}
		score := 1 + 2*rankOf(hasValue) + rankOf(hasSameWords(each.Conditions, built.Conditions))
		if score > best || (score == best && distance(each.Line) < distance(line)) {
			best, line, isExact = score, each.Line, hasValue
		}
	}
	return line, isExact
}

func (d Declaration) selects(selector string) bool {
	isSame := func(written string) bool { return hasSameWords(written, selector) }
	return isSame(d.Selector) || slices.ContainsFunc(strings.Split(d.Selector, ","), isSame)
}
