package command

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

const (
	// A round asks for the JSON of refreshed jobs, and of up to mostAtOnce if that many are new.
	refreshed, mostAtOnce = 1000, 4000
	// patience is how long a round waits for that JSON. A later round takes it if it is slower.
	patience    = 3 * time.Second
	readTimeout = 10 * time.Minute
)

// Reader follows a cluster's jobs. Only squeue's JSON says all that a job asks
// for and has, and it takes a millisecond a job. So each round lists every job,
// and the rest of what is known of each is read again in turn. A cluster of up
// to a thousand jobs is read whole in every round. The zero value is ready.
type Reader struct {
	known map[int64]knownJob
	// underWay has the JSON that was last asked for, once it has come.
	underWay chan reading
	readings int64
}

type knownJob struct {
	*Job
	// reading counts which one it came from.
	reading int64
}

type reading struct {
	jobs []*Job
	err  error
}

func (r *Reader) jobs(ctx context.Context, settings Fields, watched map[int64]bool) ([]*Job, error) {
	// What came since the last round is older than the listing.
	if _, err := r.collect(ctx, 0); err != nil {
		return nil, err
	}
	rows, err := list(ctx)
	if err != nil {
		return nil, err
	}
	var fresh []*Job
	if r.underWay == nil {
		r.ask(ctx, jsonFlag(settings), r.due(rows, watched))
		if fresh, err = r.collect(ctx, patience); err != nil {
			return nil, err
		}
	}
	return r.merge(rows, fresh, strings.Contains(settings["AccountingStorageTRES"], "gres/")), nil
}

// due returns the filter for the jobs whose turn it is. Versions before 24.05 ignore it.
func (r *Reader) due(rows []Row, watched map[int64]bool) []string {
	if len(rows) <= refreshed {
		return nil
	}
	const newRun, isWatched, newJob = -3, -2, -1
	type turn struct{ record, rank int64 }
	turns, urgent := make([]turn, len(rows)), 0
	for i, row := range rows {
		job := row.Over(Job{})
		known := r.known[job.Record]
		switch turns[i] = (turn{job.Record, known.reading}); {
		case job.Running() && !sameRun(known.Job, job):
			turns[i].rank = newRun
		case watched[job.Record]:
			turns[i].rank = isWatched
		case known.Job == nil:
			turns[i].rank = newJob
		}
		if turns[i].rank < 0 {
			urgent++
		}
	}
	slices.SortStableFunc(turns, func(a, b turn) int { return cmp.Compare(a.rank, b.rank) })
	var records []int64
	for _, t := range turns[:min(max(urgent, refreshed), mostAtOnce)] {
		records = append(records, t.record)
	}
	return []string{onlyRecords(records)}
}

func sameRun(known, listed *Job) bool {
	return known != nil && known.Running() && known.Restarts == listed.Restarts && known.Nodes == listed.Nodes
}

func (r *Reader) ask(ctx context.Context, jsonFlag string, filter []string) {
	done := make(chan reading, 1)
	r.underWay = done
	go func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), readTimeout)
		defer cancel()
		var jobs []*Job
		err := stream(ctx, []string{"SLURM_JSON=compact"}, func(out io.Reader) (err error) {
			jobs, err = ReadJobs(out)
			return err
		}, "squeue", append([]string{jsonFlag, "--all", "--local"}, filter...)...)
		done <- reading{jobs, err}
	}()
}

// collect returns the jobs of the reading under way, if it ends in time.
func (r *Reader) collect(ctx context.Context, wait time.Duration) ([]*Job, error) {
	if wait == 0 && len(r.underWay) == 0 {
		return nil, nil
	}
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(cmp.Or(wait, readTimeout)):
		return nil, nil
	case read := <-r.underWay:
		if r.underWay = nil; read.err != nil {
			return nil, read.err
		}
		r.remember(read.jobs)
		return read.jobs, nil
	}
}

func (r *Reader) remember(jobs []*Job) {
	if r.readings++; r.known == nil {
		r.known = map[int64]knownJob{}
	}
	for _, job := range jobs {
		r.known[job.Record] = knownJob{job, r.readings}
	}
}

// merge gives the fresh jobs as they are, and the other rows over what is known of them.
// A pending job is left out until it has been read. It forgets the jobs that have gone.
func (r *Reader) merge(rows []Row, fresh []*Job, gresCounted bool) []*Job {
	jobs, kept := slices.Clip(fresh), make(map[int64]knownJob, len(rows))
	for _, job := range fresh {
		kept[job.Record] = r.known[job.Record]
	}
	for _, row := range rows {
		job := row.Over(Job{})
		if _, isFresh := kept[job.Record]; isFresh {
			continue
		}
		known := r.known[job.Record]
		if known.Job != nil {
			kept[job.Record], job = known, row.Over(*known.Job)
		} else if array := r.known[int64(job.Array)]; array.Job != nil {
			job = row.Over(*array.Job)
		} else if !job.Running() {
			continue
		}
		if job.Running() && !sameRun(known.Job, job) {
			job.divideEvenly()
			job.Guessed = len(job.Allocation) > 1 || !gresCounted
		}
		jobs = append(jobs, job)
	}
	r.known = kept
	slices.SortFunc(jobs, func(a, b *Job) int { return cmp.Compare(a.Record, b.Record) })
	return jobs
}

// divideEvenly makes up an allocation from the job's totals.
func (j *Job) divideEvenly() {
	nodes := Hosts(j.Nodes)
	var memory int64
	var gres []string
	for total := range Resources(j.Allocated) {
		each := total.Count / int64(max(1, len(nodes)))
		if total.Name == "mem" {
			memory = each
		} else if total.Generic && total.Type == "" {
			gres = append(gres, fmt.Sprintf("%s:%d", total.Name, each))
		}
	}
	j.Allocation, j.Gres = nil, nil
	for _, node := range nodes {
		j.Allocation, j.Gres = append(j.Allocation, Share{node, 1, memory}), append(j.Gres, strings.Join(gres, ","))
	}
}
