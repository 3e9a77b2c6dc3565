package durable

import (
	"regexp"
	"testing"
)

func TestOnlyWhatChangesIsLeftOutOfAName(t *testing.T) {
	for _, each := range []struct{ name, badge, later, other string }{
		{"Issues 12", "12", "Issues", "Issues closed"},
		{"Comments (3)", "", "Comments (1,204)", "Comments (all)"},
		{"5 Commits", "", "6 Commits", "5 Branches"},
		{"Backup 2026-12-31", "", "Backup 2027-01-04", "Backup notes"},
		{"Export of Mar 9, 2026", "", "Export of April 10, 2026", "Export of everything"},
		{"Saved at 9:41 PM", "", "Saved at 10:02 AM", "Saved at home"},
		{"Edited 3 days ago", "", "Edited yesterday", "Edited by Ada"},
		{"Copy commit 4f2a91c", "", "Copy commit 0be77d1", "Copy commit message"},
		{"Invoice 2026001 (PDF)", "", "Invoice 2026002 (PDF)", "Invoice 2026001 (CSV)"},
	} {
		parts := Split(each.name, each.badge)
		// The patterns mean the same in Go as in JavaScript.
		pattern := regexp.MustCompile(parts.Pattern())
		if !pattern.MatchString(each.name) || !pattern.MatchString(each.later) || pattern.MatchString(each.other) {
			t.Errorf("%q gives %s", each.name, pattern)
		}
	}
	for _, name := range []string{
		"Heading 2", "Order 77", "Python 3 (ipykernel)", "Pay $25.00", "Market 12", "Deface", "#41", "2026-12-31",
	} {
		if parts := Split(name, ""); parts != nil {
			t.Errorf("%q gives %s, and should stay as it is", name, parts.Pattern())
		}
	}
}
