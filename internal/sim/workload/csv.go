package workload

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/preemptd/preemptd/wire"
)

// MaxTasks is how many tasks the jobs of a file may have in all.
const MaxTasks = 1_000_000

var (
	jobColumns = []string{"queue", "submit", "duration"}
	// usualResources are looked for when no nodes are stated.
	usualResources = []string{"cpu", "gpu", "memory"}
)

// Options are what a file of jobs does not say. Whatever is left empty is
// worked out from the jobs, and the workload's notes tell how.
type Options struct {
	Cluster
	// From is how much of the file's time is skipped.
	From     time.Duration
	Duration time.Duration
	Measure  string
	// Save and Restore apply to jobs that do not state their own.
	Save, Restore time.Duration
}

// Read reads jobs as CSV, in preemptd's columns or those of Alibaba's trace.
func Read(name string, file io.Reader, options Options) (*Workload, error) {
	t, layout, err := openTable(file, jobColumns, alibabaPodColumns)
	if err != nil {
		return nil, err
	}
	r := &jobReader{
		table:     t,
		Workload:  &Workload{Name: name, Cluster: options.Cluster, Duration: options.Duration, Measure: options.Measure},
		saving:    Saving{Checkpointable: true, Save: options.Save, Restore: options.Restore},
		lines:     map[string]int{},
		spellings: map[string]string{},
		leaves:    options.leaves(),
	}
	if err := []func() error{r.readJobs, r.readAlibabaPods}[layout](); err != nil {
		return nil, err
	}
	if len(r.Jobs) == 0 {
		return nil, errors.New("it has no jobs")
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

// jobReader fills a workload from a table.
type jobReader struct {
	*table
	*Workload
	saving Saving
	// submitted has one entry for each job, and lines the line of each job's id.
	submitted []submission
	lines     map[string]int
	tasks     int64
	// leaves is empty when no queues are stated.
	leaves []string
	// spellings has the first spelling of each queue's name.
	spellings map[string]string
}

func (r *jobReader) readJobs() error {
	resources := r.Resources()
	if len(resources) == 0 {
		resources = usualResources
	}
	stated := slices.DeleteFunc(slices.Clone(resources), func(name string) bool { return !r.has(name) })
	if len(stated) == 0 {
		return fmt.Errorf("no column is named after a resource of the nodes: %s", strings.Join(resources, ", "))
	}
	if err := r.eachRow(func() error { return r.readJob(stated) }); err != nil {
		return err
	}
	if unread := r.unread(); len(unread) > 0 {
		r.note("Ignored these columns, which name neither a field nor a resource of the nodes: %s.", strings.Join(unread, ", "))
	}
	return nil
}

func (r *jobReader) readJob(resources []string) error {
	job := Job{ID: r.text("job"), User: r.text("user"), Size: wire.Resources{}, Saving: r.saving}
	var submitted submission
	var needs time.Duration
	tasks := int64(1)
	err := cmp.Or(
		required(r.table, "queue", &job.Queue, parseText),
		required(r.table, "submit", &submitted, parseSubmission),
		required(r.table, "duration", &needs, parseDuration),
		optional(r.table, "tasks", &tasks, parseAmount),
		optional(r.table, "gang", &job.Gang, parseYesNo),
		optional(r.table, "priority", &job.Priority, parseWhole),
		optional(r.table, "checkpointable", &job.Checkpointable, parseYesNo),
		optional(r.table, "save", &job.Save, parseDuration),
		optional(r.table, "restore", &job.Restore, parseDuration),
		optional(r.table, "save_every", &job.Every, parseDuration),
	)
	for _, name := range resources {
		var amount int64
		if err = cmp.Or(err, optional(r.table, name, &amount, parseAmount)); amount > 0 {
			job.Size[name] = amount
		}
	}
	if err != nil {
		return err
	}
	if len(job.Size) == 0 {
		return fmt.Errorf("the job asks for nothing in %s", strings.Join(resources, ", "))
	}
	return r.add(job, submitted, tasks, needs)
}

func (r *jobReader) add(job Job, submitted submission, tasks int64, needs time.Duration) error {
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
	if err := r.checkSpelling(job.Queue); err != nil {
		return err
	}
	job.Tasks = slices.Repeat([]time.Duration{max(needs, time.Second)}, int(tasks))
	job.Gang = job.Gang && tasks > 1
	r.Jobs, r.submitted, r.lines[job.ID] = append(r.Jobs, job), append(r.submitted, submitted), r.line
	return nil
}

// checkSpelling keeps a slip of the hand from making up a queue of its own.
func (r *jobReader) checkSpelling(queue string) error {
	key := strings.TrimRight(columnKey(norm.NFKC.String(queue)), ".,;:")
	first := cmp.Or(r.spellings[key], queue)
	if r.spellings[key] = first; first != queue && len(r.leaves) == 0 {
		return fmt.Errorf("queue %q looks like %q above; spell them alike, or state both with --queue", queue, first)
	}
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
