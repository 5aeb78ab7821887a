package round

import (
	"strings"
	"testing"
)

func TestTextKeepsEarlierStringsAsItGrows(t *testing.T) {
	var text Text
	var got, want []string
	for length := 0; length < 3000; length += 37 {
		word := strings.Repeat(string(rune('a'+length%26)), length)
		got, want = append(got, text.Add(word, "!").Done()), append(want, word+"!")
	}
	for i := range want {
		if got[i] != want[i] {
			t.Fatalf("string %d is %q", i, got[i])
		}
	}
}

func TestSecondsUseTheTwoLargestUnits(t *testing.T) {
	for seconds, want := range map[int64]string{0: "0s", 59: "59s", 60: "1m", 61: "1m1s", 3600: "1h", 3659: "1h", 93784: "26h3m", 903784: "10d11h"} {
		if got := new(Text).Seconds(seconds).Done(); got != want {
			t.Errorf("%d seconds: got %q, want %q", seconds, got, want)
		}
	}
}
