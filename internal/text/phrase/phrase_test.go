package phrase

import "testing"

func TestSecondsKeepTheTwoLargestUnits(t *testing.T) {
	for count, want := range map[int64]string{
		0: "0s", 59: "59s", 60: "1m", 90: "1m30s", 3605: "1h", 3725: "1h2m", 26*3600 + 61: "26h1m", 48 * 3600: "2d", 1000*86400 + 3600: "1000d1h",
	} {
		if got := Seconds(count); got != want {
			t.Errorf("%d seconds are %q, want %q", count, got, want)
		}
	}
}
