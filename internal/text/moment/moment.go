// Package moment reads times and lengths of time as people write them.
package moment

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Moment is a time, or a time ago. The zero Moment is no bound.
type Moment struct {
	At  *time.Time
	Ago *time.Duration
}

// Resolve returns the time that m stands for, or nil for the zero Moment.
func (m Moment) Resolve(now time.Time) *time.Time {
	if m.Ago != nil {
		return new(now.Add(-*m.Ago))
	}
	return m.At
}

// zoneNamed is how tables write a time.
const zoneNamed = "2006-01-02T15:04:05 MST"

var layouts = []string{
	time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly,
	// These have the offset of date and strftime.
	"2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05 Z0700", "2006-01-02T15:04Z0700",
}

// Parse reads "2h", "30d", a date, or a date and time. One with no offset is in zone.
func Parse(text string, zone *time.Location) (Moment, error) {
	// A bare 0 could be meant as the epoch.
	if ago, err := ParseDuration(text); err == nil && ago >= 0 && strings.ContainsAny(text, "dhms") {
		return Moment{Ago: &ago}, nil
	}
	stamp := strings.ToUpper(strings.Replace(strings.TrimSpace(text), " ", "T", 1))
	for _, layout := range layouts {
		if at, err := time.ParseInLocation(layout, stamp, zone); err == nil {
			return Moment{At: &at}, nil
		}
	}
	if at, err := time.ParseInLocation(zoneNamed, stamp, zone); err == nil {
		// Package time gives any other name the offset 0.
		if at.Location() != zone && at.Location() != time.UTC {
			return Moment{}, fmt.Errorf("%q names a zone that is neither UTC nor the local one; write its offset, as in 2026-01-31T03:00:00+01:00", text)
		}
		return Moment{At: &at}, nil
	}
	return Moment{}, fmt.Errorf("%q is neither a time ago, such as 2h or 30d, nor a time, such as 2026-01-31T03:00:00Z", text)
}

// Five digits of days fit in a time.Duration.
var leadingDays = regexp.MustCompile(`^0*(\d{1,5})d(.*)$`)

// ParseDuration is time.ParseDuration with days of 24 hours.
func ParseDuration(text string) (time.Duration, error) {
	text = strings.TrimSpace(text)
	if match := leadingDays.FindStringSubmatch(text); match != nil {
		days, _ := strconv.Atoi(match[1])
		text = fmt.Sprintf("%dh%s", 24*days, match[2])
	}
	return time.ParseDuration(text)
}

// Length is a flag's length of time, which may be written in days and is never negative.
type Length time.Duration

// UnmarshalText implements encoding.TextUnmarshaler.
func (l *Length) UnmarshalText(text []byte) error {
	parsed, err := ParseDuration(string(text))
	if err != nil || parsed < 0 {
		return fmt.Errorf("%q is not a length of time such as 90m, 12h or 7d", text)
	}
	*l = Length(parsed)
	return nil
}
