package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/preemptd/preemptd/wire"
)

// jobColumns are those that a file in preemptd's own format must have.
var jobColumns = []string{"queue", "submit", "duration"}

func (r *jobReader) readJobs() error {
	resources := r.wantedResources()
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
		optional(r.table, "time_limit", &job.Limit, parseLimit(parseDuration)),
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
	return cmp.Or(r.add(r.line, job, submitted, tasks, needs), r.checkSpelling(job.Queue))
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
