package decode

import (
	"strings"
	"time"

	"github.com/preemptd/preemptd/internal/model/cluster"
)

func (s *scanner) instant() cluster.Instant {
	const want = `a time such as "2026-01-01T09:30:00Z"`
	if s.peek() != '"' {
		s.mismatch(want)
		return cluster.Unset
	}
	text := s.quoted()
	if instant, ok := s.dates.parse(text); ok {
		return instant
	}
	if _, ok := s.dates.parse(text[:min(len(text), 64)] + "Z"); ok {
		s.refuse(`has no time zone: add "Z" for UTC, or an offset such as "+01:00", to %s`, cluster.Quote(text))
	} else {
		s.refuse(`must be %s (RFC 3339), and is %s`, want, cluster.Quote(text))
	}
	return cluster.Unset
}

// dateCache remembers the last date, which most times of a snapshot share. It
// and keyPattern together save over a tenth of a large request.
type dateCache struct {
	date string
	// midnight is in seconds since 1970.
	midnight int64
}

var goZeroTime = time.Time{}.UnixMicro()

// parse reads an RFC 3339 time, whose offset may follow a space and lack its colon. Package
// time would refuse those and a lower-case letter, and accept spellings that nothing prints.
func (c *dateCache) parse(text string) (cluster.Instant, bool) {
	if len(text) < len("2006-01-02T15:04:05Z") || text[10] != 'T' && text[10] != 't' && text[10] != ' ' || text[16] != ':' {
		return 0, false
	}
	if text[:10] != c.date {
		day, err := time.Parse(time.DateOnly, text[:10])
		if err != nil {
			return 0, false
		}
		c.date, c.midnight = text[:10], day.Unix()
	}
	clock, second := hoursAndMinutes(text[11:16]), twoDigits(text[17:], 59)
	micros, zone := fraction(text[19:])
	offset, ok := zoneOffset(strings.TrimPrefix(zone, " "))
	if clock < 0 || second < 0 || !ok {
		return 0, false
	}
	if micros += (c.midnight + clock + second - offset) * 1e6; micros != goZeroTime {
		return cluster.Instant(micros), true
	}
	return cluster.Unset, true
}

// fraction reads any fraction of a second at the start of text, cut to microseconds.
func fraction(text string) (micros int64, rest string) {
	if len(text) < 2 || text[0] != '.' || !isDigit(text[1]) {
		return 0, text
	}
	end := 1
	for unit := int64(1e5); end < len(text) && isDigit(text[end]); end, unit = end+1, unit/10 {
		micros += int64(text[end]-'0') * unit
	}
	return micros, text[end:]
}

func zoneOffset(zone string) (seconds int64, ok bool) {
	if zone == "Z" || zone == "z" {
		return 0, true
	}
	switch len(zone) {
	case len("+00:00"):
		seconds = hoursAndMinutes(zone[1:])
	case len("+0000"):
		// This is not RFC 3339, but it is how date and strftime write %z.
		seconds = hoursAndMinutes(zone[1:3] + ":" + zone[3:])
	default:
		return 0, false
	}
	if zone[0] == '-' {
		return -seconds, seconds >= 0
	}
	return seconds, seconds >= 0 && zone[0] == '+'
}

// hoursAndMinutes is "15:04" in seconds, or -1.
func hoursAndMinutes(text string) int64 {
	hours, minutes := twoDigits(text, 23), twoDigits(text[3:], 59)
	if hours < 0 || minutes < 0 || text[2] != ':' {
		return -1
	}
	return hours*3600 + minutes*60
}

// twoDigits is the number that text starts with, or -1 if it is more than most.
func twoDigits(text string, most int64) int64 {
	value := int64(text[0]-'0')*10 + int64(text[1]-'0')
	if !isDigit(text[0]) || !isDigit(text[1]) || value > most {
		return -1
	}
	return value
}
