package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/signal"

	"github.com/preemptd/preemptd/internal/cli/serve"
)

type postgresCommand struct {
	DataDir     string   `placeholder:"DIR" type:"path" help:"The folder of the private Postgres (default: ~/.local/share/preemptd). A new one gets an empty database."`
	PostgresBin string   `placeholder:"DIR" type:"path" help:"The folder of initdb and postgres, if they are in no usual place."`
	Command     []string `arg:"" passthrough:"partial" help:"The client and its arguments."`
}

func (c *postgresCommand) Run(ctx context.Context) error {
	if c.Command[0] == "--" {
		c.Command = c.Command[1:]
	}
	if len(c.Command) == 0 {
		return errors.New("no command follows --")
	}
	// Ctrl-C is for the client: in psql it ends only the statement.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	err := serve.Database{Dir: c.DataDir, PostgresBin: c.PostgresBin}.RunClient(ctx, c.Command[0], c.Command[1:]...)
	if ended, ok := errors.AsType[*exec.ExitError](err); ok && ended.ExitCode() > 0 {
		return exitCode(ended.ExitCode())
	}
	return err
}
