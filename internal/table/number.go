package table

import (
	"cmp"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

var (
	// writtenNumber matches a number as a page shows it. Its sign may be on either side of a currency symbol.
	writtenNumber = regexp.MustCompile(
		`^([-−+]?)(?:[A-Z]{0,2}\p{Sc}|[A-Z]{3} )? ?([-−]?)([\d.,' ]*\d) ?(?:\p{Sc}|%| [A-Z]{3})?$`)
	// A single comma before three digits separates thousands, and a single point is a decimal point.
	decimalPoint = regexp.MustCompile(`^(\d*|[1-9]\d{0,2}(,\d\d)*([,' ]\d{3})+)(\.\d+)?$`)
	decimalComma = regexp.MustCompile(`^(\d+|[1-9]\d{0,2}([.' ]\d{3})+)(,\d+)?$`)
	plainNumber  = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?$`)

	oddSpaces        = strings.NewReplacer("\u00a0", " ", "\u202f", " ", "’", "'")
	fromDecimalPoint = strings.NewReplacer(",", "", "'", "", " ", "")
	fromDecimalComma = strings.NewReplacer(".", "", "'", "", " ", "", ",", ".")
)

// exactDigits is how many decimal digits a float64, and so a spreadsheet, holds exactly.
const exactDigits = 15

// number is a float together with its digits, which order the numbers that a float cannot tell apart.
type number struct {
	approx float64
	digits string
}

// IsPlainNumber reports whether text is a number with no grouping, exponent or leading zero.
func IsPlainNumber(text string) bool { return plainNumber.MatchString(text) }

// LooksLikeNumber reports whether text is a number as a page may show it, such as -$1,204.50.
func LooksLikeNumber(text string) bool {
	_, ok := readNumber(text)
	return ok
}

// FitsFloat reports whether a float64 holds all the digits of a number.
func FitsFloat(digits string) bool {
	mantissa, _, _ := strings.Cut(strings.ToLower(digits), "e")
	_, err := strconv.ParseFloat(digits, 64)
	return err == nil && len(strings.TrimLeft(strings.Replace(mantissa, ".", "", 1), "-0")) <= exactDigits
}

func (v Value) number() (number, bool) {
	if v.IsNumber() {
		return numberOf(string(v))
	}
	if !v.IsText() || len(v) > 64 {
		return number{}, false
	}
	return readNumber(v.String())
}

func numberOf(digits string) (number, bool) {
	approx, err := strconv.ParseFloat(digits, 64)
	return number{approx, digits}, err == nil
}

func readNumber(text string) (number, bool) {
	if IsPlainNumber(text) {
		return numberOf(text)
	}
	parts := writtenNumber.FindStringSubmatch(strings.TrimSpace(oddSpaces.Replace(text)))
	if parts == nil {
		return number{}, false
	}
	sign := ""
	if strings.ContainsAny(parts[1]+parts[2], "-−") {
		sign = "-"
	}
	switch digits := parts[3]; {
	case decimalPoint.MatchString(digits):
		return numberOf(sign + fromDecimalPoint.Replace(digits))
	case decimalComma.MatchString(digits):
		return numberOf(sign + fromDecimalComma.Replace(digits))
	}
	return number{}, false
}

func (n number) compare(other number) int {
	order := cmp.Compare(n.approx, other.approx)
	if order != 0 || n.approx == 0 || max(len(n.digits), len(other.digits)) <= exactDigits {
		return order
	}
	a, _ := new(big.Rat).SetString(n.digits)
	b, _ := new(big.Rat).SetString(other.digits)
	if a == nil || b == nil {
		return 0
	}
	return a.Cmp(b)
}
