package workload

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/preemptd/preemptd/internal/text/moment"
)

const (
	// MaxDuration bounds every length of time, and so the simulation's.
	MaxDuration = 3650 * Day
	// maxAmount keeps the sum over MaxTasks tasks well inside an int64.
	maxAmount = 1 << 42
)

var (
	decimal = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`)
	// grouped could be a thousand and more, or a little over one.
	grouped = regexp.MustCompile(`^[+-]?[1-9]\d{0,2}[.,]\d{3}$`)
	// stopwatch is how spreadsheets and Slurm write a length of time.
	stopwatch = regexp.MustCompile(`^(?:(\d{1,4})-)?(\d{1,5}):([0-5]\d):([0-5]\d)$`)

	timestampLayouts = []string{
		"2006-01-02T15:04:05Z07:00", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07",
		"2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", "2006-01-02T15:04",
	}
)

func parseText(text string) (string, error) { return text, nil }

func parseNumber(text string) (float64, error) {
	if grouped.MatchString(text) {
		return 0, fmt.Errorf("%q is ambiguous; write it with no thousands separator, or with fewer decimals", text)
	}
	plain := strings.NewReplacer(",", ".", "−", "-").Replace(text)
	if !decimal.MatchString(plain) {
		return 0, fmt.Errorf("%q is not a plain number such as 1200", text)
	}
	number, err := strconv.ParseFloat(plain, 64)
	if err != nil || math.Abs(number) > maxAmount {
		return 0, fmt.Errorf("%q is more than %d; use a larger unit", text, int64(maxAmount))
	}
	return number, nil
}

func parseWhole(text string) (int64, error) {
	number, err := parseNumber(text)
	if err == nil && number != math.Trunc(number) {
		err = fmt.Errorf("%q is not a whole number; for part of a resource use a smaller unit, such as thousandths", text)
	}
	return int64(number), err
}

func parseAmount(text string) (int64, error) {
	amount, err := parseWhole(text)
	if err == nil && amount < 0 {
		err = fmt.Errorf("%q is negative", text)
	}
	return amount, err
}

func parseYesNo(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "yes", "y", "true", "t", "1":
		return true, nil
	case "no", "n", "false", "f", "0":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither yes nor no", text)
}

// parseSeconds reads 5400, 1h30m, 1d6h, 1:30:00 or 1-06:00:00.
func parseSeconds(text string) (float64, error) {
	if grouped.MatchString(text) || decimal.MatchString(strings.Replace(text, ",", ".", 1)) {
		return parseNumber(text)
	}
	units := strings.ToLower(strings.ReplaceAll(text, " ", ""))
	if parts := stopwatch.FindStringSubmatch(text); parts != nil {
		units = fmt.Sprintf("%s%sh%sm%ss", strings.TrimPrefix(parts[1]+"d", "d"), parts[2], parts[3], parts[4])
	}
	length, err := moment.ParseDuration(units)
	if err != nil {
		return 0, fmt.Errorf("%q is not a length of time such as 5400 (seconds), 1h30m or 1:30:00", text)
	}
	return length.Seconds(), nil
}

func parseDuration(text string) (time.Duration, error) {
	count, err := parseSeconds(text)
	switch {
	case err != nil:
		return 0, err
	case count < 0:
		return 0, fmt.Errorf("%q is negative", text)
	case count > MaxDuration.Seconds():
		return 0, fmt.Errorf("%q is longer than ten years", text)
	}
	return seconds(count), nil
}

// submission is a submission time, in seconds from any origin.
type submission struct {
	seconds float64
	dated   bool
}

func parseSubmission(text string) (submission, error) {
	stamp := strings.ReplaceAll(strings.Replace(strings.ToUpper(text), " ", "T", 1), " ", "")
	stamp = strings.Replace(strings.ReplaceAll(stamp, "/", "-"), "UTC", "Z", 1)
	for _, layout := range timestampLayouts {
		if at, err := time.Parse(layout, stamp); err == nil {
			return submission{float64(at.Unix()), true}, nil
		}
	}
	count, err := parseSeconds(text)
	if err != nil && !grouped.MatchString(text) {
		err = fmt.Errorf("%q is not a time such as 2026-01-31 09:30:00 (year first), 5400 (seconds) or 1h30m", text)
	}
	return submission{seconds: count}, err
}
