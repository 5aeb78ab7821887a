package postgres_test

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/preemptd/preemptd/internal/store/postgres"
	st "github.com/preemptd/preemptd/internal/testing/servicetest"
)

func TestDataLastsInAnAwkwardFolder(t *testing.T) {
	t.Parallel()
	private := t.TempDir()
	if err := os.Chmod(private, 0o700); err != nil {
		t.Fatal(err)
	}
	options := postgres.Options{Dir: filepath.Join(private, `my "data", 100% é`, strings.Repeat("long", 40))}
	server, err := postgres.Start(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	defer server.Stop()
	st.Exec(t, server.URL, `CREATE TABLE kept AS SELECT 42`)
	expectKept := func(url string) {
		t.Helper()
		if got := st.Query[int](t, url, `TABLE kept`); got != 42 {
			t.Fatalf("got %d", got)
		}
	}
	borrow := func() {
		t.Helper()
		borrowed, err := postgres.Borrow(t.Context(), options)
		if err != nil {
			t.Fatal(err)
		}
		defer borrowed.Stop()
		expectKept(borrowed.URL)
	}

	if _, err := postgres.Start(t.Context(), options); !errors.Is(err, postgres.ErrInUse) {
		t.Fatalf("a second start gives %v", err)
	}
	borrow()
	expectKept(server.URL)

	pidFile := filepath.Join(options.Dir, "postgres", "postmaster.pid")
	before, _ := os.ReadFile(pidFile)
	pid, err := strconv.Atoi(strings.Fields(string(before))[0])
	if err != nil {
		t.Fatal(err)
	}
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	st.Await(t, "Postgres is back", func() bool {
		after, _ := os.ReadFile(pidFile)
		conn, err := pgx.Connect(t.Context(), server.URL)
		return err == nil && conn.Close(t.Context()) == nil && string(after) != string(before)
	})
	expectKept(server.URL)

	server.Stop()
	borrow()
	if _, err := os.Stat(pidFile); err == nil {
		t.Error("Postgres was left running")
	}
}

func TestAFolderThatCannotBeUsedIsExplainedAndLeftAlone(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ file, content, bin, says string }{
		{"PG_VERSION", "11\n", "", "its data is from Postgres 11"},
		{"PG_VERSION", "", "", "does not name a supported version"},
		{"notes.txt", "mine", "", "not Postgres's"},
		{"notes.txt", "mine", t.TempDir(), "apt-get install postgresql"},
	} {
		dir := t.TempDir()
		file := filepath.Join(dir, "postgres", c.file)
		if err := errors.Join(os.Mkdir(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(c.content), 0o600)); err != nil {
			t.Fatal(err)
		}
		if _, err := postgres.Start(t.Context(), postgres.Options{Dir: dir, Bin: c.bin}); err == nil || !strings.Contains(err.Error(), c.says) {
			t.Errorf("got %v, want %q", err, c.says)
		}
		if content, err := os.ReadFile(file); err != nil || string(content) != c.content {
			t.Errorf("%s was changed", c.file)
		}
	}
}
