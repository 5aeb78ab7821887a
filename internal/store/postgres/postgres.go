// Package postgres runs a private Postgres in a data folder, on a Unix socket
// that only the folder's owner can reach.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/jackc/pgx/v5/pgconn"
)

const (
	superuser = "preemptd"
	// longestSocketFolder leaves room for the socket's name in sun_path.
	longestSocketFolder = 85
	pollInterval        = 10 * time.Millisecond
)

// ErrInUse means that another process runs the folder's Postgres.
var ErrInUse = errors.New("another preemptd is using it")

// Options says where and how to run Postgres.
type Options struct {
	// Dir is the data folder. It is made if it is missing.
	Dir string
	// Bin is the folder of initdb and postgres. By default the usual places are searched.
	Bin string
	// Settings are further server settings, each as name=value.
	Settings []string
	// Wait is how long to wait for another process to give up Dir.
	Wait   time.Duration
	Logger *slog.Logger
}

func (o Options) blame(err error) error { return fmt.Errorf("the data folder %s: %w", o.Dir, err) }

// Server is a private Postgres that answers.
type Server struct {
	// URL names its database. It is good until Stop.
	URL string

	host     string
	options  Options
	programs installation
	lock     *flock.Flock
	// folder keeps a URL from shortPath valid.
	folder *os.File
	// stop is nil when the server is another process's.
	stop func()
}

// Start runs the Postgres of a data folder, first creating it if need be. It
// is started again if it dies, and on Linux it ends when this process does.
func Start(ctx context.Context, options Options) (*Server, error) {
	if options.Logger == nil {
		options.Logger = slog.New(slog.DiscardHandler)
	}
	s := &Server{options: options}
	if err := s.start(ctx); err != nil {
		s.Stop()
		return nil, options.blame(err)
	}
	return s, nil
}

func (s *Server) start(ctx context.Context) (err error) {
	if s.options.Dir, err = filepath.Abs(s.options.Dir); err != nil {
		return err
	}
	if err := os.MkdirAll(s.options.Dir, 0o700); err != nil {
		return err
	}
	s.lock = flock.New(filepath.Join(s.options.Dir, "preemptd.lock"))
	for giveUp := time.Now().Add(s.options.Wait); ; {
		locked, err := s.lock.TryLock()
		if err != nil {
			return err
		}
		if locked {
			break
		}
		if !time.Now().Before(giveUp) {
			return ErrInUse
		}
		if err := pause(ctx, pollInterval); err != nil {
			return err
		}
	}
	if err := s.prepareData(); err != nil {
		return err
	}
	if err := s.locate(); err != nil {
		return err
	}
	first, err := s.launch(ctx)
	if err != nil {
		return err
	}
	s.supervise(first)
	return nil
}

// Borrow gives a short-lived command the Postgres of a data folder: the one
// that a service is running there, or else one of its own.
func Borrow(ctx context.Context, options Options) (*Server, error) {
	if err := os.MkdirAll(options.Dir, 0o700); err != nil {
		return nil, options.blame(err)
	}
	// Borrowers take turns, so that none stops the server under another.
	turn := flock.New(filepath.Join(options.Dir, "borrow.lock"))
	if _, err := turn.TryLockContext(ctx, pollInterval); err != nil {
		return nil, options.blame(err)
	}
	for {
		s, err := Start(ctx, options)
		if err == nil {
			stop := s.stop
			s.stop = func() { stop(); _ = s.lock.Close(); _ = turn.Close() }
			return s, nil
		}
		if errors.Is(err, ErrInUse) {
			s = &Server{options: options, lock: turn}
			if s.locate() == nil && s.answers(ctx) {
				return s, nil
			}
			_ = s.folder.Close()
			err = pause(ctx, pollInterval)
		}
		if err != nil {
			_ = turn.Close()
			return nil, err
		}
	}
}

// Stop shuts Postgres down cleanly, unless it is another process's.
func (s *Server) Stop() {
	if s.stop != nil {
		s.stop()
	}
	_ = s.folder.Close()
	if s.lock != nil {
		_ = s.lock.Close()
	}
}

// Command is a client, such as psql or pg_dump, that finds this server by itself.
// The one that was installed with the server goes before any on the PATH.
func (s *Server) Command(ctx context.Context, program string, arguments ...string) *exec.Cmd {
	if beside, err := exec.LookPath(filepath.Join(s.programs.bin, program)); err == nil {
		program = beside
	}
	command := exec.CommandContext(ctx, program, arguments...)
	// The caller's PG* variables are about other servers.
	command.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "PG") })
	command.Env = append(command.Env, "PGHOST="+s.host, "PGPORT=5432", "PGUSER="+superuser, "PGDATABASE=postgres")
	return command
}

func (s *Server) dataPath() string { return filepath.Join(s.options.Dir, "postgres") }

func (s *Server) locate() error {
	host, err := filepath.Abs(s.dataPath())
	if err != nil {
		return err
	}
	if s.folder, err = os.Open(host); err != nil {
		return err
	}
	// People can give a plain path to psql, but a URL cannot carry every path.
	if len(host) > longestSocketFolder || strings.ContainsAny(host, ", ") {
		host = shortPath(s.folder)
	}
	s.host, s.URL = host, "postgres:///postgres?host="+url.QueryEscape(host)+"&port=5432&sslmode=disable&user="+superuser
	return nil
}

func (s *Server) answers(ctx context.Context) bool {
	connection, err := pgconn.Connect(ctx, s.URL)
	return err == nil && connection.Close(ctx) == nil
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
