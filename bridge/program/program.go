// Package program is what the main of every bridge does: the common flags, the
// log, the metrics' port, signals and errors. Its commands are kong's.
package program

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/api/version"
	"github.com/preemptd/preemptd/internal/cli/completion"
	"github.com/preemptd/preemptd/internal/text/terminal"
)

// Program describes one bridge.
type Program struct {
	Name, Description string
	// Cluster and Listen are the defaults of those flags.
	Cluster, Listen string
}

// Main runs the command that the arguments name, and exits with 1 if it fails.
// Every flag is also a PREEMPTD_ variable. A command's Run may take a context,
// which ends on SIGINT or SIGTERM.
func (p Program) Main(commands any, options ...kong.Option) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := kong.Parse(commands, append(options,
		kong.Name(p.Name), kong.Description(p.Description), kong.Embed(&versionFlag{}),
		kong.Vars{"cluster": p.Cluster, "listen": p.Listen, "version": p.Name + " " + version.String()},
		completion.Option, kong.DefaultEnvars("PREEMPTD"), kong.BindTo(ctx, (*context.Context)(nil)),
	)...).Run()
	stop()
	if err != nil {
		for line := range strings.SplitSeq(p.Name+": "+err.Error(), "\n") {
			fmt.Fprintln(os.Stderr, terminal.Safe(line))
		}
		os.Exit(1)
	}
}

// Flags is for the command that runs the bridge to embed.
type Flags struct {
	URL      string        `default:"http://127.0.0.1:8080" help:"The address of the preemptd service."`
	Token    string        `help:"A scheduler's token for the service. Prefer the variable: other users can see flags."`
	Cluster  string        `default:"${cluster}" help:"The cluster's name in the service. No two clusters may share one."`
	Enforce  bool          `help:"Warn, hold and preempt. Without it the bridge only observes."`
	Interval time.Duration `default:"5s" help:"The time between rounds."`
	Listen   string        `default:"${listen}" help:"Where to serve /metrics and /healthz."`
}

// Connect checks the flags, and returns the service's client and the log.
func (f *Flags) Connect() (*client.Client, *slog.Logger, error) {
	if f.Interval < 100*time.Millisecond {
		return nil, nil, fmt.Errorf("--interval must be at least 100ms, not %s", f.Interval)
	}
	if f.Cluster == "" {
		return nil, nil, errors.New("--cluster must not be empty")
	}
	// The next round's snapshot is worth more than many tries with this one.
	service, err := client.New(f.URL, client.WithToken(f.Token), client.WithAttempts(2))
	return service, slog.New(slog.NewJSONHandler(os.Stderr, nil)), err
}

// Serve adds /metrics and /healthz to routes, and serves them until the server is closed.
func (f *Flags) Serve(routes *http.ServeMux, log *slog.Logger) (*http.Server, error) {
	listener, err := net.Listen("tcp", f.Listen)
	if err != nil {
		return nil, err
	}
	routes.Handle("GET /metrics", promhttp.Handler())
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	server := &http.Server{Handler: routes, ReadTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }()
	log.Info("listening", "address", listener.Addr().String(), "version", version.String())
	return server, nil
}

type versionFlag struct {
	Flag kong.VersionFlag `name:"version" env:"-" hidden:""`
}

// Version is the command that prints the version.
type Version struct{}

// Run prints it after the program's name.
func (Version) Run(parsed *kong.Context) error {
	_, err := fmt.Println(parsed.Model.Name, version.String())
	return err
}
