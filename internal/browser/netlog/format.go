package netlog

import (
	"math"
	"regexp"
	"strconv"
	"strings"
)

var formatCode = regexp.MustCompile(`%[sdifoOc%]`)

// Format joins the arguments of a console call as the browser's console does, with its %s and other codes applied.
func Format(arguments []string) string {
	if len(arguments) < 2 {
		return strings.Join(arguments, "")
	}
	rest := arguments[1:]
	text := formatCode.ReplaceAllStringFunc(arguments[0], func(code string) string {
		if code == "%%" {
			return "%"
		} else if len(rest) == 0 {
			return code
		}
		value := rest[0]
		rest = rest[1:]
		number, err := strconv.ParseFloat(value, 64)
		switch {
		case code == "%c":
			return ""
		case (code == "%d" || code == "%i") && err == nil:
			return strconv.FormatFloat(math.Trunc(number), 'f', -1, 64)
		}
		return value
	})
	return strings.Join(append([]string{text}, rest...), " ")
}
