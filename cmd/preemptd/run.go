package main

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/cli/job"
)

type runCommand struct {
	URL   string `default:"http://127.0.0.1:8080" help:"The service's address."`
	Token string `help:"The app's token. Prefer the variable: other users can see flags."`

	Cluster string  `required:"" help:"The cluster, as the scheduler names it."`
	App     string  `required:"" help:"The app's id."`
	Job     job.Job `embed:""`
}

// runAttemptTimeout keeps one frozen replica from using up a warning's grace.
const runAttemptTimeout = 5 * time.Second

func (c *runCommand) Run(ctx context.Context) error {
	if c.Job.Command[0] == "--" {
		c.Job.Command = c.Job.Command[1:]
	}
	switch {
	case len(c.Job.Command) == 0:
		return errors.New("no command follows --")
	case c.Cluster == "" || c.App == "" || c.Job.Container == "" || c.Job.Task == "":
		return errors.New("--cluster, --app, --container and --task must not be empty")
	case c.Job.Interval <= 0 || c.Job.StartTimeout <= 0 || c.Job.ReportTimeout <= 0:
		return errors.New("--interval, --start-timeout and --report-timeout must be above 0")
	case c.Job.ExitWithin < 0:
		return errors.New("--exit-within must not be negative")
	}
	service, err := client.New(c.URL, client.WithToken(c.Token), client.WithAttempts(1), client.WithAttemptTimeout(runAttemptTimeout))
	if err != nil {
		return err
	}
	c.Job.App, c.Job.Log = service.App(c.Cluster, c.App), os.Stderr
	return exitCode(c.Job.Run(ctx))
}
