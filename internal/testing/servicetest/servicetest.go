// Package servicetest gives tests a real Postgres, a service on it, and the built program.
package servicetest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/preemptd/preemptd/internal/cli/serve"
	"github.com/preemptd/preemptd/internal/store"
	"github.com/preemptd/preemptd/internal/store/postgres"
)

// workspace is this process's Postgres and its folder.
type workspace struct {
	dir    string
	server *postgres.Server
}

// claimWorkspace takes the first free one of a row of folders. They outlive the
// tests, which saves the next run an initdb and a link. Postgres ends with the process.
var claimWorkspace = sync.OnceValues(func() (*workspace, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	for slot := 0; ; slot++ {
		w := &workspace{dir: filepath.Join(cache, "preemptd-test", fmt.Sprint(slot))}
		w.server, err = postgres.Start(context.Background(), postgres.Options{
			Dir:      w.dir,
			Settings: []string{"fsync=off", "full_page_writes=off", "max_connections=400", "max_wal_size=128MB"},
		})
		if errors.Is(err, postgres.ErrInUse) {
			continue
		}
		if err != nil {
			return nil, err
		}
		return w, w.dropLeftovers()
	}
})

func (w *workspace) dropLeftovers() error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, w.server.URL)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	rows, _ := conn.Query(ctx, `SELECT datname FROM pg_database WHERE datname LIKE 'test%'`)
	names, err := pgx.CollectRows(rows, pgx.RowTo[string])
	for _, name := range names {
		err = errors.Join(err, execute(w.server.URL, `DROP DATABASE `+name+` WITH (FORCE)`))
	}
	return err
}

func execute(url, statement string, arguments ...any) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement, arguments...)
	return err
}

// Database returns the URL of a new, empty database, which other processes can use too.
func Database(t testing.TB) (url string) {
	t.Helper()
	w, err := claimWorkspace()
	if err != nil {
		t.Fatal(err)
	}
	name := "test_" + strings.ToLower(rand.Text())
	Exec(t, w.server.URL, `CREATE DATABASE `+name)
	t.Cleanup(func() { Exec(t, w.server.URL, `DROP DATABASE `+name+` WITH (FORCE)`) })
	return strings.Replace(w.server.URL, "///postgres?", "///"+name+"?", 1)
}

// Exec runs SQL on the database at url.
func Exec(t testing.TB, url, statement string, arguments ...any) {
	t.Helper()
	if err := execute(url, statement, arguments...); err != nil {
		t.Fatalf("%.200s: %v", statement, err)
	}
}

// Service is a service in this process. It is open until a token is made.
type Service struct {
	URL, DatabaseURL string
	// Store has connections of its own to the service's database.
	Store *store.Store
	// Stop drains the service and waits for it. The test's end calls it too.
	Stop func()
}

// Start runs a service, on a new database unless a change names another.
func Start(t testing.TB, changes ...func(*serve.Options)) *Service {
	t.Helper()
	listening := make(chan string, 1)
	options := serve.Options{
		Listen:    "127.0.0.1:0",
		Logger:    slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelError})),
		Listening: func(url string) { listening <- url },
	}
	options.Limits.Round = time.Minute
	for _, change := range changes {
		change(&options)
	}
	if options.Database.URL == "" {
		options.Database.URL = Database(t)
	}

	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- serve.Run(ctx, options) }()
	s := &Service{DatabaseURL: options.Database.URL}
	select {
	case s.URL = <-listening:
	case err := <-ended:
		cancel()
		t.Fatalf("the service did not start: %v", err)
	}
	s.Stop = sync.OnceFunc(func() {
		// A connection that was dialled and never used would hold up the drain for five seconds.
		http.DefaultClient.CloseIdleConnections()
		cancel()
		if err := <-ended; err != nil {
			t.Errorf("the service failed: %v", err)
		}
	})
	t.Cleanup(s.Stop)
	s.Store = Store(t, s.DatabaseURL)
	return s
}

// Store opens and migrates the database at url until the test ends.
func Store(t testing.TB, url string) *store.Store {
	t.Helper()
	db, done, err := serve.Database{URL: url}.Borrow(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(done)
	return db
}

// Token makes a token, which closes the service, and returns its secret.
func (s *Service) Token(t testing.TB, grant store.Grant) string {
	t.Helper()
	issued, err := s.Store.CreateToken(t.Context(), grant)
	if err != nil {
		t.Fatal(err)
	}
	return issued.Token
}

var build = sync.OnceValues(func() (string, error) {
	w, err := claimWorkspace()
	if err != nil {
		return "", err
	}
	program := filepath.Join(w.dir, "preemptd")
	// The bridge's tests run in a module that lacks some of the program's dependencies.
	root, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/preemptd/preemptd").Output()
	if err != nil {
		return "", fmt.Errorf("finding preemptd's module: %w", err)
	}
	output, err := exec.Command("go", "build", "-C", strings.TrimSpace(string(root)), "-buildvcs=false", "-o", program, "./cmd/preemptd").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("building preemptd: %w\n%s", err, output)
	}
	return program, nil
})

// Binary returns the path of preemptd, built from this checkout.
func Binary(t testing.TB) string {
	t.Helper()
	program, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return program
}
