package history_test

import (
	"fmt"
	"testing"

	"github.com/preemptd/preemptd/internal/store"
	"github.com/preemptd/preemptd/internal/testing/servicetest"
	"github.com/preemptd/preemptd/wire"
)

// seedHistory stores about this many preemptions and a third as many claims,
// over the last 30 days. Nine rounds in ten are of the cluster prod, and one in
// a thousand of rare. One round in 2,000 opens burst preemptions and the others
// 25, for three pairs out of 200 queues. Each has three quiet rounds after it.
func seedHistory(t testing.TB, url string, preemptions, burst int) {
	t.Helper()
	rounds := preemptions * 2000 / (1999*25 + burst)
	exec := func(statement string, arguments ...any) { servicetest.Exec(t, url, statement, arguments...) }
	exec(`
		INSERT INTO decisions (id, cluster, time, recorded_at, epoch, engine_version, changed, observe_only,
			warns, kills, cancels, unreserves, events, observed, claims, unserved, nodes, containers)
		SELECT id, CASE WHEN id / 4 % 1000 = 7 THEN 'rare' WHEN id / 4 % 10 = 3 THEN 'test' ELSE 'prod' END, at, at, 0, '1', id % 4 = 0, false,
		       CASE WHEN id % 4 > 0 THEN 0 WHEN id / 4 % 2000 = $1 % 2000 THEN $2 ELSE 25 END, 0, 0, 0, 0, 0, 0, 0, 5000, 80000
		FROM generate_series(1, 4 * $1::integer) id, LATERAL (SELECT now() - interval '30 days' * (1 - id / (4.0 * $1)) AS at) clock`,
		rounds, burst)
	exec(`SELECT setval('decision_ids', max(id)) FROM decisions`)
	exec(`INSERT INTO clusters (name, last_decision, recorded_at) SELECT cluster, max(id), max(recorded_at) FROM decisions GROUP BY 1`)
	const batch = 20_000
	for first := 1; first <= 4*rounds; first += batch {
		exec(`
			WITH opened AS (
				INSERT INTO preemptions (opened_decision, opened_at, recorded_at, deadline, closed_decision, closed_at, closed_recorded_at,
					age_seconds, lost_seconds, size, state, outcome, event, cluster, container, app, queue, node, partition,
					resources, selector, message, for_queue, for_app, for_request, app_user, for_user)
				SELECT id, time, recorded_at, time + interval '15s', id + 1, time + interval '20s', recorded_at + interval '20s',
				       600 + dice % 3000, dice % 600, (1 + dice % 8) / 4096.0,
				       CASE WHEN dice % 1000 = 0 THEN 'warned' WHEN dice % 10 = 1 AND victim > 0 THEN 'cancelled'
				            WHEN dice % 10 < 5 THEN 'released' ELSE 'killed' END::preemption_state,
				       CASE WHEN dice % 7 = 0 THEN 'completed' END, 'kill', cluster, 'c' || md5(id || '-' || n),
				       'app' || victim || '-' || id / 5000, 'q' || victim, 'node' || dice % 5000, '', '{"cpu": 4, "gpu": 1, "memory": 16384}', 'fit',
				       'Its queue uses 5120 cpu against a guarantee of 4096, and another request lacks 4 cpu on this node.',
				       'q' || claimant, 'app' || claimant || '-' || id / 5000, 'r' || n,
				       'user' || victim || '-' || id / 5000 % 5, 'user' || claimant || '-' || id / 5000 % 5
				FROM decisions, generate_series(1, warns) n, LATERAL (SELECT
					hashint8(id * 10000 + n) & 2147483647 AS dice,
					floor(200 * ((hashint8(id + n % 3) & 65535) / 65536::float8) ^ 3)::integer AS victim,
					floor(200 * ((hashint8(-id - n % 3) & 65535) / 65536::float8) ^ 3)::integer AS claimant) draw
				WHERE id >= $1 AND id < $2
				RETURNING *
			)
			INSERT INTO claims (opened_decision, opened_at, recorded_at, ready_at, count, state, cluster, app, request, node, queue, selector, victims,
				closed_decision, closed_at, closed_recorded_at)
			SELECT opened_decision, opened_at, recorded_at, CASE WHEN state <> 'cancelled' THEN opened_at + lost_seconds * interval '0.1s' END, 1,
			       CASE state WHEN 'warned' THEN 'waiting' WHEN 'cancelled' THEN 'dropped'
			            ELSE CASE WHEN lost_seconds % 20 = 0 THEN 'dropped' ELSE 'met' END END::claim_state,
			       cluster, for_app, for_request, node, for_queue, selector, ARRAY[container], closed_decision, closed_at, closed_recorded_at
			FROM opened WHERE age_seconds % 3 = 0`, first, first+batch)
	}
	exec(`VACUUM ANALYZE`)
}

// seedDepartments decides a round of prod that puts the 200 queues of seedHistory into 10 departments, q7 and q17 in d7.
func seedDepartments(t testing.TB, db *store.Store) {
	t.Helper()
	each := wire.Resources{"cpu": 100, "gpu": 10, "memory": 1 << 20}
	s := &wire.Snapshot{Cluster: "prod", Capacity: wire.Resources{"cpu": 20_000, "gpu": 2000, "memory": 200 << 20}, Apps: []wire.App{}}
	for i := range 10 {
		s.Queues = append(s.Queues, wire.Queue{Name: fmt.Sprint("d", i)})
	}
	for i := range 200 {
		s.Queues = append(s.Queues, wire.Queue{Name: fmt.Sprint("q", i), Parent: fmt.Sprint("d", i%10), Quota: wire.Quota{Guaranteed: each}})
	}
	servicetest.PlayRound(t, db, s)
}

// seedUsage stores 30 days of the shares of seedDepartments, as housekeeping leaves them.
func seedUsage(t testing.TB, url string) {
	t.Helper()
	servicetest.Exec(t, url, `
		INSERT INTO queue_hours (cluster, hour, queue, partition, resource, used, guaranteed, pending, below, slots)
		SELECT 'prod', hour, name, '', resource, 3600, 3600, 3600, 3600, array_fill(300::real, '{48}')
		FROM generate_series(date_bin('1 hour', now() - interval '30 days', 'epoch'), now() - interval '2 hours', '1 hour') hour,
		     (SELECT name, resource FROM queue_parents, unnest(ARRAY['', 'cpu', 'gpu', 'memory']) resource) shares
		ORDER BY hour`)
}
