package store_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/preemptd/preemptd/internal/store"
	st "github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/migrations"
)

func migrateOnce(t *testing.T, url string) error {
	db, err := store.Open(url, store.DefaultConnections)
	if err != nil {
		return err
	}
	defer db.Close()
	return db.Migrate(t.Context())
}

func TestMigration(t *testing.T) {
	t.Parallel()
	url := st.Database(t)
	st.Exec(t, url, `CREATE TABLE tokens ()`)
	if err := migrateOnce(t, url); err == nil || !strings.Contains(err.Error(), `"tokens" already exists`) || len(err.Error()) > 200 {
		t.Fatalf("a migration that must fail gives %v", err)
	}
	// It has left nothing half made, and no mark that a person must clear.
	st.Exec(t, url, `DROP TABLE tokens`)
	var replicas sync.WaitGroup
	for range 4 {
		replicas.Go(func() {
			if err := migrateOnce(t, url); err != nil {
				t.Error(err)
			}
		})
	}
	replicas.Wait()

	st.Exec(t, url, `INSERT INTO preemptd_migrations (version) VALUES (1000)`)
	if err := migrateOnce(t, url); !errors.Is(err, store.ErrSchemaNewer) {
		t.Errorf("a newer schema gives %v", err)
	}
}

// The first release could stop after any of its three migrations.
func TestAnotherProgramsVersionIsNeitherReadNorWritten(t *testing.T) {
	t.Parallel()
	files, _ := fs.Glob(migrations.Files, "*.sql")
	for released := range 4 {
		t.Run(fmt.Sprint(released, " migrations of the first release"), func(t *testing.T) {
			url := st.Database(t)
			for _, file := range files[:released] {
				statements, _ := migrations.Files.ReadFile(file)
				st.Exec(t, url, string(statements))
			}
			st.Exec(t, url, `CREATE TABLE schema_migrations AS SELECT 20240131 AS version, true AS dirty`)
			st.PlayRound(t, st.Store(t, url), st.Contended("c", 0))
			if theirs := st.Query[string](t, url, `SELECT string_agg(m::text, '') FROM schema_migrations m`); theirs != "(20240131,t)" {
				t.Errorf("schema_migrations now holds %s", theirs)
			}
			if applied := st.Query[int](t, url, `SELECT count(*) FROM preemptd_migrations`); applied != len(files)-released {
				t.Errorf("%d of %d migrations were applied", applied, len(files))
			}
		})
	}
}

func TestARoleThatMayNotCreateTablesIsToldTheGrant(t *testing.T) {
	t.Parallel()
	owner, role := st.Database(t), "Guest "+rand.Text()
	st.Exec(t, owner, fmt.Sprintf(`CREATE ROLE %q; REVOKE CREATE ON SCHEMA public FROM PUBLIC`, role))
	t.Cleanup(func() { st.Exec(t, owner, fmt.Sprintf(`DROP OWNED BY %q; DROP ROLE %[1]q`, role)) })
	guest := owner + "&role=" + url.PathEscape(role)
	_, grant, told := strings.Cut(fmt.Sprint(migrateOnce(t, guest)), "and run: ")
	if !told {
		t.Fatalf("it is told only %v", migrateOnce(t, guest))
	}
	st.Exec(t, owner, grant)
	if err := migrateOnce(t, guest); err != nil {
		t.Errorf("after %s: %v", grant, err)
	}
}
