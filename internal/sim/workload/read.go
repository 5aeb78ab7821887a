package workload

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/preemptd/preemptd/internal/slurm/config"
	"github.com/preemptd/preemptd/internal/text/phrase"
	"github.com/preemptd/preemptd/wire"
)

// MaxTasks is how many tasks the jobs of a file may have in all.
const MaxTasks = 1_000_000

// unassigned is the queue of a job for which a site's records name none.
const unassigned = "unassigned"

// Options are what a file of jobs does not say. Whatever is left empty is
// worked out from the jobs, and the workload's notes tell how.
type Options struct {
	Cluster
	// From is how much of the file's time is skipped.
	From     time.Duration
	Duration time.Duration
	Measure  string
	// QueueBy is the column of a site's records that names each job's queue.
	QueueBy string
	// Save and Restore apply to jobs that do not state their own.
	Save, Restore time.Duration
	slurm         *config.Config
}

// Read reads jobs in any of the formats, which it tells apart by their content.
func Read(name string, file io.Reader, options Options) (*Workload, error) {
	text, err := unpack(file)
	if err != nil {
		return nil, err
	}
	r := &jobReader{
		Workload:  &Workload{Name: name, Cluster: options.Cluster, Duration: options.Duration, Measure: options.Measure},
		saving:    Saving{Checkpointable: true, Save: options.Save, Restore: options.Restore},
		queueBy:   options.QueueBy,
		slurm:     options.slurm,
		lines:     map[string]int{},
		spellings: map[string]string{},
		leaves:    options.leaves(),
	}
	if err := r.read(text); err != nil {
		return nil, err
	}
	if len(r.Jobs) == 0 {
		return nil, errors.New(strings.Join(append([]string{"it has no jobs to simulate."}, r.Notes...), " "))
	}
	if err := r.startAtZero(); err != nil {
		return nil, err
	}
	if r.Skip(options.From); len(r.Jobs) == 0 {
		return nil, fmt.Errorf("every job has ended after %s", wire.Duration(options.From))
	}
	if err := r.complete(); err != nil {
		return nil, err
	}
	return r.Workload, nil
}

func (r *jobReader) read(text []byte) (err error) {
	if isSWF(text) {
		return r.readSWF(text)
	}
	if err := checkText(text); err != nil {
		return err
	}
	r.table, err = openTable(text, jobColumns, isSacct, isAlibaba)
	switch {
	case errors.Is(err, errNoHeader):
		return fmt.Errorf("%w. Nor is it a Standard Workload Format log, or what sacct prints with --parsable2 and its header", err)
	case err != nil:
		return err
	case isSacct(r.table):
		return r.readSacct(text)
	case r.queueBy != "":
		return errors.New("--queue-by is only for an export of sacct or a Standard Workload Format log")
	case isAlibaba(r.table):
		return r.readAlibabaPods()
	}
	return r.readJobs()
}

// jobReader fills a workload from a file.
type jobReader struct {
	// table is nil for a format that has no header.
	*table
	*Workload
	saving  Saving
	queueBy string
	// slurm is nil unless accounts are to be turned into its queues.
	slurm *config.Config
	// submitted has one entry for each job, and lines the line of each job's id.
	submitted []submission
	lines     map[string]int
	tasks     int64
	// leaves is empty when no queues are stated.
	leaves []string
	// spellings has the first spelling of each queue's name.
	spellings map[string]string
}

// wantedResources are those of the nodes, or the usual ones when no nodes are stated.
func (r *jobReader) wantedResources() []string {
	if resources := r.Resources(); len(resources) > 0 {
		return resources
	}
	return []string{"cpu", "gpu", "memory"}
}

// noteCount adds a note about a number of things, unless there are none.
func (w *Workload) noteCount(format string, count int, noun string) {
	if count > 0 {
		w.note(format, phrase.Count(count, noun))
	}
}

func (r *jobReader) add(line int, job Job, submitted submission, tasks int64, needs time.Duration) error {
	job.ID = cmp.Or(job.ID, fmt.Sprintf("row-%d", len(r.Jobs)+1))
	r.tasks += tasks
	switch {
	case r.lines[job.ID] != 0:
		return fmt.Errorf("job %q is also on line %d", job.ID, r.lines[job.ID])
	case tasks == 0:
		return errors.New("tasks is 0")
	case r.tasks > MaxTasks:
		return fmt.Errorf("the jobs have more than %d tasks", MaxTasks)
	case len(r.leaves) > 0 && !slices.Contains(r.leaves, job.Queue):
		return fmt.Errorf("queue %q is not one of the leaf queues: %s", job.Queue, strings.Join(r.leaves, ", "))
	case len(r.submitted) > 0 && submitted.dated != r.submitted[0].dated:
		return errors.New("submit mixes dates with lengths of time; use one kind in every row")
	}
	job.Tasks = slices.Repeat([]time.Duration{max(needs, time.Second)}, int(tasks))
	job.Gang = job.Gang && tasks > 1
	r.Jobs, r.submitted, r.lines[job.ID] = append(r.Jobs, job), append(r.submitted, submitted), line
	return nil
}

// startAtZero makes the first submission the start of the simulation.
func (r *jobReader) startAtZero() error {
	first := slices.MinFunc(r.submitted, func(a, b submission) int { return cmp.Compare(a.seconds, b.seconds) })
	for i, submitted := range r.submitted {
		after := submitted.seconds - first.seconds
		if after > MaxDuration.Seconds() {
			return fmt.Errorf("line %d: submit is more than ten years after the first; plain numbers are seconds", r.lines[r.Jobs[i].ID])
		}
		r.Jobs[i].Submit = seconds(after)
	}
	sortBySubmission(r.Jobs)
	return nil
}
