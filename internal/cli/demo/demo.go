// Package demo runs the service and feeds it from the simulator, in real time.
package demo

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/preemptd/preemptd/internal/cli/serve"
)

// Command is "preemptd demo". It has variables of its own for its data, so that those of serve never lead it to real data.
type Command struct {
	Listen      string `default:"127.0.0.1:8080" help:"The address to listen on."`
	Insecure    bool   `env:"PREEMPTD_DEMO_INSECURE" help:"Let other machines in although no token has been made."`
	DataDir     string `env:"PREEMPTD_DEMO_DATA_DIR" placeholder:"DIR" type:"path" help:"The folder of a private Postgres (default: ~/.cache/preemptd-demo)."`
	DatabaseURL string `env:"PREEMPTD_DEMO_DATABASE_URL" name:"database-url" placeholder:"URL" help:"A Postgres to use instead."`
	PostgresBin string `placeholder:"DIR" type:"path" help:"The folder of initdb and postgres, if they are in no usual place."`
	Token       string `env:"PREEMPTD_DEMO_TOKEN" help:"An admin token for the simulated scheduler. Without one, it makes its own once the service needs any."`
	Seed        uint64 `default:"1" help:"Seed of the workload."`
}

// Run serves and feeds until it is interrupted, and prints where to look.
func (c *Command) Run(ctx context.Context) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	defer stop()
	database := serve.Database{URL: c.DatabaseURL, Dir: c.DataDir, PostgresBin: c.PostgresBin}
	if database.URL == "" && database.Dir == "" {
		// Made-up rounds must not land in the audit trail that serve keeps.
		cache, err := os.UserCacheDir()
		if err != nil {
			return fmt.Errorf("%w, so give --data-dir", err)
		}
		database.Dir = filepath.Join(cache, "preemptd-demo")
	}
	token := &ownToken{database: database, secret: c.Token}
	group, running := errgroup.WithContext(ctx)
	group.Go(func() error {
		return serve.Run(running, serve.Options{
			Listen: c.Listen, Insecure: c.Insecure, Database: database,
			Logger: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
			Listening: func(url string) {
				fmt.Printf("A simulated cluster %q is running, with its history in %s. Stop it with Ctrl-C.\n"+
					"Console: %s/ui/\nMetrics: %s/metrics\n", clusterName, database, url, url)
				group.Go(func() error {
					if err := c.feed(running, url, token); running.Err() == nil {
						return err
					}
					return nil
				})
			},
		})
	})
	return errors.Join(group.Wait(), token.revoke(context.WithoutCancel(ctx)))
}
