package command

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Job is one record of "squeue --json", in the schema of either 22.05 or 24.11.
// A record may be a job, an array's task, all an array's tasks that are still
// pending, or a part of a heterogeneous job.
type Job struct {
	Record       int64  `json:"job_id"`
	Array        Number `json:"array_job_id"`
	Task         Number `json:"array_task_id"`
	PendingTasks string `json:"array_task_string"`
	MaxTasks     Number `json:"array_max_tasks"`
	Leader       Number `json:"het_job_id"`

	Account      string `json:"account"`
	UID          int64  `json:"user_id"`
	User         string `json:"user_name"`
	QOS          string `json:"qos"`
	Comment      string `json:"comment"`
	AdminComment string `json:"admin_comment"`

	State       Words  `json:"job_state"`
	Reason      string `json:"state_reason"`
	Priority    Number `json:"priority"`
	Nice        Number `json:"nice"`
	Dependency  string `json:"dependency"`
	Licenses    string `json:"licenses"`
	Reservation string `json:"resv_name"`
	Batch       bool   `json:"batch_flag"`
	Requeue     bool   `json:"requeue"`
	Restarts    int64  `json:"restart_cnt"`
	Flags       Words  `json:"flags"`
	Script      string `json:"command"`

	Submitted Number `json:"submit_time"`
	Eligible  Number `json:"eligible_time"`
	Accrued   Number `json:"accrue_time"`
	Started   Number `json:"start_time"`
	Ends      Number `json:"end_time"`
	// Limit is in minutes.
	Limit Number `json:"time_limit"`

	Partitions    string `json:"partition"`
	Features      string `json:"features"`
	RequiredNodes string `json:"required_nodes"`
	ExcludedNodes string `json:"excluded_nodes"`
	Contiguous    bool   `json:"contiguous"`
	Shared        Words  `json:"shared"`

	Tasks          Number `json:"tasks"`
	TasksPerNode   Number `json:"tasks_per_node"`
	TasksPerCore   Number `json:"tasks_per_core"`
	ThreadsPerCore Number `json:"threads_per_core"`
	MinCPUsPerNode Number `json:"minimum_cpus_per_node"`
	SocketsPerNode Number `json:"sockets_per_node"`
	MemoryPerNode  Number `json:"memory_per_node"`
	MemoryPerCPU   Number `json:"memory_per_cpu"`
	CPUsPerGres    string `json:"cpus_per_tres"`
	MemoryPerGres  string `json:"memory_per_tres"`
	GresPerJob     string `json:"tres_per_job"`
	GresPerNode    string `json:"tres_per_node"`
	GresPerSocket  string `json:"tres_per_socket"`
	GresPerTask    string `json:"tres_per_task"`
	Requested      string `json:"tres_req_str"`
	Allocated      string `json:"tres_alloc_str"`
	// Gres has an entry for each node of Allocation, or none.
	Gres       []string   `json:"gres_detail"`
	Allocation Allocation `json:"job_resources"`
	Nodes      string     `json:"nodes"`
	// Guessed marks a running job whose Allocation has not been read yet, and may be wrong.
	Guessed bool `json:"-"`
}

// Submission is the number that a job shares with the other tasks of its array.
func (j *Job) Submission() int64 { return cmp.Or(int64(j.Array), j.Record) }

// ID is what users and scontrol call the job. A task is always named with its
// index, because the last one has the array's own number, which means them all.
func (j *Job) ID() string {
	switch {
	case j.Leader != 0:
		return strconv.FormatInt(int64(j.Leader), 10)
	case j.Array != 0 && j.PendingTasks == "":
		return TaskID(int64(j.Array), int64(j.Task))
	}
	return strconv.FormatInt(j.Record, 10)
}

// TaskID is the ID of one task of an array.
func TaskID(array, task int64) string {
	return strconv.FormatInt(array, 10) + "_" + strconv.FormatInt(task, 10)
}

// Pending is false for a requeued job that is still being cleared away.
func (j *Job) Pending() bool { return j.State.Has("PENDING") && !j.State.Has("COMPLETING") }

// Leaving reports whether a run has ended, and is still being cleared away.
func (j *Job) Leaving() bool { return j.State.Has("COMPLETING", "REQUEUED") }

// Running reports whether the job has its nodes. 22.05 shows a flag in place of the state.
func (j *Job) Running() bool {
	return j.State.Has("RUNNING", "CONFIGURING", "SUSPENDED", "STOPPED", "SIGNALING", "RESIZING") && !j.State.Has("COMPLETING")
}

// Node is one node of "sinfo --json" in 22.05, or of "scontrol --json show nodes" later.
type Node struct {
	Name           string `json:"name"`
	State          Words  `json:"state"`
	Flags          Words  `json:"state_flags"`
	Partitions     Words  `json:"partitions"`
	Features       Words  `json:"active_features"`
	CPUs           int64  `json:"cpus"`
	EffectiveCPUs  int64  `json:"effective_cpus"`
	Sockets        int64  `json:"sockets"`
	Threads        int64  `json:"threads"`
	Memory         int64  `json:"real_memory"`
	ReservedMemory int64  `json:"specialized_memory"`
	Gres           string `json:"gres"`
}

