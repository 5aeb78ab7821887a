package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/golang-migrate/migrate/v4"
	"github.com/golang-migrate/migrate/v4/database"
	migratepgx "github.com/golang-migrate/migrate/v4/database/pgx/v5"
	"github.com/golang-migrate/migrate/v4/source/iofs"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/preemptd/preemptd/migrations"
)

// migrationWait is how long a replica waits for another one's migration.
const migrationWait = time.Hour

// ErrSchemaNewer means that a later release has migrated the database.
var ErrSchemaNewer = errors.New("this program is older than the database's schema")

// Migrate brings the schema up to date. Replicas may call it at once: one
// migrates, and the others wait for it.
func (s *Store) Migrate(ctx context.Context) error {
	if err := s.pool.Ping(ctx); err != nil {
		return fmt.Errorf("connecting to the database: %w", err)
	}
	source, err := iofs.New(migrations.Files, ".")
	if err != nil {
		return err
	}
	connections := stdlib.OpenDB(*s.pool.Config().ConnConfig)
	defer connections.Close()
	driver, err := migratepgx.WithInstance(connections, &migratepgx.Config{})
	if err != nil {
		return fmt.Errorf("preparing to migrate: %w", cause(err))
	}
	defer driver.Close()
	migration, err := migrate.NewWithInstance("iofs", source, "pgx5", &atomicDriver{Driver: driver})
	if err != nil {
		return err
	}
	migration.LockTimeout = migrationWait
	switch err := migration.Up(); {
	case errors.Is(err, fs.ErrNotExist):
		version, _, _ := migration.Version()
		return fmt.Errorf("%w, which is at version %d: run a newer preemptd, or restore a backup", ErrSchemaNewer, version)
	case err != nil && !errors.Is(err, migrate.ErrNoChange):
		return fmt.Errorf("migrating the database: %w", cause(err))
	}
	s.migrated.Store(true)
	return nil
}

// cause drops golang-migrate's wrapping, which quotes the whole file and cannot be unwrapped.
func cause(err error) error {
	if wrapped, ok := errors.AsType[database.Error](err); ok {
		return wrapped.OrigErr
	}
	if wrapped, ok := errors.AsType[*database.Error](err); ok {
		return wrapped.OrigErr
	}
	return err
}

// atomicDriver records a migration's version in the migration's own transaction.
// Otherwise a crash between the two leaves the schema "dirty", for a person to mend.
type atomicDriver struct {
	database.Driver
	next int
}

func (d *atomicDriver) SetVersion(version int, _ bool) error {
	d.next = version
	return nil
}

func (d *atomicDriver) Run(migration io.Reader) error {
	record := fmt.Sprintf("\n;DELETE FROM schema_migrations; INSERT INTO schema_migrations VALUES (%d, false)", d.next)
	return d.Driver.Run(io.MultiReader(migration, strings.NewReader(record)))
}
