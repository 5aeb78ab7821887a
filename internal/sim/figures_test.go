package sim

import (
	"math"
	"testing"
	"time"
)

func TestARepeatVictimIsPreemptedMoreThanOnce(t *testing.T) {
	rows := "a,0,9000,2,2\n"
	atOnce, err := ParsePolicy(`at-once={"victimOrder":"rank","maxWait":"0s"}`)
	if err != nil {
		t.Fatal(err)
	}
	// Each request of b takes the task of a that started last, which is the one that was taken before.
	for i, c := range []struct {
		row  string
		want float64
	}{{"b,600,300,2\n", 0}, {"b,2000,300,2\n", 1}, {"b,3000,300,2\n", 1}} {
		rows += c.row
		if got := run(t, small(t, 1, 2*time.Hour, rows), Options{Policy: atOnce}); got.Victims != i+1 || got.RepeatVictims != c.want {
			t.Errorf("%d victims and %v repeat victims, want %d and %v", got.Victims, got.RepeatVictims, i+1, c.want)
		}
	}
}

func TestShortfallIsWhatIsLeftOfTheGuarantee(t *testing.T) {
	// For the last 400 s, b has one of its two GPUs and wants two more.
	w := small(t, 1, 1000*time.Second, "b,0,3000,1\na,0,3000,3\nb,600,300,2\n")
	if got := run(t, w, Options{Policy: builtin(t, None)}); math.Abs(got.ShortfallHours*3600-400) > 1e-6 || got.BelowGuaranteeHours != 0 {
		t.Errorf("got %+v, want a shortfall of 400 GPU-seconds and no time below", got.Figures)
	}
}

func TestTheEngineHearsOfCheckpoints(t *testing.T) {
	// The older task saves from 500 to 520 s. So at 615 s it has 95 s to lose, and the younger one 315.
	w := small(t, 1, 620*time.Second, "a,0,3000,2,1,no,500\na,300,3000,2\nb,600,300,2\n")
	if got := outcomeOf(run(t, w, Options{Policy: builtin(t, Default)})).Work.Discarded; math.Abs(got-2*95) > 1e-6 {
		t.Errorf("%v GPU-seconds were discarded, want %d", got, 2*95)
	}
}

func TestTheMeanIsOverTheTrials(t *testing.T) {
	trial := func(f Figures) Trial { return Trial{Results: []*Result{{}, {Figures: f}}} }
	c := Comparison{Trials: []Trial{trial(Figures{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}), trial(Figures{3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14})}}
	if got, want := c.Mean(1), (Figures{2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
