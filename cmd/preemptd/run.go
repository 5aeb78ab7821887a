package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/cli/job"
)

type runCommand struct {
	URL   string `default:"http://127.0.0.1:8080" help:"The service's address."`
	Token string `help:"The app's token. Prefer the variable: other users can see flags."`

	Job job.Job `embed:""`

	FreezeCheck bool `env:"-" help:"Run no command, but say whether one could be frozen here. Exits with 1 if not."`
}

// runAttemptTimeout keeps one frozen replica from using up a warning's grace.
const runAttemptTimeout = 5 * time.Second

// check does the work of "required", which --freeze-check does not go with.
func (c *runCommand) check() error {
	if len(c.Job.Command) > 0 && c.Job.Command[0] == "--" {
		c.Job.Command = c.Job.Command[1:]
	}
	var missing []string
	for flag, value := range map[string]string{"--cluster": c.Job.Cluster, "--app": c.Job.AppID, "--container": c.Job.Container, "--task": c.Job.Task} {
		if value == "" {
			missing = append(missing, flag)
		}
	}
	slices.Sort(missing)
	switch {
	case c.Job.Freeze != nil && *c.Job.Freeze == "":
		return errors.New("--freeze must name a folder")
	case c.FreezeCheck:
	case len(missing) > 0:
		return fmt.Errorf("%s must be given, and must not be empty", strings.Join(missing, ", "))
	case len(c.Job.Command) == 0:
		return errors.New("no command follows --")
	case c.Job.Interval <= 0 || c.Job.StartTimeout <= 0 || c.Job.ReportTimeout <= 0:
		return errors.New("--interval, --start-timeout and --report-timeout must be above 0")
	case c.Job.ExitWithin < 0:
		return errors.New("--exit-within must not be negative")
	}
	return nil
}

func (c *runCommand) Run(ctx context.Context) error {
	if err := c.check(); err != nil {
		return err
	}
	if c.Job.Log = os.Stderr; c.FreezeCheck {
		if err := c.Job.CheckFreezing(os.Stdout); err != nil {
			return fmt.Errorf("jobs cannot be frozen here: %w", err)
		}
		return nil
	}
	service, err := client.New(c.URL, client.WithToken(c.Token), client.WithAttempts(1), client.WithAttemptTimeout(runAttemptTimeout))
	if err != nil {
		return err
	}
	c.Job.App = service.App(c.Job.Cluster, c.Job.AppID)
	return exitCode(c.Job.Run(ctx))
}
