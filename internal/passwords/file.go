package passwords

import (
	"bytes"
	"regexp"
)

// userInfoInFile is like userInfo. It allows the backslash with which a PDF escapes a bracket.
var userInfoInFile = regexp.MustCompile(`https?://[^\s/?#:[` + quotes + `]*:([^\s/?#` + quotes + `]+)@`)

// OverwriteInFile replaces the password of each URL in a PDF or an MHTML file with asterisks. The length stays the
// same, because a PDF has a table of offsets.
func OverwriteInFile(content []byte) {
	// MHTML wraps long lines, also within a URL.
	const softBreak = "=\r\n"
	lines := bytes.Split(content, []byte(softBreak))
	joined := bytes.Join(lines, nil)
	for _, match := range userInfoInFile.FindAllSubmatchIndex(joined, -1) {
		if password := joined[match[2]:match[3]]; !notPassword.Match(password) {
			copy(password, bytes.Repeat([]byte("*"), len(password)))
		}
	}
	// Each line is a part of content.
	for _, line := range lines {
		joined = joined[copy(line, joined):]
	}
}
