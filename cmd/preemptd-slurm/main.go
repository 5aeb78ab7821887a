// Command preemptd-slurm makes a Slurm cluster obey preemptd, with no plug-in.
package main

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/preemptd/preemptd/bridge/program"
	"github.com/preemptd/preemptd/internal/slurm/batch"
	"github.com/preemptd/preemptd/internal/slurm/controller"
	"github.com/preemptd/preemptd/internal/text/phrase"
	"github.com/preemptd/preemptd/internal/text/terminal"
)

type commands struct {
	Run     runCommand      `cmd:"" default:"withargs" help:"Run the bridge. This is the default."`
	Check   checkCommand    `cmd:"" help:"Check the configuration, and compare it with Slurm's accounts."`
	Job     jobCommand      `cmd:"" help:"In a batch script, run a command with the job's token, and requeue the job once it has saved."`
	Version program.Version `cmd:"" help:"Print the version."`
}

type configFlag struct {
	Config string `default:"/etc/preemptd/slurm.yaml" help:"The file of queues, accounts and policy."`
}

type runCommand struct {
	configFlag
	program.Flags
	Takeover    time.Duration `help:"How long the cluster must have had no decision before this bridge leads. The default is six intervals, and at least 30s."`
	JobURL      string        `name:"job-url" placeholder:"URL" help:"The service's address as the nodes see it, if that is not --url."`
	MungeSocket string        `placeholder:"PATH" help:"munged's socket, if it is not the default."`
}

func (c *runCommand) Run(ctx context.Context) error {
	service, log, err := c.Connect()
	if err != nil {
		return err
	}
	takeover := cmp.Or(c.Takeover, max(30*time.Second, 6*c.Interval))
	if takeover < 2*c.Interval {
		return fmt.Errorf("--takeover is %s, and must be at least twice the interval of %s", takeover, c.Interval)
	}
	routes := http.NewServeMux()
	routes.Handle("POST "+batch.Path, &batch.Granter{
		Munge: batch.Munge{Socket: c.MungeSocket}, Service: service, URL: cmp.Or(c.JobURL, c.URL), Cluster: c.Cluster, Log: log,
	})
	server, err := c.Serve(routes, log)
	if err != nil {
		return err
	}
	defer server.Close()
	return controller.Run(ctx, controller.Options{
		ConfigFile: c.Config, Service: service, Cluster: c.Cluster, Interval: c.Interval,
		Takeover: takeover, Enforce: c.Enforce, Log: log, Metrics: prometheus.DefaultRegisterer,
	})
}

type checkCommand struct {
	configFlag
	Interval time.Duration `default:"5s" help:"The time between the bridge's rounds."`
	Draft    bool          `help:"Print a first configuration, made from Slurm's accounts and their shares."`
	File     string        `arg:"" optional:"" help:"The file, in place of --config."`
}

func (c *checkCommand) Run(ctx context.Context) error {
	if c.Draft {
		text, err := controller.Draft(ctx)
		fmt.Print(text)
		return err
	}
	path := cmp.Or(c.File, c.Config)
	config, err := controller.LoadConfig(path, c.Interval)
	if err != nil {
		return err
	}
	fmt.Printf("%s is valid, with %s and %s.\n", terminal.Safe(path), phrase.Count(len(config.Queues), "queue"), phrase.Count(len(config.Accounts), "account"))
	for _, remark := range append(config.Remarks(), controller.CompareWithSlurm(ctx, config)...) {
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

func main() {
	program.Program{
		Name: "preemptd-slurm", Cluster: "slurm", Listen: "127.0.0.1:8082",
		Description: "Gives a Slurm cluster guarantees with borrowing, through preemptd and Slurm's own commands.",
	}.Main(&commands{})
}
