package main

import (
	"context"
	"os"
	"time"

	"golang.org/x/term"

	"github.com/preemptd/preemptd/internal/sim"
	"github.com/preemptd/preemptd/internal/sim/simulate"
)

type simCommands struct {
	Simulate simulateCommand `cmd:"" help:"Compare preemption policies on a simulated cluster."`
}

type simulateCommand struct {
	Workload string `arg:"" optional:"" help:"Jobs as CSV, or Alibaba's pod list; - for standard input. Default: a built-in workload."`

	Seed     uint64        `default:"1" help:"Seed of the built-in workload and of node failures."`
	Seeds    int           `default:"1" help:"How many seeds to run, from --seed on."`
	Duration time.Duration `help:"Time to simulate. Default: 24h, or for a file until its last job could end."`
	JSON     bool          `help:"Print every figure as JSON."`
	Report   string        `placeholder:"FILE" help:"Also write one HTML page with plots."`

	Policy              []string `group:"Policies" sep:"none" placeholder:"NAME=JSON|FILE" help:"Add a policy, such as 'patient={\"patience\":\"2m\"}'. Repeatable."`
	CheckpointingPolicy []string `group:"Policies" sep:"none" placeholder:"NAME=JSON|FILE" help:"The same, with apps that checkpoint when warned."`
	Only                []string `group:"Policies" placeholder:"NAME" help:"The built-in policies to run, of none, yarn, fifo, default and checkpointing."`

	Nodes    []string      `group:"For a file of jobs" sep:"none" placeholder:"COUNT:SIZE" help:"Add nodes, such as 4:gpu=8,cpu=96. Repeatable."`
	Queue    []string      `group:"For a file of jobs" sep:"none" placeholder:"NAME:GUARANTEE" help:"Add a queue, such as ads:gpu=16. Repeatable."`
	Snapshot string        `group:"For a file of jobs" placeholder:"FILE" help:"Take the nodes and queues of this snapshot."`
	NodeList string        `group:"For a file of jobs" placeholder:"FILE" help:"Take the nodes of this node list from Alibaba's trace."`
	Save     time.Duration `group:"For a file of jobs" default:"20s" help:"Time to write a checkpoint, where a job states none."`
	Restore  time.Duration `group:"For a file of jobs" default:"30s" help:"Time to load a checkpoint, where a job states none."`

	Measure         string        `group:"Model" placeholder:"RESOURCE" help:"The resource in which work is counted. Default: GPUs, or else processors."`
	Interval        time.Duration `group:"Model" default:"3s" help:"Time between rounds."`
	KillDelay       time.Duration `group:"Model" default:"10s" help:"Time from a kill until its room is free."`
	Cautious        bool          `group:"Model" help:"Lend nothing while a queue is owed room that no claim holds."`
	FailureInterval time.Duration `group:"Model" default:"168h" help:"Mean time between failures of one node; 0 for none."`
}

func (c *simulateCommand) Run(ctx context.Context) error {
	options := simulate.Options{
		Seed: c.Seed, Seeds: c.Seeds, Duration: c.Duration, FailureInterval: c.FailureInterval,
		Scheduler: sim.Scheduler{Interval: c.Interval, KillDelay: c.KillDelay, Cautious: c.Cautious},
		Policies:  c.Policy, CheckpointingPolicies: c.CheckpointingPolicy, Only: c.Only,
		Workload: c.Workload, Snapshot: c.Snapshot, NodeList: c.NodeList, Nodes: c.Nodes, Queues: c.Queue,
		Measure: c.Measure, Save: c.Save, Restore: c.Restore,
		JSON: c.JSON, Report: c.Report,
	}
	if term.IsTerminal(int(os.Stderr.Fd())) {
		options.Progress = os.Stderr
	}
	return simulate.Run(ctx, options, os.Stdout)
}
