package main

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"golang.org/x/term"

	"github.com/preemptd/preemptd/internal/cli/demo"
	"github.com/preemptd/preemptd/internal/cli/serve"
	"github.com/preemptd/preemptd/internal/sim/simulate"
)

type simCommands struct {
	Simulate simulateCommand `cmd:"" help:"Compare preemption policies on a simulated cluster."`
	Demo     demoCommand     `cmd:"" help:"Run the service with a simulated cluster, to try the console and the dashboard."`
}

type simulateCommand struct{ simulate.Options }

func (c *simulateCommand) Run(ctx context.Context) error {
	if term.IsTerminal(int(os.Stderr.Fd())) {
		c.Progress = os.Stderr
	}
	// Rounds make much garbage and keep little, so collecting less often is cheap.
	debug.SetGCPercent(400)
	return simulate.Run(ctx, c.Options, os.Stdout)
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
