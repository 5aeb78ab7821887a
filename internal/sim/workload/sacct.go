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

const (
	sacctFormat = "JobID,User,Account,Submit,Eligible,Start,End,Elapsed,Timelimit,AllocTRES"
	// earliestUnixTime is before Slurm. A smaller number is a time of day, or a spreadsheet's count of days.
	earliestUnixTime = 1e9
)

var (
	// slurmDuration is [DD-[HH:]]MM:SS, and HH:MM:SS as sacct prints less than a day.
	slurmDuration = regexp.MustCompile(`^(?:(\d{1,4})-)?(?:(\d{1,5}):)?([0-5]?\d):([0-5]\d)$`)
	// tresAmount has a unit that is a power of 1024.
	tresAmount = regexp.MustCompile(`^(\d+(?:\.\d+)?)([KMGTP]?)$`)
	// tresNames are Slurm's names for the usual resources.
	tresNames = map[string]string{"gpu": "gres/gpu", "memory": "mem"}
)

func isSacct(t *table) bool {
	return len(t.rowLacks([]string{"queue"})) > 0 &&
		slices.ContainsFunc(t.row, func(cell string) bool { return strings.EqualFold(cell, "JobID") || strings.EqualFold(cell, "JobIDRaw") })
}

// sacctReader reads what Slurm's sacct prints with --parsable2.
type sacctReader struct {
	*jobReader
	resources []string
	// runs has the place in Jobs of each run, and runCounts how many there are of each job id.
	runs      map[sacctRun]int
	runCounts map[string]int
	// unlisted has the accounts that the bridge's file does not.
	unlisted map[string]bool

	neverRan, noEnd, running, askNothing, uneven, components, repeated int
}

// sacctRun tells apart the runs of a job that was requeued, which resets its submit time.
type sacctRun struct{ id, submit string }

func (r *jobReader) readSacct(text []byte) (err error) {
	if r.reader.Comma == '|' {
		// sacct quotes nothing, so a quote in a job's name is only a letter.
		if r.table, err = openTable(bytes.ReplaceAll(text, []byte(`"`), nil), jobColumns, isSacct); err != nil {
			return err
		}
		r.unquoted = true
	}
	r.queueBy = cmp.Or(r.queueBy, "Account")
	missing := r.rowLacks([]string{r.queueBy, "Submit", "AllocTRES"})
	if r.firstOf("Elapsed", "ElapsedRaw") == "" && len(r.rowLacks([]string{"Start", "End"})) > 0 {
		missing = append(missing, "Elapsed")
	}
	if len(missing) > 0 {
		return fmt.Errorf("this export of sacct lacks %s; the usual one is made with --duplicates --parsable2 --format=%s", strings.Join(missing, ", "), sacctFormat)
	}

	s := &sacctReader{jobReader: r, resources: r.wantedResources(), runs: map[sacctRun]int{}, runCounts: map[string]int{}, unlisted: map[string]bool{}}
	if err := r.eachRow(s.readAllocation); err != nil {
		return err
	}
	r.note("Read as an export of sacct. Each job's queue is its %s, and memory is in MiB.", r.queueBy)
	s.noteUnlisted()
	r.noteCount("Left out %s that never started.", s.neverRan, "job")
	r.noteCount("Left out %s with no End, as there is no column Elapsed.", s.noEnd, "job")
	r.noteCount("Left out %s with none of the nodes' resources.", s.askNothing, "job")
	r.noteCount("Gave the time so far to %s that had not ended.", s.running, "job")
	r.noteCount("Rounded up the part on each node for %s that did not divide evenly.", s.uneven, "job")
	r.noteCount("Each component of a heterogeneous job runs on its own: %s.", s.components, "component")
	r.noteCount("Merged %s with an earlier one for the same run.", s.repeated, "line")
	return nil
}

func (s *sacctReader) readAllocation() error {
	id := s.text(s.firstOf("JobID", "JobIDRaw"))
	switch {
	case id == "":
		return errors.New("JobID is empty")
	case strings.Contains(id, "."):
		return nil // A step runs inside its job's allocation.
	case s.text("AllocTRES") == "" || s.has("Start") && !s.knows("Start"):
		s.neverRan++
		return nil
	case s.firstOf("Elapsed", "ElapsedRaw") == "" && !s.knows("End"):
		s.noEnd++
		return nil
	}

	job := Job{ID: id, Queue: cmp.Or(s.text(s.queueBy), unassigned), User: s.text("User"), Gang: true, Saving: s.saving}
	if s.slurm != nil {
		job.Queue = s.queueOfAccount(job.Queue, job.User)
	}
	var submitted submission
	var allocated map[string]float64
	// A job that waited for another, or for a time, asked for no room until then.
	arrival := "Submit"
	if s.knows("Eligible") {
		arrival = "Eligible"
	}
	needs, err := s.elapsed()
	if err := cmp.Or(
		required(s.table, arrival, &submitted, parseSlurmTime),
		err,
		optional(s.table, "Timelimit", &job.Limit, parseLimit(parseSlurmDuration)),
		optional(s.table, "TimelimitRaw", &job.Limit, parseLimit(func(minutes string) (time.Duration, error) { return parseDuration(minutes + "m") })),
		required(s.table, "AllocTRES", &allocated, parseTRES),
	); err != nil {
		return err
	}

	run := sacctRun{id, s.text("Submit")}
	if earlier, seen := s.runs[run]; seen {
		// Exports of two periods both list a job that ran in both.
		tasks := s.Jobs[earlier].Tasks
		copy(tasks, slices.Repeat([]time.Duration{max(needs, tasks[0])}, len(tasks)))
		s.repeated++
		return nil
	}
	nodes := max(1, int64(allocated["node"]))
	if job.Size = s.sizeOnEach(nodes, allocated); len(job.Size) == 0 {
		s.askNothing++
		return nil
	}
	if s.runCounts[id]++; s.runCounts[id] > 1 {
		job.ID = fmt.Sprintf("%s#%d", id, s.runCounts[id])
	}
	if strings.Contains(id, "+") {
		s.components++
	}
	if s.has("End") && !s.knows("End") {
		s.running++
	}
	s.runs[run] = len(s.Jobs)
	return s.add(s.line, job, submitted, nodes, needs)
}

