package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/preemptd/preemptd/internal/store"
	"github.com/preemptd/preemptd/internal/store/postgres"
)

// folderWait covers a `preemptd token` that has the data folder for a moment.
const folderWait = 5 * time.Second

// Database says where the data is: at URL, or else in a private Postgres in Dir.
type Database struct {
	URL string
	// Dir defaults to preemptd in the user's data folder.
	Dir string
	// PostgresBin is the folder of initdb and postgres, if they are in no usual place.
	PostgresBin string
	// Connections is the most that are opened.
	Connections int
}

// Borrow opens and migrates the database for a short command, whether or not a service is using it.
func (d Database) Borrow(ctx context.Context) (db *store.Store, done func(), err error) {
	if db, done, err = d.open(ctx, postgres.Borrow, postgres.Options{}); err != nil {
		return nil, nil, err
	}
	if err := db.Migrate(ctx); err != nil {
		done()
		return nil, nil, err
	}
	return db, done, nil
}

// RunClient runs a program such as pg_dump on the private Postgres, whether or not a
// service is using it. A new folder gets an empty database, and none is migrated.
func (d Database) RunClient(ctx context.Context, program string, arguments ...string) error {
	folder, err := d.folder()
	if err != nil {
		return err
	}
	private, err := postgres.Borrow(ctx, postgres.Options{Dir: folder, Bin: d.PostgresBin})
	if err != nil {
		return err
	}
	defer private.Stop()
	command := private.Command(ctx, program, arguments...)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	return command.Run()
}

func (d Database) own(ctx context.Context, logger *slog.Logger) (*store.Store, func(), error) {
	return d.open(ctx, postgres.Start, postgres.Options{Wait: folderWait, Logger: logger})
}

type starter func(context.Context, postgres.Options) (*postgres.Server, error)

func (d Database) open(ctx context.Context, start starter, options postgres.Options) (*store.Store, func(), error) {
	if d.URL != "" && d.Dir != "" {
		return nil, nil, errors.New("give --database-url or --data-dir, not both")
	}
	url, stop := d.URL, func() {}
	if url == "" {
		var err error
		if options.Dir, err = d.folder(); err != nil {
			return nil, nil, err
		}
		options.Bin = d.PostgresBin
		private, err := start(ctx, options)
		if err != nil {
			return nil, nil, err
		}
		url, stop = private.URL, private.Stop
	}
	db, err := store.Open(url, cmp.Or(d.Connections, store.DefaultConnections))
	if err != nil {
		stop()
		return nil, nil, err
	}
	return db, func() { db.Close(); stop() }, nil
}

// folder is Dir, or its default.
func (d Database) folder() (string, error) {
	if d.Dir != "" {
		return d.Dir, nil
	}
	if base := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(base) {
		return filepath.Join(base, "preemptd"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("%w, so give --data-dir or --database-url", err)
	}
	return filepath.Join(home, ".local", "share", "preemptd"), nil
}

// String says where the data is, and never holds a password.
func (d Database) String() string {
	if d.URL != "" {
		return "the database"
	}
	folder, _ := d.folder()
	return "the data folder " + folder
}
