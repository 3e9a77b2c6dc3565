package model

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"
)

// decode reads an event's JSON. A field of an unexpected type is left empty, and is no error, because many services
// follow a format only roughly.
func decode(data string, event any) error {
	err := json.Unmarshal([]byte(data), event)
	if _, wrongType := errors.AsType[*json.UnmarshalTypeError](err); wrongType {
		return nil
	}
	return err
}

// looseString decodes a JSON string as its value, and other JSON as its source text. This accepts, for example, a
// call's arguments as an object and its ID as a number.
type looseString string

func (s *looseString) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) != nil {
		text = string(data)
	}
	*s = looseString(text)
	return nil
}

// looseInt decodes 3, 3.0 and "3" alike, and anything that is not a number as 0.
type looseInt int

func (n *looseInt) UnmarshalJSON(data []byte) error {
	number, _ := strconv.ParseFloat(strings.Trim(string(data), `"`), 64)
	*n = looseInt(number)
	return nil
}

// stringField returns a field's value if it is a string, and "" otherwise.
func stringField(from object, field string) string {
	text, _ := from[field].(string)
	return text
}
