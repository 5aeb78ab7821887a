package live

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
)

// Results are those of one scheduler's benchmark.
type Results struct {
	Scheduler string    `json:"scheduler"`
	Version   string    `json:"version"`
	Hours     float64   `json:"hours"`
	Seeds     []uint64  `json:"seeds"`
	Arms      []Outcome `json:"arms"`
}

// Outcome is one arm's scores, in the order of the seeds.
type Outcome struct {
	Name   string  `json:"name"`
	Policy string  `json:"policy"`
	Live   []Score `json:"live"`
	// Predicted is not saved, so that it is always the present simulator's.
	Predicted []Score `json:"-"`
}

type figure func(Score) float64

func lost(s Score) float64        { return s.Lost }
func below(s Score) float64       { return s.Below }
func useful(s Score) float64      { return s.Useful }
func longestOwed(s Score) float64 { return s.LongestOwed }

func (f figure) mean(scores []Score) (sum float64) {
	for _, s := range scores {
		sum += f(s)
	}
	return sum / float64(len(scores))
}

// interval is where 90% of the ratios of two means fall when the seeds are drawn again, in pairs.
func (f figure) interval(ours, theirs []Score) (low, high float64) {
	const draws = 10_000
	random, ratios := rand.New(rand.NewPCG(1, 1)), make([]float64, draws)
	for draw := range ratios {
		var our, their float64
		for range ours {
			seed := random.IntN(len(ours))
			our, their = our+f(ours[seed]), their+f(theirs[seed])
		}
		ratios[draw] = our / their
	}
	slices.Sort(ratios)
	return ratios[draws/20], ratios[draws-draws/20]
}

// strays reports whether the predictions are off by more than three standard errors of the seeds' differences.
func (f figure) strays(live, predicted []Score) bool {
	mean, squares, n := f.mean(live)-f.mean(predicted), 0.0, float64(len(live))
	for seed := range live {
		off := f(live[seed]) - f(predicted[seed]) - mean
		squares += off * off
	}
	return math.Abs(mean) > 3*math.Sqrt(squares/(n-1)/n)
}

// Table is in Markdown. The simulator's prediction follows each figure in brackets, with a dagger if it strays.
func (r *Results) Table() string {
	var text strings.Builder
	fmt.Fprintf(&text, "| %s %s | GPU-hours lost | Hours below guarantee | Useful GPU-hours | Longest owed wait, hours |\n|---|---|---|---|---|\n", r.Scheduler, r.Version)
	for _, arm := range r.Arms {
		fmt.Fprintf(&text, "| %s |", arm.Name)
		for i, f := range []figure{lost, below, useful, longestOwed} {
			digits, mark := []int{0, 1, 0, 2}[i], ""
			if f.strays(arm.Live, arm.Predicted) {
				mark = "†"
			}
			fmt.Fprintf(&text, " %.*f [%.*f%s] |", digits, f.mean(arm.Live), digits, f.mean(arm.Predicted), mark)
		}
		text.WriteString("\n")
	}
	text.WriteString("\n| As a ratio | Work lost | Time below guarantee | Useful work |\n|---|---|---|---|\n")
	for _, ours := range r.Arms {
		for _, peer := range r.Arms {
			if isPeer(ours.Policy) || !isPeer(peer.Policy) {
				continue
			}
			fmt.Fprintf(&text, "| %s ÷ %s |", ours.Name, peer.Name)
			for _, f := range []figure{lost, below, useful} {
				low, high := f.interval(ours.Live, peer.Live)
				fmt.Fprintf(&text, " **%.2f** (%.2f–%.2f) [%.2f] |", f.mean(ours.Live)/f.mean(peer.Live), low, high, f.mean(ours.Predicted)/f.mean(peer.Predicted))
			}
			text.WriteString("\n")
		}
	}
	return text.String()
}
