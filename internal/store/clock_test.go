package store

import (
	"testing"
	"time"
)

func TestWhatCountsAsAStepOfTheClock(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		// Between readings pass gap, and by the database's clock gain more. A reading takes up to delay.
		gap, gain, delay time.Duration
		readings         int64
		stepped          bool
	}{
		"a steady clock":                 {time.Second, 0, ms, 100, false},
		"slow answers":                   {3 * time.Second, 0, 2 * time.Second, 100, false},
		"a day of the drift of a quartz": {time.Second, ms / 10, ms, 86_400, false},
		"a small step":                   {time.Second, 300 * ms, ms, 1, false},
		"a step forward":                 {time.Second, 600 * ms, ms, 1, true},
		"a step back":                    {time.Second, -600 * ms, ms, 1, true},
		"small steps that add up":        {time.Second, 80 * ms, ms, 10, true},
		"a spell with no reading":        {time.Minute, 0, ms, 1, true},
	} {
		var watch clockWatch
		clock, at := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), time.Hour
		first, _ := watch.observe(reading{clock, 1, at, at + ms})
		last := first
		for i := range c.readings {
			clock, at = clock.Add(c.gap+c.gain), at+c.gap
			before := c.delay * time.Duration(i%3) / 2
			last, _ = watch.observe(reading{clock, i + 2, at - before, at - before + c.delay})
		}
		if stepped := last != first; stepped != c.stepped {
			t.Errorf("%s: stepped is %t", name, stepped)
		}
	}
}
