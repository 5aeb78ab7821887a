// Package serve runs the service: its database, its listener and its housekeeping.
package serve

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/preemptd/preemptd/internal/api"
	"github.com/preemptd/preemptd/internal/api/version"
	"github.com/preemptd/preemptd/internal/store"
)

// The defaults of Options.
const (
	DefaultListen      = "127.0.0.1:8080"
	DefaultReadTimeout = time.Minute
)

const (
	headerTimeout = 10 * time.Second
	idleTimeout   = 2 * time.Minute
	headerBytes   = 32 << 10
	// drainMargin is how much longer than a round's limit a shutdown waits for requests.
	drainMargin   = 10 * time.Second
	retryInterval = time.Second
	pruneInterval = time.Minute
)

// Options configure the service. What is zero takes its default.
type Options struct {
	Database Database
	// Listen is host:port. Port 0 takes a free one.
	Listen string
	// Insecure allows an address beyond loopback while no token has been made.
	Insecure bool
	// RequireToken lets nobody in while no token has been made, unless Insecure is set.
	RequireToken bool
	// TLSCert and TLSKey are PEM files. They are read again when they change.
	TLSCert, TLSKey string
	// ReadTimeout is how long a caller has to send its request, and again to read the reply.
	ReadTimeout time.Duration
	Limits      api.Limits
	// Retention is nil for the default.
	Retention *store.Retention
	Logger    *slog.Logger
	// Listening, if set, is called with the base URL once requests can be sent.
	Listening func(url string)
}

// Run serves until ctx ends, and then lets the requests under way finish. If the
// database cannot be reached it answers 503, and goes on trying.
func Run(ctx context.Context, options Options) error {
	logger := cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	listener, url, err := listen(options, logger)
	if err != nil {
		return err
	}
	defer listener.Close()
	db, closeDatabase, err := options.Database.own(ctx, logger)
	if err != nil {
		return unlessStopped(ctx, err)
	}
	defer closeDatabase()

	prepare := func(ctx context.Context) error { return prepare(ctx, db, listener.Addr(), options, logger) }
	unprepared := prepare(ctx)
	if unprepared != nil && !worthRetrying(unprepared) {
		return unlessStopped(ctx, unprepared)
	}

	server := newServer(options, db, logger)
	group, running := errgroup.WithContext(ctx)
	group.Go(func() error {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	group.Go(func() error {
		<-running.Done()
		drain(server, cmp.Or(options.Limits.Round, api.DefaultRound)+drainMargin, logger)
		return nil
	})
	group.Go(func() error {
		for err := unprepared; err != nil; err = prepare(running) {
			if !worthRetrying(err) {
				return unlessStopped(running, err)
			}
			logger.Error("waiting for the database", "error", err)
			if !pause(running, retryInterval) {
				return nil
			}
		}
		group.Go(func() error { db.Watch(running, logChanges(logger)); return nil })
		group.Go(func() error { keepSumming(running, db, logger); return nil })
		keepPruning(running, db, *cmp.Or(options.Retention, new(store.DefaultRetention())), logger)
		return nil
	})
	logger.Info("listening", "url", url, "version", version.String())
	if options.Listening != nil {
		options.Listening(url)
	}
	return group.Wait()
}

func listen(options Options, logger *slog.Logger) (listener net.Listener, url string, err error) {
	var certificate *certificate
	if options.TLSCert != "" || options.TLSKey != "" {
		if certificate, err = loadCertificate(options.TLSCert, options.TLSKey, logger); err != nil {
			return nil, "", err
		}
	}
	if listener, err = net.Listen("tcp", cmp.Or(options.Listen, DefaultListen)); err != nil {
		return nil, "", fmt.Errorf("%w; choose another address with --listen", err)
	}
	if certificate == nil {
		return listener, "http://" + listener.Addr().String(), nil
	}
	config := &tls.Config{GetCertificate: certificate.current, NextProtos: []string{"h2", "http/1.1"}}
	return tls.NewListener(listener, config), "https://" + listener.Addr().String(), nil
}

func newServer(options Options, db *store.Store, logger *slog.Logger) *http.Server {
	patience := cmp.Or(options.ReadTimeout, DefaultReadTimeout)
	return &http.Server{
		Handler: api.New(api.Options{
			Store: db, Logger: logger, Limits: options.Limits, Insecure: options.Insecure, RequireToken: options.RequireToken,
		}),
		ReadHeaderTimeout: min(headerTimeout, patience),
		ReadTimeout:       patience,
		WriteTimeout:      patience + cmp.Or(options.Limits.Round, api.DefaultRound) + patience,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    headerBytes,
		ErrorLog:          slog.NewLogLogger(logger.Handler(), slog.LevelWarn),
	}
}

// prepare migrates the database, and refuses to expose a service that is open to all.
func prepare(ctx context.Context, db *store.Store, address net.Addr, options Options, logger *slog.Logger) error {
	if err := db.Migrate(ctx); err != nil {
		return err
	}
	open, err := db.IsOpen(ctx)
	switch {
	case err != nil || !open:
		return err
	case options.Insecure:
		logger.Warn("no token has been made and --insecure is set: anyone who can reach the service may order kills")
	case options.RequireToken:
		logger.Warn("no token has been made, so every caller is refused; make one with `preemptd token create`", "in", options.Database.String())
	case address.(*net.TCPAddr).IP.IsLoopback():
		logger.Info("no token has been made, so the service is open to this machine; `preemptd token create` closes it")
	default:
		return fmt.Errorf("no token has been made, so anyone who can reach %s could order kills: "+
			"make one with `preemptd token create`, listen on 127.0.0.1, or pass --insecure", address)
	}
	return nil
}

func worthRetrying(err error) bool { return store.Unavailable(err) && !store.Misconfigured(err) }

// unlessStopped drops the error of a start that was interrupted on purpose.
func unlessStopped(ctx context.Context, err error) error {
	select {
	case <-ctx.Done():
		return nil
	default:
		return err
	}
}

func drain(server *http.Server, patience time.Duration, logger *slog.Logger) {
	logger.Info("stopping")
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		logger.Warn("cutting off the requests that have not finished")
		_ = server.Close()
	}
}

// logChanges says when the database stops taking rounds, and when it takes them again.
func logChanges(logger *slog.Logger) func(error) {
	failing := false
	return func(err error) {
		if err != nil && !failing {
			logger.Error("the database cannot take rounds", "error", err)
		} else if err == nil && failing {
			logger.Info("the database is back")
		}
		failing = err != nil
	}
}

func keepPruning(ctx context.Context, db *store.Store, retention store.Retention, logger *slog.Logger) {
	for {
		removed, err := db.Prune(ctx, retention)
		if unlessStopped(ctx, err) != nil {
			logger.Error("retention failed", "error", err)
		} else if len(removed) > 0 {
			logger.Debug("retention", "removed", removed)
		}
		if !pause(ctx, pruneInterval) {
			return
		}
	}
}

// keepSumming runs beside retention, since it may have a long history to catch up on.
func keepSumming(ctx context.Context, db *store.Store, logger *slog.Logger) {
	for pause(ctx, pruneInterval) {
		if err := db.History().Summarize(ctx); unlessStopped(ctx, err) != nil {
			logger.Error("summing up for reports failed", "error", err)
		}
	}
}

// pause reports whether d passed before ctx ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
