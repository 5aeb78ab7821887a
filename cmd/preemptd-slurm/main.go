// Command preemptd-slurm makes a Slurm cluster obey preemptd, with no plug-in.
package main

import (
	"cmp"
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
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/preemptd/preemptd/client"
	"github.com/preemptd/preemptd/internal/api/version"
	"github.com/preemptd/preemptd/internal/slurm/batch"
	"github.com/preemptd/preemptd/internal/slurm/controller"
	"github.com/preemptd/preemptd/internal/text/phrase"
	"github.com/preemptd/preemptd/internal/text/terminal"
)

type commands struct {
	Run     runCommand     `cmd:"" default:"withargs" help:"Run the bridge. This is the default."`
	Check   checkCommand   `cmd:"" help:"Check the configuration, with no Slurm and no service."`
	Job     jobCommand     `cmd:"" help:"In a batch script, run a command with the job's token, and requeue the job once it has saved."`
	Version versionCommand `cmd:"" help:"Print the version."`
}

type configFlags struct {
	Config   string        `default:"/etc/preemptd/slurm.yaml" help:"The file of queues, accounts and policy."`
	Interval time.Duration `default:"5s" help:"The time between rounds."`
}

type runCommand struct {
	Flags       configFlags   `embed:""`
	URL         string        `default:"http://127.0.0.1:8080" help:"The address of the preemptd service."`
	Token       string        `help:"A scheduler's token for the service. Prefer the variable: other users can see flags."`
	Cluster     string        `default:"slurm" help:"The cluster's name in the service. No two clusters may share one."`
	Enforce     bool          `help:"Warn, hold and requeue. Without it the bridge only observes."`
	Takeover    time.Duration `default:"30s" help:"How long the cluster must have had no decision before this bridge leads."`
	Listen      string        `default:"127.0.0.1:8082" help:"Where to serve /metrics, /healthz and the jobs that ask for tokens."`
	JobURL      string        `name:"job-url" placeholder:"URL" help:"The service's address as the nodes see it, if that is not --url."`
	MungeSocket string        `placeholder:"PATH" help:"munged's socket, if it is not the default."`
}

func (c *runCommand) Run(ctx context.Context) error {
	switch {
	case c.Flags.Interval < 100*time.Millisecond:
		return fmt.Errorf("--interval must be at least 100ms, not %s", c.Flags.Interval)
	case c.Takeover < 2*c.Flags.Interval:
		return fmt.Errorf("--takeover is %s, and must be at least twice the interval of %s", c.Takeover, c.Flags.Interval)
	case c.Cluster == "":
		return errors.New("--cluster must not be empty")
	}
	// The next round's snapshot is worth more than many tries with this one.
	service, err := client.New(c.URL, client.WithToken(c.Token), client.WithAttempts(2))
	if err != nil {
		return err
	}
	log := slog.New(slog.NewJSONHandler(os.Stderr, nil))

	listener, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return err
	}
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.Handler())
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	routes.Handle("POST "+batch.Path, &batch.Granter{
		Munge: batch.Munge{Socket: c.MungeSocket}, Service: service, URL: cmp.Or(c.JobURL, c.URL), Cluster: c.Cluster, Log: log,
	})
	server := &http.Server{Handler: routes, ReadTimeout: 10 * time.Second}
	defer server.Close()
	go func() { _ = server.Serve(listener) }()
	log.Info("listening", "address", listener.Addr().String(), "version", version.String())

	return controller.Run(ctx, controller.Options{
		ConfigFile: c.Flags.Config, Service: service, Cluster: c.Cluster, Interval: c.Flags.Interval,
		Takeover: c.Takeover, Enforce: c.Enforce, Log: log, Metrics: prometheus.DefaultRegisterer,
	})
}

type checkCommand struct {
	Flags configFlags `embed:""`
	File  string      `arg:"" optional:"" help:"The file, in place of --config."`
}

func (c *checkCommand) Run() error {
	path := cmp.Or(c.File, c.Flags.Config)
	config, err := controller.LoadConfig(path, c.Flags.Interval)
	if err != nil {
		return err
	}
	fmt.Printf("%s is valid, with %s and %s.\n", terminal.Safe(path), phrase.Count(len(config.Queues), "queue"), phrase.Count(len(config.Accounts), "account"))
	for _, remark := range config.Remarks() {
		fmt.Println(terminal.Safe(remark))
	}
	return nil
}

type jobCommand struct {
	Script batch.Script `embed:""`
}

func (c *jobCommand) Run(ctx context.Context) error {
	code, err := c.Script.Execute(ctx)
	if err == nil {
		os.Exit(code)
	}
	return err
}

type versionCommand struct{}

func (versionCommand) Run() error {
	_, err := fmt.Println("preemptd-slurm", version.String())
	return err
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := kong.Parse(&commands{},
		kong.Name("preemptd-slurm"),
		kong.Description("Gives a Slurm cluster guarantees with borrowing, through preemptd and Slurm's own commands."),
		kong.DefaultEnvars("PREEMPTD"),
		kong.BindTo(ctx, (*context.Context)(nil)),
	).Run()
	stop()
	if err != nil {
		for line := range strings.SplitSeq("preemptd-slurm: "+err.Error(), "\n") {
			fmt.Fprintln(os.Stderr, terminal.Safe(line))
		}
		os.Exit(1)
	}
}