// Is reports whether the node has one of these states or flags.
func (n *Node) Is(states ...string) bool {
	is := func(word string) bool { return slices.Contains(states, strings.ToUpper(word)) }
	return slices.ContainsFunc(n.State, is) || slices.ContainsFunc(n.Flags, is)
}

// Number is 0 where Slurm has no value, or an infinite one.
type Number int64

// UnmarshalJSONFrom reads a number, a null, or the object in which later versions wrap either.
func (n *Number) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	value, err := in.ReadValue()
	if err != nil {
		return err
	}
	// The object's number is 0 unless it is set. Decoding it as a struct would double the time of a read.
	if _, number, wrapped := bytes.Cut(value, []byte(`"number":`)); wrapped {
		value = bytes.TrimSpace(number[:max(0, bytes.IndexAny(number, ",}"))])
	} else if value.Kind() == 'n' {
		return nil
	}
	parsed, err := strconv.ParseInt(string(value), 10, 64)
	*n = Number(parsed)
	return err
}

// Time takes the number as seconds since 1970.
func (n Number) Time() time.Time {
	if n <= 0 {
		return time.Time{}
	}
	return time.Unix(int64(n), 0).UTC()
}

// noValue is the mark for no value, which 22.05 leaves in a time limit.
const noValue = math.MaxUint32 - 1

// Words is a list, which 22.05 writes as one text with commas.
type Words []string

// UnmarshalJSONFrom reads either form.
func (w *Words) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	if in.PeekKind() != '"' {
		return json.UnmarshalDecode(in, (*[]string)(w))
	}
	token, err := in.ReadToken()
	if err == nil {
		*w = strings.Split(token.String(), ",")
	}
	return err
}

// Has reports whether any of these is in the list.
func (w Words) Has(words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(w, word) })
}

// Allocation is what a job has on each of its nodes.
type Allocation []Share

// Share is what a job has on one node.
type Share struct {
	Node string
	// Weight is its part of the job's CPUs: 22.05 shows only cores.
	Weight int64
	Memory int64
}

// UnmarshalJSONFrom reads job_resources.
func (a *Allocation) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	var resources struct {
		Old []struct {
			Name    string         `json:"nodename"`
			Memory  int64          `json:"memory_allocated"`
			Sockets jsontext.Value `json:"sockets"`
		} `json:"allocated_nodes"`
		New allocatedNodes `json:"nodes"`
	}
	err := json.UnmarshalDecode(in, &resources)
	for _, node := range resources.Old {
		*a = append(*a, Share{node.Name, int64(bytes.Count(node.Sockets, []byte(`"allocated`))), node.Memory})
	}
	*a = append(*a, resources.New...)
	return err
}

type allocatedNodes []Share

func (a *allocatedNodes) UnmarshalJSONFrom(in *jsontext.Decoder) error {
	// 22.05 has only the names here.
	if in.PeekKind() != '{' {
		return in.SkipValue()
	}
	var nodes struct {
		Allocation []struct {
			Name string `json:"name"`
			CPUs struct {
				Count int64 `json:"count"`
			} `json:"cpus"`
			Memory struct {
				Allocated int64 `json:"allocated"`
			} `json:"memory"`
		} `json:"allocation"`
	}
	err := json.UnmarshalDecode(in, &nodes)
	for _, node := range nodes.Allocation {
		*a = append(*a, Share{node.Name, node.CPUs.Count, node.Memory.Allocated})
	}
	return err
}

type reply struct {
	Jobs   []*Job  `json:"jobs"`
	Nodes  []*Node `json:"nodes"`
	Errors []struct {
		Error       string `json:"error"`
		Description string `json:"description"`
	} `json:"errors"`
}

func readReply(out io.Reader) (reply, error) {
	var r reply
	// A job's name can hold any bytes, and must not spoil the whole list.
	if err := json.UnmarshalRead(out, &r, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)); err != nil {
		return r, err
	}
	// With no controller, 22.05 prints an empty list and an error, and exits with 0.
	if len(r.Errors) > 0 {
		return r, fmt.Errorf("it reports %q", strings.TrimSpace(r.Errors[0].Error+". "+r.Errors[0].Description))
	}
	return r, nil
}

// ReadJobs reads the output of "squeue --json".
func ReadJobs(out io.Reader) ([]*Job, error) {
	r, err := readReply(out)
	for _, job := range r.Jobs {
		if job.Limit >= noValue {
			job.Limit = 0
		}
		// 23.02 prints a negative nice as unsigned.
		job.Nice = Number(int32(job.Nice))
	}
	return r.Jobs, err
}

// ReadNodes reads the JSON of the nodes.
func ReadNodes(out io.Reader) ([]*Node, error) {
	r, err := readReply(out)
	return r.Nodes, err
}
