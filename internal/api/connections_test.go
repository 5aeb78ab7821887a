package api_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/preemptd/preemptd/internal/cli/serve"
	"github.com/preemptd/preemptd/internal/store/postgres"
	st "github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/wire"
)

// useEverythingAtOnce fails unless each of several callers gets every answer, and its kill.
func useEverythingAtOnce(t *testing.T, replicas ...*st.Service) {
	var callers sync.WaitGroup
	for caller := range 6 {
		callers.Go(func() {
			name, service := fmt.Sprint("cluster-", caller), replicas[caller%len(replicas)]
			call := func(method, path string, body any, headers ...string) []byte {
				reply := service.Call(t, method, path, body, headers...)
				if reply.Status/100 != 2 {
					t.Errorf("%s %s: %d %s", method, path, reply.Status, reply.Body)
				}
				return reply.Body
			}
			app := "/clusters/" + name + "/apps/sweep"
			for _, second := range []int{0, 5, 5, 15} {
				reply := call("POST", "/decide", st.Contended(name, second), "Idempotency-Key", fmt.Sprint(second))
				if strings.Contains(string(reply), `"type":"kill"`) != (second == 15) {
					t.Errorf("second %d gives %s", second, reply)
				}
				call("POST", "/decide?dryRun=true", st.Contended(name, second))
				call("PUT", app+"/tasks/t/checkpoint", wire.Checkpoint{CheckpointID: "1"})
				call("POST", app+"/containers/old/outcome", wire.Outcome{Outcome: wire.OutcomeFailed})
				call("PATCH", "/clusters/"+name+"/policy", `{"set": {"backoff": "1m"}}`)
				for _, path := range []string{app + "/containers/new/preemption", "/preemptions", "/decisions", "/claims", "/waiting", "/report", "/metrics", "/readyz"} {
					call("GET", path, nil)
				}
			}
			call("POST", "/clusters/"+name+"/cancel", nil)
		})
	}
	callers.Wait()
	replicas[0].Call(t, "POST", decisionRoute(replicas[0].Decide(t, st.Contended("c", 0)).ID)+"/replay", nil).Expect(t, 200)
}

func TestPostgresAllowsOnlyThreeConnections(t *testing.T) {
	t.Parallel()
	address, role := st.Database(t), "test_"+strings.ToLower(rand.Text())
	st.Exec(t, address, fmt.Sprintf(`CREATE ROLE %s LOGIN CONNECTION LIMIT 3; GRANT CREATE ON SCHEMA public TO %[1]s`, role))
	t.Cleanup(func() { st.Exec(t, address, fmt.Sprintf(`DROP OWNED BY %s; DROP ROLE %[1]s`, role)) })
	useEverythingAtOnce(t, st.Start(t, func(o *serve.Options) { o.Database.URL = strings.Replace(address, "user=preemptd", "user="+role, 1) }))
}

// startPgBouncer pools two connections to a new Postgres in transaction mode, and changes no other default.
func startPgBouncer(t *testing.T) (address string) {
	folder := st.OpenFolder(t)
	database, err := postgres.Start(t.Context(), postgres.Options{Dir: folder, Settings: []string{"fsync=off"}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(database.Stop)
	home := filepath.Join(folder, "postgres")
	settings := fmt.Sprintf("[databases]\npostgres = host=%s port=5432 user=preemptd\n[pgbouncer]\n"+
		"unix_socket_dir = %[1]s\nauth_type = any\npool_mode = transaction\ndefault_pool_size = 2\n", home)
	file := filepath.Join(folder, "pgbouncer.ini")
	program, err := exec.LookPath("pgbouncer")
	if errors.Is(err, exec.ErrNotFound) {
		program = "/usr/sbin/pgbouncer"
	}
	command := exec.Command(program, file)
	if os.Geteuid() == 0 {
		owner, _ := exec.Command("stat", "-c", "%U", home).Output()
		command.Args = append(command.Args, "--user", strings.TrimSpace(string(owner)))
	}
	if err := errors.Join(os.WriteFile(file, []byte(settings), 0o644), command.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = command.Process.Kill(), command.Wait() })
	address = "postgres:///postgres?port=6432&user=preemptd&host=" + url.QueryEscape(home)
	st.Await(t, "PgBouncer listens", func() bool {
		conn, err := pgx.Connect(t.Context(), address)
		return err == nil && conn.Close(t.Context()) == nil
	})
	return address
}

func TestPgBouncerInTransactionMode(t *testing.T) {
	t.Parallel()
	address := startPgBouncer(t)
	service := st.Start(t, func(o *serve.Options) { o.Database.URL = address })
	useEverythingAtOnce(t, service, replicaOf(t, service))
}

func TestAReadOnlyDatabaseIsReportedAndLeft(t *testing.T) {
	t.Parallel()
	service := st.Start(t, func(o *serve.Options) { o.Logger = nil })
	service.Decide(t, st.Contended("c", 0))
	admin := st.Connect(t, service.DatabaseURL)
	run := func(statement string) {
		if _, err := admin.Exec(t.Context(), statement); err != nil {
			t.Fatal(err)
		}
	}
	setReadOnly := `ALTER DATABASE ` + admin.Config().Database + ` SET default_transaction_read_only = `
	run(setReadOnly + `on`)
	run(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()`)
	st.Await(t, "both routes name the cause", func() bool {
		return strings.Count(fmt.Sprintf("%s%s", service.Call(t, "GET", "/readyz", nil).Expect(t, 503).Body,
			service.Call(t, "POST", "/decide", st.Contended("c", 1)).Expect(t, 503).Body), "the database is read-only") == 2
	})
	service.Call(t, "GET", "/preemptions", nil).Expect(t, 200)
	run(setReadOnly + `off`)
	st.Await(t, "rounds are taken again", func() bool { return service.Call(t, "POST", "/decide", st.Contended("c", 2)).Status == 200 })
}