// knows reports whether the row has a time in a column.
func (s *sacctReader) knows(column string) bool {
	return !slices.Contains([]string{"", "unknown", "none"}, strings.ToLower(s.text(column)))
}

func (s *sacctReader) elapsed() (elapsed time.Duration, err error) {
	switch {
	case s.has("ElapsedRaw"):
		err = required(s.table, "ElapsedRaw", &elapsed, parseDuration)
		return elapsed, err
	case s.has("Elapsed"):
		err = required(s.table, "Elapsed", &elapsed, parseSlurmDuration)
		return elapsed, err
	}
	var start, end submission
	if err := cmp.Or(required(s.table, "Start", &start, parseSlurmTime), required(s.table, "End", &end, parseSlurmTime)); err != nil {
		return 0, err
	}
	if end.seconds < start.seconds || end.seconds > start.seconds+MaxDuration.Seconds() {
		return 0, errors.New("its End is before its Start, or ten years after; export Elapsed too, which a change of the clocks does not affect")
	}
	return seconds(end.seconds - start.seconds), nil
}

// sizeOnEach divides an allocation among its nodes, since sacct gives only the total.
func (s *sacctReader) sizeOnEach(nodes int64, allocated map[string]float64) wire.Resources {
	size, even := wire.Resources{}, true
	for _, name := range s.resources {
		total := int64(math.Ceil(cmp.Or(allocated[tresNames[name]], allocated[name], allocated["gres/"+name])))
		if total > 0 {
			size[name] = (total + nodes - 1) / nodes
			// A total of memory is printed rounded.
			even = even && (total%nodes == 0 || name == "memory" || name == "mem")
		}
	}
	if !even {
		s.uneven++
	}
	return size
}

// parseTRES reads a list such as cpu=8,gres/gpu:a100=2,mem=62.50G,node=1. Memory comes back in MiB.
func parseTRES(text string) (map[string]float64, error) {
	amounts, ofKinds := map[string]float64{}, map[string]float64{}
	for item := range strings.SplitSeq(text, ",") {
		name, value, _ := strings.Cut(strings.TrimSpace(item), "=")
		parts := tresAmount.FindStringSubmatch(strings.ToUpper(value))
		if name = strings.ToLower(name); name == "" || parts == nil {
			return nil, fmt.Errorf("%q is not a resource and an amount such as cpu=8 or mem=16G", item)
		}
		amount, _ := strconv.ParseFloat(parts[1], 64) // Only its size can be wrong, and that gives infinity.
		if unit := parts[2]; unit != "" {
			amount = math.Ldexp(amount, 10*(1+strings.Index("KMGTP", unit)))
			if name == "mem" {
				amount /= 1 << 20
			}
		}
		// The others are counters, such as energy, which take no room.
		if name != "cpu" && name != "mem" && name != "node" && !strings.HasPrefix(name, "gres/") {
			continue
		}
		amounts[name] = amount
		general, _, _ := strings.Cut(name, ":")
		if ofKinds[general] += amount; ofKinds[general] > maxAmount {
			return nil, fmt.Errorf("%q is more than %d", item, int64(maxAmount))
		}
	}
	// A site may account for each kind of card and not for their sum.
	for name, sum := range ofKinds {
		amounts[name] = cmp.Or(amounts[name], sum)
	}
	return amounts, nil
}

// parseSlurmTime reads a date, or the Unix seconds of SLURM_TIME_FORMAT=%s.
func parseSlurmTime(text string) (submission, error) {
	at, err := parseSubmission(text)
	if err != nil || !at.dated && at.seconds < earliestUnixTime {
		return at, fmt.Errorf("%q is not a time such as 2026-01-31T09:30:00; export with SLURM_TIME_FORMAT unset, or set to %%s", text)
	}
	return submission{at.seconds, true}, nil
}

func parseSlurmDuration(text string) (time.Duration, error) {
	parts := slurmDuration.FindStringSubmatch(text)
	if parts == nil {
		return 0, fmt.Errorf("%q is not a length of time such as 05:30, 02:05:30 or 1-02:05:30", text)
	}
	return parseDuration(fmt.Sprintf("%sd%sh%sm%ss", cmp.Or(parts[1], "0"), cmp.Or(parts[2], "0"), parts[3], parts[4]))
}

// parseLimit also reads the words that sacct prints where a job has no limit of its own.
func parseLimit(parse func(string) (time.Duration, error)) func(string) (time.Duration, error) {
	return func(text string) (time.Duration, error) {
		if slices.Contains([]string{"unlimited", "partition_limit", "invalid"}, strings.ToLower(text)) {
			return 0, nil
		}
		return parse(text)
	}
}
