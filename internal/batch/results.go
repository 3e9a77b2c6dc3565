package batch

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"qz/internal/runsummary"
	"qz/internal/table"
	"qz/internal/table/sheet"
	"qz/internal/words"
)

var resultColumns = []string{"row", "outcome", "why", "result", "started", "report"}

// String returns a line for the terminal.
func (o Outcome) String() string {
	return words.Join(": ", o.Label(), o.stateInWords(), o.Entry.Why)
}

func (o Outcome) stateInWords() string {
	if o.Earlier {
		return fmt.Sprintf("%s since %s", o.Entry.State, o.Entry.Time.Local().Format("2006-01-02 15:04"))
	}
	return string(o.Entry.State)
}

// Tally counts the rows in each state, as in "3 done (2 of them earlier), 1 in doubt".
func (b *Batch) Tally() string {
	var parts []string
	for _, state := range []State{Done, Failed, InDoubt, NotRun} {
		earlier := 0
		for _, outcome := range b.Outcomes {
			if outcome.Earlier && outcome.Entry.State == state {
				earlier++
			}
		}
		if count := b.Count(state); earlier > 0 {
			parts = append(parts, fmt.Sprintf("%d %s (%d from earlier, not repeated)", count, state, earlier))
		} else if count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, state))
		}
	}
	return words.Join(", ", parts...)
}

// WriteTable writes a CSV file with a line for each row: its outcome, its own inputs, and what the Skill returned.
func (b *Batch) WriteTable(to io.Writer) error {
	var rows []table.Row
	for _, outcome := range b.Outcomes {
		row := table.Row{
			{Column: "row", Value: table.Value(strconv.Itoa(outcome.Number))},
			{Column: "outcome", Value: table.Text(string(outcome.Entry.State))},
			{Column: "why", Value: table.Text(outcome.Entry.Why)},
			{Column: "result", Value: table.Value(outcome.Result)},
			{Column: "report", Value: table.Text(outcome.Report)},
		}
		if outcome.Entry.State != NotRun {
			row = append(row, table.Cell{Column: "started", Value: table.Text(outcome.Entry.Time.Format(time.RFC3339))})
		}
		for _, cell := range outcome.Shown {
			if slices.Contains(resultColumns, cell.Column) {
				cell.Column = "input " + cell.Column
			}
			row = append(row, cell)
		}
		rows = append(rows, row)
	}
	inputs := slices.DeleteFunc(table.ColumnsOf(rows), func(name string) bool {
		return slices.Contains(resultColumns, name)
	})
	return export(to, "csv", slices.Concat(resultColumns[:2], inputs, resultColumns[2:]), rows)
}

// WriteMarkdown writes the tally, and a list of the first rows that went wrong.
func (b *Batch) WriteMarkdown(to io.Writer, skill string) error {
	const listed = 50
	text := fmt.Sprintf("### `%s`, %s: %s\n\n", skill, words.Count(len(b.Outcomes), "row"), b.Tally())
	wrong := b.WentWrong()
	for _, outcome := range wrong[:min(len(wrong), listed)] {
		row, why := runsummary.CodeSpan(outcome.Label()), runsummary.CodeSpan(outcome.Entry.Why)
		text += "- " + words.Join(": ", row, outcome.stateInWords(), why) + "\n"
	}
	_, err := io.WriteString(to, text)
	return err
}

// WentWrong returns the rows that failed or are in doubt.
func (b *Batch) WentWrong() []Outcome {
	return slices.DeleteFunc(slices.Clone(b.Outcomes), func(outcome Outcome) bool {
		return outcome.Entry.State != Failed && outcome.Entry.State != InDoubt
	})
}

func export(to io.Writer, format string, columns []string, rows []table.Row) error {
	each := func(visit func(table.Row) error) (err error) {
		for _, row := range rows {
			err = cmp.Or(err, visit(row))
		}
		return err
	}
	_, err := sheet.Export(to, format, sheet.Source{Columns: columns, Each: each})
	return err
}

type junitSuite struct {
	Name     string     `xml:"name,attr"`
	Tests    int        `xml:"tests,attr"`
	Failures int        `xml:"failures,attr"`
	Errors   int        `xml:"errors,attr"`
	Skipped  int        `xml:"skipped,attr"`
	Rows     []junitRow `xml:"testcase"`
}

type junitRow struct {
	Name    string       `xml:"name,attr"`
	Skill   string       `xml:"classname,attr"`
	Seconds string       `xml:"time,attr"`
	Failure *junitRemark `xml:"failure"`
	Error   *junitRemark `xml:"error"`
	Skipped *junitRemark `xml:"skipped"`
	Report  string       `xml:"system-out,omitempty"`
}

type junitRemark struct {
	Message string `xml:"message,attr"`
}

// WriteJUnit writes a test case for each row. A row that was done earlier is skipped, and one that was never run is an
// error, so that a batch which stopped early does not look green.
func (b *Batch) WriteJUnit(to io.Writer, skill string) error {
	suite := junitSuite{Name: skill, Tests: len(b.Outcomes)}
	for _, outcome := range b.Outcomes {
		row := junitRow{
			Name: outcome.Label(), Skill: skill, Seconds: fmt.Sprintf("%.3f", outcome.Took.Seconds()), Report: outcome.Report,
		}
		remark := &junitRemark{words.Join(": ", outcome.stateInWords(), outcome.Entry.Why)}
		switch state := outcome.Entry.State; {
		case state == NotRun:
			row.Error = remark
			suite.Errors++
		case state != Done:
			row.Failure = remark
			suite.Failures++
		case outcome.Earlier:
			row.Skipped = remark
			suite.Skipped++
		}
		suite.Rows = append(suite.Rows, row)
	}
	encoded, err := xml.MarshalIndent(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite}, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(to, "%s%s\n", xml.Header, encoded)
	}
	return err
}

// RanAny reports whether any row was due in this batch.
func (b *Batch) RanAny() bool {
	return slices.ContainsFunc(b.Outcomes, func(outcome Outcome) bool { return !outcome.Earlier })
}
