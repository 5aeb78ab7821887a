package command

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// columns are what a listing says of a job: all that changes as it waits, runs and is
// requeued. It takes Slurm a small fraction of the time that its JSON does.
var columns = []struct {
	name string
	set  func(job *Job, text string)
}{
	{"JobID", func(j *Job, text string) { j.Record = int64(number(text)) }},
	{"ArrayJobID", func(j *Job, text string) { j.Array = number(text) }},
	{"ArrayTaskID", setTask},
	{"HetJobID", func(j *Job, text string) { j.Leader = number(text) }},
	{"UserID", func(j *Job, text string) { j.UID = int64(number(text)) }},
	{"UserName", setUser},
	{"Account", func(j *Job, text string) { j.Account = text }},
	{"State", func(j *Job, text string) { j.State = Words{text} }},
	{"Reason", setReason},
	{"PriorityLong", func(j *Job, text string) { j.Priority = number(text) }},
	{"Nice", func(j *Job, text string) { j.Nice = number(text) }},
	{"Dependency", func(j *Job, text string) { j.Dependency = text }},
	{"Reservation", func(j *Job, text string) { j.Reservation = text }},
	{"BatchFlag", func(j *Job, text string) { j.Batch = number(text) > 0 }},
	{"Requeue", func(j *Job, text string) { j.Requeue = number(text) > 0 }},
	{"RestartCnt", func(j *Job, text string) { j.Restarts = int64(number(text)) }},
	{"SubmitTime", func(j *Job, text string) { j.Submitted = number(text) }},
	{"EligibleTime", func(j *Job, text string) { j.Eligible = number(text) }},
	{"StartTime", func(j *Job, text string) { j.Started = number(text) }},
	{"EndTime", func(j *Job, text string) { j.Ends = number(text) }},
	{"TimeLimit", func(j *Job, text string) { j.Limit = Number(Minutes(text)) }},
	{"Partition", func(j *Job, text string) { j.Partitions = text }},
	{"NodeList", func(j *Job, text string) { j.Nodes = text }},
	{"tres-alloc", func(j *Job, text string) { j.Allocated = text }},
	{"admin_comment", func(j *Job, text string) { j.AdminComment = text }},
	{"Comment", func(j *Job, text string) { j.Comment = text }},
}

func number(text string) Number {
	parsed, _ := strconv.ParseInt(text, 10, 64)
	return Number(parsed)
}

func setTask(j *Job, text string) {
	if j.Task, j.PendingTasks = number(text), ""; text == "" {
		j.Array = 0
	} else if strings.ContainsAny(text, ",-%") {
		j.PendingTasks = text
	}
}

const nobody = 65534

// setUser leaves out what squeue prints for a user whom it cannot look up.
func setUser(j *Job, text string) {
	if j.User = text; text == "nobody" && j.UID != nobody || text == strconv.FormatInt(j.UID, 10) {
		j.User = ""
	}
}

// setReason undoes the longer descriptions that a listing prefers.
func setReason(j *Job, text string) {
	if j.Reason, _, _ = strings.Cut(text, ","); strings.HasPrefix(text, "Nodes required for job") {
		j.Reason = "Resources"
	}
}

// Row is one job of a listing, with a text for each column.
type Row []string

// Over returns a copy of a job, with what the row says in place of what it had.
func (r Row) Over(job Job) *Job {
	for i, text := range r {
		if text == "(null)" || text == "N/A" {
			text = ""
		}
		columns[i].set(&job, text)
	}
	return &job
}

// ListingFormat is a value of SQUEUE_FORMAT2 that ends each column with separator.
func ListingFormat(separator string) string {
	var format []string
	for _, column := range columns {
		format = append(format, column.name+":"+separator)
	}
	return strings.Join(format, ",")
}

// ReadListing reads what squeue prints in that format.
func ReadListing(text, separator string) ([]Row, error) {
	cells := strings.Split(text, separator)
	if len(cells)%len(columns) != 1 || strings.TrimSpace(cells[len(cells)-1]) != "" {
		return nil, fmt.Errorf("squeue did not print %d columns for each job: %.200q", len(columns), text)
	}
	rows := make([]Row, 0, len(cells)/len(columns))
	for row := range slices.Chunk(cells[:len(cells)-1], len(columns)) {
		row[0] = strings.TrimSpace(row[0])
		rows = append(rows, row)
	}
	return rows, nil
}

// list asks for the jobs that have not ended. A comment can hold any text, so the separator
// is random, and is passed in the environment, where other users cannot see it.
func list(ctx context.Context, filter ...string) ([]Row, error) {
	separator := "|" + rand.Text()[:10]
	text, err := outputWith(ctx, []string{"SQUEUE_FORMAT2=" + ListingFormat(separator)},
		"squeue", append([]string{"--noheader", "--all", "--local", "--noconvert"}, filter...)...)
	if err != nil {
		return nil, err
	}
	return ReadListing(text, separator)
}

func onlyRecords(records []int64) string {
	// squeue fails on a single job that it does not know, but not on several.
	filter := []byte("--jobs=1")
	for _, record := range records {
		filter = strconv.AppendInt(append(filter, ','), record, 10)
	}
	return string(filter)
}

// Glance gives what a listing says of a few jobs, by record.
func Glance(ctx context.Context, records ...int64) (map[int64]*Job, error) {
	rows, err := list(ctx, onlyRecords(records))
	jobs := map[int64]*Job{}
	for _, row := range rows {
		job := row.Over(Job{})
		jobs[job.Record] = job
	}
	return jobs, err
}
