package command

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// View is all that one round reads from Slurm.
type View struct {
	// Time is when the reading began.
	Time     time.Time
	Settings Fields
	Nodes    []*Node
	Jobs     []*Job
	// 22.05 has no JSON for these.
	Partitions, Reservations, Licenses []Fields
}

// Fields is one record of "scontrol show".
type Fields map[string]string

// Int is the number with which a field begins, or 0.
func (f Fields) Int(name string) int64 {
	number, _, _ := strings.Cut(f[name], " ")
	parsed, _ := strconv.ParseInt(number, 10, 64)
	return parsed
}

// List is a field's entries. It is empty where Slurm shows no restriction or no value.
func (f Fields) List(name string) Words {
	if value := f[name]; value != "" && value != "ALL" && value != "(null)" {
		return strings.Split(value, ",")
	}
	return nil
}

// ReadRecords reads the output of "scontrol --oneliner show".
func ReadRecords(text string) []Fields {
	var records []Fields
	for line := range strings.Lines(text) {
		record := Fields{}
		for field := range strings.FieldsSeq(line) {
			// A free comment comes last, and may look like a field.
			if name, value, ok := strings.Cut(field, "="); ok && record[name] == "" {
				record[name] = value
			}
		}
		if len(record) > 0 {
			records = append(records, record)
		}
	}
	return records
}

// ReadSettings reads the output of "scontrol show config".
func ReadSettings(text string) Fields {
	settings := Fields{}
	for line := range strings.Lines(text) {
		if name, value, ok := strings.Cut(line, "="); ok {
			settings[strings.TrimSpace(name)] = strings.TrimSpace(value)
		}
	}
	return settings
}

// Settings asks for the controller's configuration.
func Settings(ctx context.Context) (Fields, error) {
	text, err := output(ctx, "scontrol", "show", "config")
	return ReadSettings(text), err
}

// Jobs asks for every job.
func Jobs(ctx context.Context) (jobs []*Job, err error) {
	err = stream(ctx, func(out io.Reader) (err error) {
		jobs, err = ReadJobs(out)
		return err
	}, "squeue", "--json", "--all", "--local")
	return jobs, err
}

// Look asks for a whole view.
func Look(ctx context.Context, settings Fields) (*View, error) {
	view := &View{Time: time.Now(), Settings: settings}
	group, groupCtx := errgroup.WithContext(ctx)
	show := func(ctx context.Context, what string, into *[]Fields) error {
		text, err := output(ctx, "scontrol", "show", what, "--oneliner", "--all")
		*into = ReadRecords(text)
		return err
	}
	group.Go(func() error { return show(groupCtx, "partitions", &view.Partitions) })
	group.Go(func() error { return show(groupCtx, "reservations", &view.Reservations) })
	group.Go(func() (err error) {
		view.Jobs, err = Jobs(groupCtx)
		return err
	})
	group.Go(func() error {
		// From 23.02, sinfo sums the nodes up.
		line := []string{"scontrol", "show", "nodes", "--json", "--all"}
		if settings["SLURM_VERSION"] < "23" {
			line = []string{"sinfo", "--json"}
		}
		return stream(groupCtx, func(out io.Reader) (err error) {
			view.Nodes, err = ReadNodes(out)
			return err
		}, line[0], line[1:]...)
	})
	err := group.Wait()
	if err == nil && slices.ContainsFunc(view.Jobs, func(job *Job) bool { return job.Licenses != "" && job.Pending() }) {
		err = show(ctx, "licenses", &view.Licenses)
	}
	return view, err
}

// Glance asks for a few jobs, by record, which is far quicker than a view. It
// fills in only their ids, UID, State, Priority, Restarts and Ends: the
// fields that no user can put a separator in.
func Glance(ctx context.Context, records ...int64) (map[int64]*Job, error) {
	// squeue fails on a single job that it does not know, but not on several.
	list := []string{"1"}
	for _, record := range records {
		list = append(list, strconv.FormatInt(record, 10))
	}
	text, err := output(ctx, "squeue", "--noheader", "--all", "--local", "--jobs="+strings.Join(list, ","),
		"--Format=JobID:|,ArrayJobID:|,ArrayTaskID:|,HetJobID:|,UserID:|,State:|,PriorityLong:|,RestartCnt:|,EndTime:|")
	if err != nil {
		return nil, err
	}
	jobs := map[int64]*Job{}
	for line := range strings.Lines(text) {
		columns := strings.Split(line, "|")
		if len(columns) != 10 {
			return nil, fmt.Errorf("squeue printed %q", line)
		}
		number := func(column int) Number {
			parsed, _ := strconv.ParseInt(columns[column], 10, 64)
			return Number(parsed)
		}
		job := &Job{
			Record: int64(number(0)), Leader: number(3), UID: int64(number(4)), State: Words{columns[5]},
			Priority: number(6), Restarts: int64(number(7)), Ends: number(8),
		}
		if columns[2] != "N/A" {
			job.Array, job.Task = number(1), number(2)
		}
		jobs[job.Record] = job
	}
	return jobs, nil
}

// Comment asks for the comment that a job's owner has given it.
func Comment(ctx context.Context, job string) (string, error) {
	text, err := output(ctx, "squeue", "--noheader", "--all", "--jobs="+job, "--format=%k")
	first, _, _ := strings.Cut(text, "\n")
	if first == "(null)" {
		first = ""
	}
	return first, err
}
