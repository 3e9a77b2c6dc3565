package table

import "testing"

func TestNumbersAreReadAsPagesShowThem(t *testing.T) {
	for text, want := range map[string]float64{
		"-5": -5, "−3": -3, "-$4": -4, "$-4": -4, "12%": 12,
		"$1,204.50": 1204.5, "1.204,50 €": 1204.5, "1\u00a0204,5": 1204.5, "CHF 1’204.50": 1204.5,
		"1,5": 1.5, "1,204": 1204, "1.204": 1.204, "0,125": 0.125, "1.204.000": 1204000, "12,34,567": 1234567,
		"00123": 123, ".5": 0.5,
	} {
		if got, ok := readNumber(text); !ok || got.approx != want {
			t.Errorf("%q is %v, want %v", text, got.approx, want)
		}
	}
	for _, text := range []string{
		"", "n/a", "2026-03-09", "1.2.3", "09.03.2026", "5 of 7", "1.2k", "-2+3", "555 1234", "NaN", "0x10",
	} {
		if got, ok := readNumber(text); ok {
			t.Errorf("%q is taken for %v", text, got.approx)
		}
	}
}
