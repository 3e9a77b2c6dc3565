package flow

import (
	"regexp"
	"slices"
	"strings"
)

var (
	stepStart = regexp.MustCompile("^(\\s*)(const \\w+ = )?await qz\\.step\\((\"(?:\\\\.|[^\"\\\\])*\"|`[^`]*`),")
	// oneCall is a step's function as the compiler writes it: one expression, with no block.
	oneCall      = regexp.MustCompile(`^\s*(?:async )?\(\) =>\s+([^{\s](?s:.*?)),?\s*\);\s*$`)
	checkInCode  = regexp.MustCompile(`\.(wait|waitForURL|extract|check|runSkill)\(`)
	expectInCode = regexp.MustCompile(`\bqz\.call\(\s*["'](expect|extract|run_skill)["']`)
	tabInCode    = regexp.MustCompile(`\b(\w+)\.(?:locator\(|goto\(|tabRef\b)`)
	plainText    = regexp.MustCompile(`"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'`)
	templateText = regexp.MustCompile("(`|\\})(?:\\\\.|[^`\\\\$]|\\$[^{`])*\\$?(`|\\$\\{)")
	variableUse  = regexp.MustCompile(`(^|[^.\w])([A-Za-z_]\w*(?:\.\w+|\[\w+\])*)(\s*[:(])?`)
	// givenInCode finds the expression that a query's field, or an action's value, is given.
	givenInCode = regexp.MustCompile("(?:\\b(name|text|row)(?:: |\\b)|\\.(fill|type|select|paste)\\()" +
		"(`[^`]*`|[A-Za-z_][\\w.\\[\\]]*)?(?:,| \\}|\\))")
)

// statement is one `await qz.step(…);` of a flow.
type statement struct {
	// from and to are its lines, from 0. `to` is the first line after it.
	from, to int
	indent   string
	// keepsValue is true if a variable takes the step's value.
	keepsValue bool
	// call is what the step does, or "" if that is more than one expression.
	call string
}

// statementAt returns the step that begins in a line, counted from 1.
func statementAt(lines []string, line int) (found statement, isOne bool) {
	if line < 1 || line > len(lines) {
		return found, false
	}
	start := stepStart.FindStringSubmatch(lines[line-1])
	if start == nil {
		return found, false
	}
	found = statement{from: line - 1, indent: start[1], keepsValue: start[2] != ""}
	for at := found.from; at < len(lines); at++ {
		isLast := at == found.from || strings.TrimRight(lines[at], ");}") == found.indent
		if isLast && strings.HasSuffix(lines[at], ");") {
			found.to = at + 1
			whole := strings.Join(lines[found.from:found.to], "\n")
			if call := oneCall.FindStringSubmatch(whole[len(start[0]):]); call != nil {
				found.call = call[1]
			}
			return found, true
		}
	}
	return found, false
}

// isCheck is true for a step that checks something. A locator's check() ticks a box, and is none.
func (s statement) isCheck() bool {
	code := strings.ReplaceAll(plainText.ReplaceAllString(s.call, `""`), ").check(", "")
	return checkInCode.MatchString(code) || expectInCode.MatchString(s.call)
}

// variablesIn lists the variables that an expression reads, such as args.title or item.name.
func variablesIn(code string) (names []string) {
	code = plainText.ReplaceAllString(code, `""`)
	var outside strings.Builder
	for at, part := range strings.Split(code, "`") {
		if at%2 == 1 {
			part = templateText.ReplaceAllString("`"+part+"`", " ")
		}
		outside.WriteString(part + " ")
	}
	for _, use := range variableUse.FindAllStringSubmatch(outside.String(), -1) {
		isWord := slices.Contains([]string{"await", "async", "new", "true", "false", "null"}, use[2])
		if use[3] == "" && !isWord && !slices.Contains(names, use[2]) {
			names = append(names, use[2])
		}
	}
	return names
}
