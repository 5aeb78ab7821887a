package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/preemptd/preemptd/internal/api"
	"github.com/preemptd/preemptd/internal/cli/serve"
	"github.com/preemptd/preemptd/internal/store"
	"github.com/preemptd/preemptd/internal/text/moment"
)

type databaseFlags struct {
	DatabaseURL string `name:"database-url" placeholder:"URL" help:"The Postgres to use, as postgres://user:password@host/database."`
	DataDir     string `placeholder:"DIR" type:"path" help:"With no --database-url, the folder of a private Postgres (default: ~/.local/share/preemptd)."`
	PostgresBin string `placeholder:"DIR" type:"path" help:"The folder of initdb and postgres, if they are in no usual place."`
}

func (f databaseFlags) database() serve.Database {
	return serve.Database{URL: f.DatabaseURL, Dir: f.DataDir, PostgresBin: f.PostgresBin}
}

type serveCommand struct {
	Listen       string        `default:"127.0.0.1:8080" help:"The address to listen on."`
	Database     databaseFlags `embed:""`
	Insecure     bool          `help:"Let other machines in although no token has been made."`
	RequireToken bool          `help:"Let nobody in until a token has been made, not even from this machine. --insecure overrides it."`
	TLSCert      string        `name:"tls-cert" placeholder:"FILE" help:"Serve HTTPS with this PEM certificate chain."`
	TLSKey       string        `name:"tls-key" placeholder:"FILE" help:"The certificate's key."`
	LogLevel     slog.Level    `default:"info" help:"debug, info, warn or error."`
	LogFormat    string        `default:"text" enum:"text,json" help:"text or json."`

	MaxBody             serve.Size    `group:"Limits" default:"256MB" help:"The largest snapshot, before and after decompression."`
	MaxInFlight         serve.Size    `group:"Limits" placeholder:"SIZE" help:"The most bytes of snapshots in memory at once (default: half as much again as --max-body)."`
	MaxRate             int           `group:"Limits" default:"50000" help:"Requests a second, for each token."`
	RoundTimeout        time.Duration `group:"Limits" default:"10s" help:"The longest that a round may take once it is decoded."`
	ReadTimeout         time.Duration `group:"Limits" default:"1m" help:"The longest that a caller may take to send a request."`
	DatabaseConnections int           `group:"Limits" default:"21" help:"The most connections to Postgres, a third each for rounds, apps and operators."`

	KeepQuietRounds moment.Length `group:"Retention (0 keeps for ever)" default:"1h" help:"The input and reply of a round with no new event."`
	KeepInputs      moment.Length `group:"Retention (0 keeps for ever)" default:"7d" help:"The input of any other round, which replay needs."`
	KeepReplies     moment.Length `group:"Retention (0 keeps for ever)" default:"30d" help:"The reply of any other round."`
	KeepHistory     moment.Length `group:"Retention (0 keeps for ever)" default:"400d" help:"Summaries, preemptions, claims, outcomes and checkpoint records."`
}

func (c *serveCommand) Validate() error {
	switch {
	case c.MaxBody <= 0 || c.MaxRate <= 0 || c.RoundTimeout <= 0 || c.ReadTimeout <= 0:
		return errors.New("--max-body, --max-rate, --round-timeout and --read-timeout must be above 0")
	case cmp.Or(c.MaxInFlight, c.MaxBody) < c.MaxBody:
		return errors.New("--max-in-flight must be at least --max-body")
	case c.DatabaseConnections < 3:
		return errors.New("--database-connections must be at least 3")
	}
	return nil
}

func (c *serveCommand) Run(ctx context.Context) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	// A second signal ends the program at once.
	context.AfterFunc(ctx, stop)
	defer stop()

	logging := &slog.HandlerOptions{Level: c.LogLevel}
	var handler slog.Handler = slog.NewTextHandler(os.Stderr, logging)
	if c.LogFormat == "json" {
		handler = slog.NewJSONHandler(os.Stderr, logging)
	}
	slog.SetDefault(slog.New(handler))
	database := c.Database.database()
	database.Connections = c.DatabaseConnections
	limits := api.Limits{
		BodyBytes: int64(c.MaxBody), BytesInFlight: int64(c.MaxInFlight), RequestsPerSecond: c.MaxRate, Round: c.RoundTimeout,
	}
	serve.TuneCollector(limits)
	return serve.Run(ctx, serve.Options{
		Database: database, Listen: c.Listen, Insecure: c.Insecure, RequireToken: c.RequireToken,
		TLSCert: c.TLSCert, TLSKey: c.TLSKey, ReadTimeout: c.ReadTimeout, Limits: limits, Logger: slog.Default(),
		Retention: &store.Retention{
			QuietRounds: time.Duration(c.KeepQuietRounds), Inputs: time.Duration(c.KeepInputs),
			Replies: time.Duration(c.KeepReplies), History: time.Duration(c.KeepHistory),
		},
	})
}
