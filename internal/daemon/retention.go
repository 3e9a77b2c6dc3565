package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strconv"
	"time"

	"qz/internal/store"
)

const (
	defaultDays      = 30
	defaultMegabytes = 500
	pruneInterval    = 10 * time.Minute
)

// setting reads an environment variable that must be a positive number. If it is not set, it returns fallback.
func setting(name, unit string, fallback float64) (float64, error) {
	given := os.Getenv(name)
	if given == "" {
		return fallback, nil
	}
	number, err := strconv.ParseFloat(given, 64)
	if err != nil || !(number > 0 && number <= 100_000) {
		return 0, fmt.Errorf("%s is a number of %s, above 0 and up to 100000, not %q", name, unit, given)
	}
	return number, nil
}

func retention() (store.Retention, error) {
	days, daysErr := setting("QZ_JOURNAL_DAYS", "days", defaultDays)
	megabytes, err := setting("QZ_JOURNAL_MB", "megabytes", defaultMegabytes)
	keep := store.Retention{Age: time.Duration(days * float64(24*time.Hour)), Bytes: int64(megabytes * 1e6)}
	return keep, errors.Join(daysErr, err)
}

// prune deletes old journals, now and then at intervals, until the daemon ends.
func (s *server) prune(ctx context.Context, records *store.Store, keep store.Retention) {
	for ctx.Err() == nil {
		if err := records.Prune(keep, func(id string) bool { return s.sessions.Find(id) != nil }); err != nil {
			slog.Error("the journal was not pruned", "error", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(pruneInterval):
		}
	}
}
