package workload

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/preemptd/preemptd/wire"
)

// The fields of a line of the Standard Workload Format, version 2.2, of the Parallel
// Workloads Archive. A value that is not known is -1.
const (
	swfJob                 = 0
	swfSubmit              = 1
	swfRunTime             = 3
	swfProcessors          = 4
	swfRequestedProcessors = 7
	swfRequestedTime       = 8
	swfStatus              = 10
	swfUser                = 11
	swfFields              = 18
)

// The statuses from swfFirstPart to swfLastPart mark one stretch of a job that was interrupted.
const (
	swfFirstPart = 2
	swfLastPart  = 4
	swfCancelled = 5
)

var (
	// swfGroupings are the fields that may name a job's queue.
	swfGroupings = map[string]int{"user": swfUser, "group": 12, "queue": 14, "partition": 15}
	// swfSize is a header comment. The sizes of partitions may follow the number.
	swfSize = regexp.MustCompile(`(?i)^\s*;\s*(MaxProcs|MaxNodes)\s*:\s*(\d{1,12})\b`)
)

// swfRecord is one job. If it is a part, its run time is the sum of its stretches so far.
type swfRecord struct {
	line   int
	fields [swfFields]float64
}

func (r *swfRecord) isPart() bool {
	return r.fields[swfStatus] >= swfFirstPart && r.fields[swfStatus] <= swfLastPart
}

// name is that of a field's value, such as "group-3", or "" if it is not known.
func (r *swfRecord) name(grouping string) string {
	if number := r.fields[swfGroupings[grouping]]; number >= 0 {
		return fmt.Sprintf("%s-%.0f", grouping, number)
	}
	return ""
}

func swfCells(line []byte) []string {
	data, _, _ := bytes.Cut(line, []byte(";"))
	return strings.Fields(string(data))
}

// isSWF reports whether the first line that is no comment begins with numbers. It need not be a valid line.
func isSWF(text []byte) bool {
	for line := range bytes.Lines(text) {
		if cells := swfCells(line); len(cells) > 0 {
			return len(cells) > swfProcessors && !slices.ContainsFunc(cells[:swfProcessors], func(cell string) bool { return !decimal.MatchString(cell) })
		}
	}
	return false
}

func (r *jobReader) readSWF(text []byte) error {
	grouping := strings.ToLower(cmp.Or(r.queueBy, "group"))
	if _, known := swfGroupings[grouping]; !known {
		return fmt.Errorf("--queue-by %s: a Standard Workload Format log has group, user, queue and partition", r.queueBy)
	}
	records, processors, err := parseSWF(text)
	if err != nil {
		return err
	}
	r.note("Read as a Standard Workload Format log. Each job's queue is its %s, and its processors are cpu.", grouping)
	if len(r.Nodes) == 0 && processors > 0 {
		r.Nodes = numberedNodes(nil, 1, wire.Resources{"cpu": processors})
		r.note("No nodes were stated, so pooled the processors of the log's header: --nodes 1:cpu=%d.", processors)
	}
	perNode, err := r.usualProcessors()
	if err != nil {
		return err
	}

	unknown := 0
	for _, record := range records {
		f := &record.fields
		cpus := int64(math.Ceil(cmp.Or(max(f[swfProcessors], 0), f[swfRequestedProcessors])))
		if cpus <= 0 || f[swfSubmit] < 0 || f[swfRunTime] < 0 || f[swfRunTime] == 0 && f[swfStatus] == swfCancelled {
			unknown++
			continue
		}
		if f[swfRunTime] > MaxDuration.Seconds() {
			return fmt.Errorf("line %d: the run time is longer than ten years", record.line)
		}
		tasks := (cpus + perNode - 1) / perNode
		job := Job{
			ID: strconv.FormatFloat(f[swfJob], 'f', -1, 64), Queue: cmp.Or(record.name(grouping), unassigned), User: record.name("user"),
			Gang: true, Size: wire.Resources{"cpu": (cpus + tasks - 1) / tasks}, Saving: r.saving,
			Limit: time.Duration(min(max(f[swfRequestedTime], 0), MaxDuration.Seconds())) * time.Second,
		}
		if err := r.add(record.line, job, submission{seconds: f[swfSubmit]}, tasks, seconds(f[swfRunTime])); err != nil {
			return fmt.Errorf("line %d: %w", record.line, err)
		}
	}
	r.noteCount("Left out %s that never ran, or whose size or times the log lacks.", unknown, "job")
	return nil
}

// parseSWF returns a record for each job, and the number of processors that the header states, or 0.
func parseSWF(text []byte) (records []swfRecord, processors int64, err error) {
	sizes, latest := map[string]int64{}, map[float64]int{}
	number := 0
	for line := range bytes.Lines(text) {
		number++
		cells := swfCells(line)
		if len(cells) == 0 {
			if size := swfSize.FindSubmatch(line); size != nil {
				sizes[strings.ToLower(string(size[1]))], _ = strconv.ParseInt(string(size[2]), 10, 64) // It has at most 12 digits.
			}
			continue
		}
		if len(cells) != swfFields {
			return nil, 0, fmt.Errorf("line %d has %d fields, and the Standard Workload Format has %d", number, len(cells), swfFields)
		}
		record := swfRecord{line: number}
		for i, cell := range cells {
			record.fields[i], err = strconv.ParseFloat(cell, 64)
			if valid := err == nil && math.Abs(record.fields[i]) <= maxAmount; !valid {
				return nil, 0, fmt.Errorf("line %d: field %d: %q is not a number of at most %d", number, i+1, cell, int64(maxAmount))
			}
		}
		// An interrupted job has a line for each stretch, or one that sums them up, or both.
		earlier, seen := latest[record.fields[swfJob]]
		switch {
		case !seen || !record.isPart() && !records[earlier].isPart():
			latest[record.fields[swfJob]], records = len(records), append(records, record)
		case !record.isPart():
			records[earlier] = record
		case records[earlier].isPart():
			records[earlier].fields[swfRunTime] += max(record.fields[swfRunTime], 0)
		}
	}
	return records, cmp.Or(sizes["maxprocs"], sizes["maxnodes"]), nil
}

// usualProcessors is the size of the median node. A larger job is a gang of as few such nodes as hold it.
func (c *Cluster) usualProcessors() (int64, error) {
	if len(c.Nodes) == 0 {
		return maxAmount, nil
	}
	var sizes []int64
	for _, node := range c.Nodes {
		if node.Capacity["cpu"] > 0 {
			sizes = append(sizes, node.Capacity["cpu"])
		}
	}
	if len(sizes) == 0 {
		return 0, errors.New("a Standard Workload Format log counts processors, so state nodes that have cpu, such as --nodes 16:cpu=32")
	}
	slices.Sort(sizes)
	return min(sizes[len(sizes)/2], maxAmount), nil
}
