// Command preemptd decides whom a shared cluster should preempt, and why.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/preemptd/preemptd/internal/api/version"
	"github.com/preemptd/preemptd/internal/cli/completion"
	"github.com/preemptd/preemptd/internal/cli/demo"
	"github.com/preemptd/preemptd/internal/cli/offline"
	"github.com/preemptd/preemptd/internal/cli/operate"
	"github.com/preemptd/preemptd/internal/freeze"
	"github.com/preemptd/preemptd/internal/preempt"
	"github.com/preemptd/preemptd/internal/sim/simulate"
	"github.com/preemptd/preemptd/internal/text/terminal"
)

type commands struct {
	Serve    serveCommand     `cmd:"" help:"Run the service."`
	Token    tokenCommands    `cmd:"" help:"Make, list and revoke tokens."`
	Postgres postgresCommand  `cmd:"" help:"Run psql, pg_dump or pg_restore on the private Postgres."`
	Decide   offline.Command  `cmd:"" help:"Decide one round from a file, with no server and no database."`
	Job      runCommand       `cmd:"" name:"run" help:"Run a command that saves its work when it is about to be preempted."`
	Operator operate.Commands `embed:""`
	Simulate simulate.Options `cmd:"" help:"Compare preemption policies on a simulated cluster."`
	Demo     demo.Command     `cmd:"" help:"Run the service with a simulated cluster, to try the console and the dashboard."`
	Version  versionCommand   `cmd:"" help:"Print the version."`

	VersionFlag kong.VersionFlag `name:"version" env:"-" hidden:""`
}

type versionCommand struct{}

func (versionCommand) Run() error {
	_, err := fmt.Println(versionLine())
	return err
}

func versionLine() string {
	return fmt.Sprintf("preemptd %s (engine %s)", version.String(), preempt.Version)
}

// exitCode ends the program with a chosen code and no message.
type exitCode int

func (code exitCode) Error() string { return fmt.Sprintf("exit code %d", int(code)) }

func main() {
	freeze.RunStage()
	if len(os.Args) == 1 {
		os.Args = append(os.Args, "--help")
	}
	command := kong.Parse(&commands{},
		kong.Name("preemptd"),
		kong.Description("Decides whom a shared cluster should preempt, and says why."),
		kong.Vars{"version": versionLine()},
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		completion.Option,
		kong.DefaultEnvars("PREEMPTD"),
		kong.BindTo(context.Background(), (*context.Context)(nil)),
	)
	err := command.Run()
	if code, ok := errors.AsType[exitCode](err); ok {
		os.Exit(int(code))
	}
	if err != nil {
		for line := range strings.SplitSeq("preemptd: "+err.Error(), "\n") {
			fmt.Fprintln(os.Stderr, terminal.Safe(line))
		}
		os.Exit(1)
	}
}
