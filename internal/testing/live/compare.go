package live

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode"

	"github.com/preemptd/preemptd/internal/sim"
	"github.com/preemptd/preemptd/internal/sim/workload"
)

var (
	seedsFlag    = flag.String("seeds", "101,102,103,104,105", "the workloads to play; tune on those below 100")
	armsFlag     = flag.String("arms", "", "a pattern for the names of the arms to play")
	hoursFlag    = flag.Float64("hours", 6, "the length of a workload; each hour takes a minute")
	togetherFlag = flag.Int("together", 2, "how many seeds are played at once, each under all the arms")
	resultsFlag  = flag.String("results", "", "a folder in which to save the scores")
	recordsFlag  = flag.String("records", "", "a folder in which to save each cluster's starts and ends")
)

// Compare plays each seed under all the arms at once, so that they meet the same load on the machine, and prints the report.
// Jobs that freeze would overload two cores beside the others, so they are played afterwards.
func Compare(b *testing.B, scheduler, version string, arms ...Arm) {
	wanted := regexp.MustCompile(*armsFlag)
	arms = slices.DeleteFunc(arms, func(arm Arm) bool { return !wanted.MatchString(arm.Name) })
	results := &Results{Scheduler: scheduler, Version: version, Hours: *hoursFlag}
	for text := range strings.SplitSeq(*seedsFlag, ",") {
		seed, err := strconv.ParseUint(text, 10, 64)
		if err != nil {
			b.Fatal("-seeds:", err)
		}
		results.Seeds = append(results.Seeds, seed)
	}
	var plain, freezing []Arm
	for _, arm := range arms {
		if arm.Policy == Freezing {
			freezing = append(freezing, arm)
		} else {
			plain = append(plain, arm)
		}
		results.Arms = append(results.Arms, Outcome{Name: arm.Name, Policy: arm.Policy})
	}
	if err := results.predict(b.Context()); err != nil {
		b.Fatal(err)
	}
	results.playAll(b, plain, *togetherFlag)
	results.playAll(b, freezing, 2**togetherFlag)
	fmt.Print(results.Table())
	if err := save(*resultsFlag, scheduler, results); err != nil {
		b.Fatal(err)
	}
}

func (r *Results) playAll(b *testing.B, arms []Arm, together int) {
	for seeds := range slices.Chunk(r.Seeds, together) {
		// A benchmark of its own, so that its clusters stop before the next start.
		if len(arms) > 0 && !b.Run(fmt.Sprint("seeds", seeds), func(b *testing.B) { r.play(b, seeds, arms) }) {
			b.FailNow()
		}
	}
}

// play adds the scores of some seeds.
func (r *Results) play(b *testing.B, seeds []uint64, arms []Arm) {
	var clusters []Cluster
	for range seeds {
		for _, arm := range arms {
			clusters = append(clusters, arm.Start(b))
		}
	}
	scores := make([]Score, len(clusters))
	var playing sync.WaitGroup
	for i, cluster := range clusters {
		playing.Go(func() {
			// The first jobs come in a burst, which no two seeds should have at once.
			time.Sleep(time.Duration(i/len(arms)) * Quick(warmUp))
			name, w := fmt.Sprint(r.Scheduler, " ", arms[i%len(arms)].Name, " ", seeds[i/len(arms)]), workloadOf(seeds[i/len(arms)], r.Hours)
			stints, err := play(w, cluster)
			if err == nil {
				scores[i], err = score(w, stints)
			}
			if err = errors.Join(err, save(*recordsFlag, name, stints)); err != nil {
				b.Errorf("%s: %v", name, err)
			}
			fmt.Printf("%s: %+v\n", name, scores[i])
		})
	}
	playing.Wait()
	for i, score := range scores {
		outcome := &r.Arms[slices.IndexFunc(r.Arms, func(o Outcome) bool { return o.Name == arms[i%len(arms)].Name })]
		outcome.Live = append(outcome.Live, score)
	}
}

// play submits each job when it is due, and returns the scheduler's record in the workload's time.
func play(w *workload.Workload, cluster Cluster) ([]sim.Stint, error) {
	began := time.Now()
	for i := range w.Jobs {
		job := &w.Jobs[i]
		time.Sleep(time.Until(began.Add(Quick(job.Submit))))
		err := cluster.Submit(Job{ID: job.ID, Team: job.Queue, Nodes: job.Width(), GPUs: int(job.Size["gpu"]), Runs: Quick(job.Tasks[0])})
		if err != nil {
			return nil, fmt.Errorf("submit %s: %w", job.ID, err)
		}
	}
	time.Sleep(time.Until(began.Add(Quick(w.Duration))))
	runs, err := cluster.Record()
	stints := make([]sim.Stint, len(runs))
	for i, run := range runs {
		stints[i] = sim.Stint{Job: run.Job, Start: run.Start.Sub(began) * Speed, End: w.Duration, Preempted: run.Preempted, Kept: run.Kept * Speed}
		if !run.End.IsZero() {
			stints[i].End = run.End.Sub(began) * Speed
		}
	}
	return stints, err
}

// save does nothing without a folder.
func save(folder, name string, value any) error {
	if folder == "" {
		return nil
	}
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, strings.Join(strings.FieldsFunc(strings.ToLower(name), isSeparator), "-")+".json"), append(text, '\n'), 0o644)
}

func isSeparator(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
