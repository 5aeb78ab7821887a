package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/golang-migrate/migrate/v4"
	"github.com/golang-migrate/migrate/v4/database"
	"github.com/golang-migrate/migrate/v4/source/iofs"
	"github.com/jackc/pgx/v5"

	"github.com/preemptd/preemptd/internal/history"
	"github.com/preemptd/preemptd/migrations"
)

// treesVersion is the migration that needs what only Go can read out of the stored standings.
const treesVersion = 6

// ErrSchemaNewer means that a later release has migrated the database.
var ErrSchemaNewer = errors.New("this program is older than the database's schema")

// Migrate brings the schema up to date. Replicas may call it at once: one
// migrates, and the others wait for it.
func (s *Store) Migrate(ctx context.Context) error {
	conn, err := s.pool.Acquire(ctx)
	if err != nil {
		return fmt.Errorf("connecting to the database: %w", err)
	}
	// As the first connection it does not prepare its statements, so it is not kept.
	defer conn.Release()
	defer conn.Conn().Close(ctx)
	source, err := iofs.New(migrations.Files, ".")
	if err != nil {
		return err
	}
	migration, err := migrate.NewWithInstance("iofs", source, "preemptd", &migrator{ctx: ctx, conn: conn.Conn()})
	if err != nil {
		return err
	}
	switch err := migration.Up(); {
	case errors.Is(err, fs.ErrNotExist):
		version, _, _ := migration.Version()
		return fmt.Errorf("%w, which is at version %d: run a newer preemptd, or restore a backup", ErrSchemaNewer, version)
	case err != nil && !errors.Is(err, migrate.ErrNoChange):
		return fmt.Errorf("migrating the database: %w", err)
	}
	s.migrated.Store(true)
	return nil
}

// migrator is the part of a golang-migrate driver that Up uses. It locks, migrates
// and records the version in one transaction. The library's own driver holds its lock
// in a session, which a pooler does not keep, and a crash leaves its schema "dirty".
type migrator struct {
	database.Driver
	ctx  context.Context
	conn *pgx.Conn
	next int
}

func (*migrator) Lock() error   { return nil }
func (*migrator) Unlock() error { return nil }

func (m *migrator) SetVersion(version int, _ bool) error {
	m.next = version
	return nil
}

// Version knows a database of the first release by its tables. That release kept its
// version in schema_migrations, which another program may have written since, and
// and which is therefore left as it is.
func (m *migrator) Version() (version int, dirty bool, err error) {
	var recorded bool
	err = m.conn.QueryRow(m.ctx, `
		SELECT coalesce(bool_or(relname = 'preemptd_migrations'), false),
		       coalesce(max(array_position('{latest_checkpoints, preemption_hours, checkpoint_totals}', relname)), $1)
		FROM pg_class WHERE relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())`, database.NilVersion,
	).Scan(&recorded, &version)
	if err == nil && recorded {
		err = m.conn.QueryRow(m.ctx, `SELECT max(version) FROM preemptd_migrations`).Scan(&version)
	}
	return version, false, err
}

func (m *migrator) Run(migration io.Reader) error {
	statements, err := io.ReadAll(migration)
	if err != nil {
		return err
	}
	return pgx.BeginTxFunc(m.ctx, m.conn, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		if _, err := tx.Exec(m.ctx, `SELECT pg_advisory_xact_lock(hashtext('preemptd'), hashtext('migration'))`); err != nil {
			return err
		}
		version, _, err := m.Version()
		if err != nil || version >= m.next {
			return err
		}
		if err := checkMayCreate(m.ctx, tx); err != nil {
			return err
		}
		if version != database.NilVersion {
			// Every round starts at this table, so none can deadlock with the migration, provided that
			// the lock need not grow. The lesser one lets heartbeats read on.
			lock := `LOCK TABLE clusters IN EXCLUSIVE MODE`
			if bytes.Contains(statements, []byte("ALTER TABLE clusters")) {
				lock = `LOCK TABLE clusters IN ACCESS EXCLUSIVE MODE`
			}
			if _, err := tx.Exec(m.ctx, lock); err != nil {
				return err
			}
		}
		if _, err := tx.Exec(m.ctx, string(statements)+`;
			CREATE TABLE IF NOT EXISTS preemptd_migrations (version bigint PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())`); err != nil {
			return err
		}
		if _, err := tx.Exec(m.ctx, `INSERT INTO preemptd_migrations (version) VALUES ($1)`, m.next); err != nil || m.next != treesVersion {
			return err
		}
		return history.RecordTrees(m.ctx, tx)
	})
}

// checkMayCreate names the grant that is missing. From version 15 on, Postgres gives it only to a database's owner.
func checkMayCreate(ctx context.Context, tx pgx.Tx) error {
	var may bool
	var name, schema, role string
	err := tx.QueryRow(ctx, `
		SELECT has_schema_privilege(current_schema(), 'CREATE') IS TRUE,
		       quote_ident(current_database()), quote_ident(coalesce(current_schema(), 'public')), quote_ident(current_user)`,
	).Scan(&may, &name, &schema, &role)
	if err != nil || may {
		return err
	}
	return fmt.Errorf("permission denied for schema %s: connect to the database %s as its owner, and run: GRANT USAGE, CREATE ON SCHEMA %[1]s TO %[3]s", schema, name, role)
}
