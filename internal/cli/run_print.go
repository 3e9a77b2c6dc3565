package cli

import (
	"errors"
	"path/filepath"
)

// printRun tells the person how a run ended. It returns an error if the run failed or its evidence is incomplete.
func printRun(out *output, outcome runOutcome) error {
	if outcome.Unsaved != nil {
		return errors.Join(outcome.Unsaved, out.answer(outcome.Result))
	}
	progress("the report is " + filepath.Join(outcome.Folder, htmlReport))
	return out.answer(outcome.Result)
}
