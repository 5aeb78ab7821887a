package main

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/preemptd/preemptd/internal/cli/demo"
	"github.com/preemptd/preemptd/internal/cli/serve"
	"github.com/preemptd/preemptd/internal/sim"
	"github.com/preemptd/preemptd/internal/sim/simulate"
)

type simCommands struct {
	Simulate simulateCommand `cmd:"" help:"Compare preemption policies on a simulated cluster."`
	Demo     demoCommand     `cmd:"" help:"Run the service with a simulated cluster, to try the console and the dashboard."`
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
	From     time.Duration `group:"For a file of jobs" help:"Start this long after the first job, with what is left of the earlier ones."`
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
		Measure: c.Measure, From: c.From, Save: c.Save, Restore: c.Restore,
		JSON: c.JSON, Report: c.Report,
	}
	if term.IsTerminal(int(os.Stderr.Fd())) {
		options.Progress = os.Stderr
	}
	// Rounds make much garbage and keep little, so collecting less often is cheap.
	debug.SetGCPercent(400)
	return simulate.Run(ctx, options, os.Stdout)
}

// demoCommand has variables of its own for its data, so that those of serve never lead it to real data.
type demoCommand struct {
	Listen      string `default:"127.0.0.1:8080" help:"The address to listen on."`
	Insecure    bool   `env:"PREEMPTD_DEMO_INSECURE" help:"Let other machines in although no token has been made."`
	DataDir     string `env:"PREEMPTD_DEMO_DATA_DIR" placeholder:"DIR" type:"path" help:"The folder of a private Postgres (default: ~/.cache/preemptd-demo)."`
	DatabaseURL string `env:"PREEMPTD_DEMO_DATABASE_URL" name:"database-url" placeholder:"URL" help:"A Postgres to use instead."`
	PostgresBin string `placeholder:"DIR" type:"path" help:"The folder of initdb and postgres, if they are in no usual place."`
	Token       string `env:"PREEMPTD_DEMO_TOKEN" help:"An admin token, once any has been made in the demo's database."`
	Seed        uint64 `default:"1" help:"Seed of the workload."`
}

func (c *demoCommand) Run(ctx context.Context) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	defer stop()
	return demo.Run(ctx, demo.Options{
		Service: serve.Options{
			Listen:   c.Listen,
			Insecure: c.Insecure,
			Database: serve.Database{URL: c.DatabaseURL, Dir: c.DataDir, PostgresBin: c.PostgresBin},
			Logger:   slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
		},
		Token: c.Token,
		Seed:  c.Seed,
	}, os.Stdout)
}
