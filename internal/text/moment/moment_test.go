package moment_test

import (
	"testing"
	"time"

	"github.com/preemptd/preemptd/internal/text/moment"
)

var now = time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)

func TestParse(t *testing.T) {
	zone := time.FixedZone("EET", 2*60*60)
	for text, want := range map[string]string{
		"2h":                          "2026-03-10T10:00:00Z",
		" 90m ":                       "2026-03-10T10:30:00Z",
		"0s":                          "2026-03-10T12:00:00Z",
		"7d":                          "2026-03-03T12:00:00Z",
		"1d12h":                       "2026-03-09T00:00:00Z",
		"2026-03-01":                  "2026-02-28T22:00:00Z",
		"2026-03-01 03:00":            "2026-03-01T01:00:00Z",
		"2026-03-01 03:00:05":         "2026-03-01T01:00:05Z",
		"2026-03-01 03:00:05 EET":     "2026-03-01T01:00:05Z",
		"2026-03-01 03:00:05 UTC":     "2026-03-01T03:00:05Z",
		"2026-03-01T03:00:05+0000":    "2026-03-01T03:00:05Z",
		"2026-03-01 03:00:05 -0130":   "2026-03-01T04:30:05Z",
		"2026-03-01t03:00:00z":        "2026-03-01T03:00:00Z",
		"2026-03-01T03:00:00.5-05:00": "2026-03-01T08:00:00.5Z",
	} {
		parsed, err := moment.Parse(text, zone)
		if err != nil {
			t.Errorf("%q: %v", text, err)
		} else if got := parsed.Resolve(now).UTC().Format(time.RFC3339Nano); got != want {
			t.Errorf("%q is %s, want %s", text, got, want)
		}
	}
	for _, text := range []string{"", "0", "2", "-2h", "1d-2h", "999999d", "yesterday", "03/01/2026", "2026-02-30", "2026-03-01T03:00:00 02:00", "2026-03-01 03:00:05 PST"} {
		if _, err := moment.Parse(text, zone); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"2h", "99999d23h", "2026-03-01 03:00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := moment.Parse(text, time.UTC)
		if err == nil && (parsed.Resolve(now) == nil || parsed.Ago != nil && parsed.Resolve(now).After(now)) {
			t.Errorf("%q gave %+v", text, parsed)
		}
	})
}

func TestLength(t *testing.T) {
	const day = 24 * time.Hour
	for text, want := range map[string]time.Duration{
		"0": 0, "0d": 0, "+5m": 5 * time.Minute, "1.5h": 90 * time.Minute, "250ms": 250 * time.Millisecond, "  2h  ": 2 * time.Hour,
		"7d": 7 * day, "0000007d": 7 * day, "99999d": 99999 * day, "1d12h": day + 12*time.Hour, "1d.5h": day + 30*time.Minute,
	} {
		var got moment.Length
		if err := got.UnmarshalText([]byte(text)); err != nil || time.Duration(got) != want {
			t.Errorf("%q is %s, %v; want %s", text, time.Duration(got), err, want)
		}
	}
	for _, text := range []string{"", "d", "7", "-1h", "-1d", "1.5d", "1d2", "1d-2h", "1h1d", "999999d"} {
		if new(moment.Length).UnmarshalText([]byte(text)) == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
