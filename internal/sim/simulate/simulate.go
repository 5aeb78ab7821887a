// Package simulate is the command "preemptd simulate".
package simulate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/preemptd/preemptd/internal/sim"
	"github.com/preemptd/preemptd/internal/sim/report"
	"github.com/preemptd/preemptd/internal/sim/workload"
)

const maxSeeds = 100

// Options are the command's flags.
type Options struct {
	Workload string `arg:"" optional:"" help:"Jobs as CSV, an export of sacct --parsable2, a Standard Workload Format log or Alibaba's pod list, gzipped or not; - for standard input. Default: a built-in workload."`

	Seed     uint64        `default:"1" help:"Seed of the built-in workload and of node failures."`
	Seeds    int           `default:"1" help:"How many seeds to run, from --seed on."`
	Duration time.Duration `help:"Time to simulate. Default: 24h, or for a file until its last job could end."`
	JSON     bool          `help:"Print every figure as JSON."`
	Report   string        `placeholder:"FILE" help:"Also write one HTML page with plots."`

	Policies              []string        `name:"policy" group:"Policies" sep:"none" placeholder:"NAME=JSON|FILE" help:"Add a policy, such as 'patient={\"patience\":\"2m\"}'. Repeatable."`
	CheckpointingPolicies []string        `name:"checkpointing-policy" group:"Policies" sep:"none" placeholder:"NAME=JSON|FILE" help:"The same, with apps that checkpoint when warned."`
	Allowances            []time.Duration `group:"Policies" placeholder:"DURATION" help:"Add the default policy with each of these values of lossAllowance, such as 5m,30m,2h. The report plots them as a line."`
	Only                  []string        `group:"Policies" placeholder:"NAME" help:"The built-in policies to run, of none, yarn, fifo, newest, default, checkpointing and freezing."`

	Nodes       []string      `group:"For a file of jobs" sep:"none" placeholder:"COUNT:SIZE" help:"Add nodes, such as 4:gpu=8,cpu=96. Repeatable."`
	Queues      []string      `name:"queue" group:"For a file of jobs" sep:"none" placeholder:"NAME:GUARANTEE" help:"Add a queue, such as ads:gpu=16. Repeatable."`
	QueueBy     string        `group:"For a file of jobs" placeholder:"COLUMN" help:"What makes a job's queue: a column of sacct (default Account), or in a Standard Workload Format log group (default), user, queue or partition."`
	Snapshot    string        `group:"For a file of jobs" placeholder:"FILE" help:"Take the nodes and queues of this snapshot."`
	NodeList    string        `group:"For a file of jobs" placeholder:"FILE" help:"Take the nodes of this node list from Alibaba's trace."`
	SlurmConfig string        `group:"For a file of jobs" placeholder:"FILE" help:"Take the queues of the Slurm bridge's file, and its accounts for an export of sacct."`
	From        time.Duration `group:"For a file of jobs" help:"Start this long after the first job, with what is left of the earlier ones."`
	Save        time.Duration `group:"For a file of jobs" default:"20s" help:"Time to write a checkpoint, where a job states none."`
	Restore     time.Duration `group:"For a file of jobs" default:"30s" help:"Time to load a checkpoint, where a job states none."`

	Measure         string        `group:"Model" placeholder:"RESOURCE" help:"The resource in which work is counted. Default: GPUs, or else processors."`
	Interval        time.Duration `group:"Model" default:"3s" help:"Time between rounds."`
	KillDelay       time.Duration `group:"Model" default:"10s" help:"Time from a kill until its room is free."`
	Cycle           time.Duration `group:"Model" help:"Time between the scheduler's passes over its queues. Default: it acts on each change at once."`
	RequeueDelay    time.Duration `group:"Model" help:"Time for which a victim may not start again."`
	Cautious        bool          `group:"Model" help:"Lend nothing while a queue is owed room that no claim holds."`
	NoReservations  bool          `group:"Model" help:"Keep no room but what claims hold, like the schedulers behind the bridges."`
	StartDelay      time.Duration `group:"Model" help:"Time from a container's start until it works. It is sent as restartTime."`
	TimeLimits      bool          `group:"Model" help:"Send each job's time limit as endsBy."`
	LimitFactor     float64       `group:"Model" default:"2" help:"With --time-limits, a job that states no limit gets this many times its longest task; 0 for none."`
	FailureInterval time.Duration `group:"Model" default:"168h" help:"Mean time between failures of one node; 0 for none."`

	RackSize    int           `group:"Placement" placeholder:"NODES" help:"Put the nodes in racks of this many. Every gang that a rack can hold must stay within one."`
	OldCards    float64       `group:"Placement" placeholder:"FRACTION" help:"Give this part of the nodes a second kind of card, and bind each job to one kind or to either."`
	EitherCard  float64       `group:"Placement" default:"0.5" help:"With --old-cards, the part of the jobs that prefer new cards and accept old ones."`
	Movable     bool          `group:"Placement" help:"Let the selector compact move any task that is not in a gang."`
	DrainNotice time.Duration `group:"Placement" help:"Announce each node failure this long before, as a drain."`
	Withhold    bool          `group:"Placement" help:"Tell preemptd nothing of racks, second choices of card or the deadlines of drains, to see what they are worth."`

	// progress is where a long run draws its bar, or nil for none.
	progress io.Writer
}

// Run is the command, for kong.
func (o *Options) Run(ctx context.Context) error {
	if term.IsTerminal(int(os.Stderr.Fd())) {
		o.progress = os.Stderr
	}
	// Rounds make much garbage and keep little, so collecting less often is cheap.
	debug.SetGCPercent(400)
	return Run(ctx, *o, os.Stdout)
}

