package main

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/cli/job"
)

type jobCommands struct {
	Job runCommand `cmd:"" name:"run" help:"Run a command that saves its work when it is about to be preempted."`
}

type runCommand struct {
	URL   string `default:"http://127.0.0.1:8080" help:"The service's address."`
	Token string `help:"The app's token. Prefer the variable: other users can see flags."`

	Cluster   string `required:"" help:"The cluster, as the scheduler names it."`
	App       string `required:"" help:"The app's id."`
	Container string `required:"" help:"This run's id."`
	Task      string `required:"" help:"The name of the work across runs. Checkpoints are kept under it."`

	Signal            job.Signal    `default:"USR1" help:"The signal that asks the command to save its work."`
	AwaitHandler      bool          `default:"true" negatable:"" help:"Hold the signal back until the command has a handler for it."`
	Interval          time.Duration `default:"1s" help:"The time between heartbeats."`
	StartTimeout      time.Duration `default:"30s" help:"How long to ask for the task's checkpoint before giving up with exit code 75."`
	ReportTimeout     time.Duration `default:"30s" help:"How long to try to report the last checkpoint and the outcome."`
	ExitWithin        time.Duration `default:"30s" help:"The longest that the command takes to exit once it has saved. After a warning ends, only a later exit counts as completed."`
	PreemptedExitCode uint8         `placeholder:"CODE" help:"Exit with this, not the command's code, when it was preempted."`

	Command []string `arg:"" passthrough:"partial" help:"The command and its arguments."`
}

// runAttemptTimeout keeps one frozen replica from using up a warning's grace.
const runAttemptTimeout = 5 * time.Second

func (c *runCommand) Run(ctx context.Context) error {
	if c.Command[0] == "--" {
		c.Command = c.Command[1:]
	}
	switch {
	case len(c.Command) == 0:
		return errors.New("no command follows --")
	case c.Cluster == "" || c.App == "" || c.Container == "" || c.Task == "":
		return errors.New("--cluster, --app, --container and --task must not be empty")
	case c.Interval <= 0 || c.StartTimeout <= 0 || c.ReportTimeout <= 0:
		return errors.New("--interval, --start-timeout and --report-timeout must be above 0")
	case c.ExitWithin < 0:
		return errors.New("--exit-within must not be negative")
	}
	service, err := client.New(c.URL, client.WithToken(c.Token), client.WithAttempts(1), client.WithAttemptTimeout(runAttemptTimeout))
	if err != nil {
		return err
	}
	attempt := job.Job{
		App: service.App(c.Cluster, c.App), Container: c.Container, Task: c.Task, Command: c.Command,
		Signal: c.Signal, AwaitHandler: c.AwaitHandler, Interval: c.Interval,
		StartTimeout: c.StartTimeout, ReportTimeout: c.ReportTimeout, ExitWithin: c.ExitWithin,
		PreemptedExitCode: int(c.PreemptedExitCode), Log: os.Stderr,
	}
	return exitCode(attempt.Run(ctx))
}
