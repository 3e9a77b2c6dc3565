package batch

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"qz/internal/passwords"
	"qz/internal/session"
	"qz/internal/table"
	"qz/skills"
)

var (
	// passwordName matches an input, a column or an object's key that holds a password, whatever its declared type.
	passwordName = regexp.MustCompile(`(?i)(password|passwd|passphrase|pwd)\W*$`)
	// decimalZeros matches a number that ends in zeros which change nothing, and which spreadsheets add and drop.
	decimalZeros = regexp.MustCompile(`^(-?\d+)\.0+$|^(-?\d+\.\d*[1-9])0+$`)
	numericDate  = regexp.MustCompile(`^(\d{1,4})[-/.](\d{1,2})[-/.](\d{1,4})$`)
	// leadingZeros matches the start of an id or a phone number that a spreadsheet drops.
	leadingZeros = regexp.MustCompile(`^\+?0*(\d+)$`)
)

// HoldsPassword reports whether an argument of a Skill is a password, or has one inside.
func HoldsPassword(skill *skills.Skill, argument table.Cell) bool {
	args := table.Row{argument}
	// On a command line, an object is still a text.
	for _, input := range skill.Intake {
		if value, err := input.Read([]byte(argument.Value)); input.ID == argument.Column && err == nil {
			args[0].Value = table.Value(value)
		}
	}
	_, found := withoutPasswords(skill, args)
	return len(found) > 0
}

// withoutPasswords returns a Skill's arguments with each password hidden, and those passwords.
func withoutPasswords(skill *skills.Skill, args table.Row) (safe table.Row, found []string) {
	var hide func(cell table.Cell, isPassword bool) table.Value
	hide = func(cell table.Cell, isPassword bool) table.Value {
		var object table.Row
		var list []json.RawMessage
		text := cell.Value.String()
		isScalar := cell.Value.IsText() || cell.Value.IsNumber()
		switch {
		case isScalar && (isPassword || passwordName.MatchString(cell.Column)):
			found = append(found, text)
			return table.Text(passwords.Hidden)
		case cell.Value.IsText():
			if hidden := passwords.HideInText(text); hidden != text {
				written, decoded := passwords.InURL(text)
				found = append(found, written, decoded)
				return table.Text(hidden)
			}
		case json.Unmarshal(cell.Value, &list) == nil:
			for at, item := range list {
				list[at] = json.RawMessage(hide(table.Cell{Column: cell.Column, Value: table.Value(item)}, false))
			}
			encoded, _ := json.Marshal(list)
			return encoded
		case object.UnmarshalJSON(cell.Value) == nil:
			for at, member := range object {
				object[at].Value = hide(member, false)
			}
			encoded, _ := object.MarshalJSON()
			return encoded
		}
		return cell.Value
	}
	for _, cell := range args {
		isPassword := slices.ContainsFunc(skill.Intake, func(input skills.Input) bool {
			return input.ID == cell.Column && input.Type == "password"
		})
		safe = append(safe, table.Cell{Column: cell.Column, Value: hide(cell, isPassword)})
	}
	return safe, found
}

// Conceal hides the row's passwords in a text.
func (r Row) Conceal(text string) string {
	return session.Conceal(passwords.HideInText(text), r.passwords)
}

// digestOf returns a digest of arguments, in which each text is first respelled.
// Ledgers store these digests, so a change here needs a new ledger format.
func digestOf(args table.Row, respell func(string) string) string {
	values := map[string]any{}
	for _, cell := range args {
		// A password that is added, changed or moved to a flag does not make another row.
		if cell.Value.String() == passwords.Hidden {
			continue
		}
		var value any
		decoder := json.NewDecoder(bytes.NewReader(cell.Value))
		decoder.UseNumber()
		_ = decoder.Decode(&value) // A cell always holds valid JSON.
		values[cell.Column] = normalized(value, respell)
	}
	encoded, _ := json.Marshal(values)
	return fmt.Sprintf("%.16x", sha256.Sum256(encoded))
}

func normalized(value any, respell func(string) string) any {
	switch value := value.(type) {
	case string:
		return respell(value)
	case json.Number:
		return respell(decimalZeros.ReplaceAllString(value.String(), "$1$2"))
	case []any:
		for at, item := range value {
			value[at] = normalized(item, respell)
		}
	case map[string]any:
		for key, member := range value {
			value[key] = normalized(member, respell)
		}
	}
	return value
}

// exactText leaves out only what nobody can see.
func exactText(text string) string { return strings.Join(strings.Fields(norm.NFC.String(text)), " ") }

// looseText also leaves out what a spreadsheet changes when it saves a file: case, zeros and the order of a date.
func looseText(text string) string {
	text = strings.ToLower(exactText(text))
	if date := numericDate.FindStringSubmatch(text); date != nil {
		var parts []int
		for _, digits := range date[1:] {
			number, _ := strconv.Atoi(digits)
			parts = append(parts, number%100)
		}
		return fmt.Sprint(slices.Sorted(slices.Values(parts)))
	}
	return leadingZeros.ReplaceAllString(decimalZeros.ReplaceAllString(text, "$1$2"), "$1")
}