// Run simulates every policy with every seed and writes the results to out.
func Run(ctx context.Context, options Options, out io.Writer) error {
	if err := options.check(); err != nil {
		return err
	}
	comparison := &sim.Comparison{Scheduler: sim.Scheduler{
		Interval: options.Interval, KillDelay: options.KillDelay, StartDelay: options.StartDelay, Cycle: options.Cycle, RequeueDelay: options.RequeueDelay,
		Cautious: options.Cautious, NoReservations: options.NoReservations, TimeLimits: options.TimeLimits, Withhold: options.Withhold,
	}}
	var err error
	if comparison.Policies, err = options.policies(); err != nil {
		return err
	}
	if comparison.Trials, err = options.trials(); err != nil {
		return err
	}
	stop := showProgress(options.progress, comparison.Progress)
	err = comparison.Run(ctx)
	stop()
	if err != nil {
		return err
	}

	write := report.Text
	if options.JSON {
		write = report.JSON
	}
	if err := write(out, comparison); err != nil || options.Report == "" {
		return err
	}
	var page bytes.Buffer
	if err := report.HTML(&page, comparison); err != nil {
		return err
	}
	return os.WriteFile(options.Report, page.Bytes(), 0o666)
}

func (o *Options) check() error {
	for _, flag := range []struct {
		name         string
		value, least time.Duration
	}{
		{"--duration", o.Duration, 0}, {"--from", o.From, 0}, {"--failure-interval", o.FailureInterval, 0}, {"--save", o.Save, 0},
		{"--restore", o.Restore, 0}, {"--kill-delay", o.KillDelay, 0}, {"--start-delay", o.StartDelay, 0},
		{"--cycle", o.Cycle, 0}, {"--requeue-delay", o.RequeueDelay, 0}, {"--drain-notice", o.DrainNotice, 0}, {"--interval", o.Interval, time.Second},
	} {
		if flag.value < flag.least || flag.value > workload.MaxDuration || flag.value%time.Second != 0 {
			return fmt.Errorf("%s must be whole seconds, from %s to ten years", flag.name, flag.least)
		}
	}
	if slices.ContainsFunc(o.Allowances, func(d time.Duration) bool { return d < 0 || d > workload.MaxDuration }) {
		return errors.New("--allowances must each be from 0s to ten years")
	}
	if valid := o.LimitFactor == 0 || o.LimitFactor >= 1; !valid {
		return errors.New("--limit-factor must be at least 1, or 0 for none")
	}
	if valid := min(o.OldCards, o.EitherCard) >= 0 && o.OldCards < 1 && o.EitherCard <= 1; !valid {
		return errors.New("--old-cards must be at least 0 and less than 1, and --either-card from 0 to 1")
	}
	if o.RackSize < 0 {
		return errors.New("--rack-size must not be negative")
	}
	if o.DrainNotice > 0 && o.FailureInterval == 0 {
		return errors.New("--drain-notice announces failures, and --failure-interval 0 leaves none")
	}
	if o.Seeds < 1 || o.Seeds > maxSeeds {
		return fmt.Errorf("--seeds must be from 1 to %d", maxSeeds)
	}
	if o.Workload == "" && (o.Snapshot+o.NodeList+o.SlurmConfig != "" || len(o.Nodes)+len(o.Queues) > 0) {
		return errors.New("the built-in workload has its own nodes and queues; to state others, give a file of jobs too")
	}
	if o.Workload == "" && (o.From > 0 || o.QueueBy != "") {
		return errors.New("--from and --queue-by need a file of jobs")
	}
	if o.Workload == "" && o.Duration > 365*workload.Day {
		return errors.New("--duration is at most a year for the built-in workload")
	}
	return o.checkReport()
}

// checkReport finds a mistake in the report's path before a long run, not after.
func (o *Options) checkReport() error {
	if o.Report == "" {
		return nil
	}
	if _, err := os.Stat(filepath.Dir(o.Report)); err != nil {
		return fmt.Errorf("--report: %w", err)
	}
	if existing, err := os.Stat(o.Report); err == nil {
		if existing.IsDir() {
			return fmt.Errorf("--report: %s is a folder", o.Report)
		}
		for _, path := range []string{o.Workload, o.Snapshot, o.NodeList, o.SlurmConfig} {
			if input, err := os.Stat(path); err == nil && os.SameFile(input, existing) {
				return fmt.Errorf("--report would overwrite %s, which is an input", path)
			}
		}
	}
	return nil
}

func (o *Options) policies() ([]sim.Policy, error) {
	policies := sim.Policies()
	var builtin []string
	for _, policy := range policies {
		builtin = append(builtin, policy.Name)
	}
	for _, name := range o.Only {
		if !slices.Contains(builtin, name) {
			return nil, fmt.Errorf("--only: %q is not one of the built-in policies: %s", name, strings.Join(builtin, ", "))
		}
	}
	policies = slices.DeleteFunc(policies, func(p sim.Policy) bool { return len(o.Only) > 0 && !slices.Contains(o.Only, p.Name) })
	for _, allowance := range slices.Compact(slices.Sorted(slices.Values(o.Allowances))) {
		policies = append(policies, sim.WithAllowance(allowance))
	}
	for i, text := range slices.Concat(o.Policies, o.CheckpointingPolicies) {
		policy, err := sim.ParsePolicy(text)
		if err != nil {
			return nil, fmt.Errorf("policy %s: %w", text, err)
		}
		if slices.ContainsFunc(policies, func(p sim.Policy) bool { return p.Name == policy.Name }) {
			return nil, fmt.Errorf("two policies are called %q; name this one with NAME=", policy.Name)
		}
		policy.Checkpointing = i >= len(o.Policies)
		policies = append(policies, policy)
	}
	return policies, nil
}
