package store_test

import (
	"testing"

	"github.com/preemptd/preemptd/internal/testing/servicetest"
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
					resources, selector, message, for_queue, for_app, for_request)
				SELECT id, time, recorded_at, time + interval '15s', id + 1, time + interval '20s', recorded_at + interval '20s',
				       600 + dice % 3000, dice % 600, (1 + dice % 8) / 4096.0,
				       CASE WHEN dice % 1000 = 0 THEN 'warned' WHEN dice % 10 = 1 AND victim > 0 THEN 'cancelled'
				            WHEN dice % 10 < 5 THEN 'released' ELSE 'killed' END::preemption_state,
				       CASE WHEN dice % 7 = 0 THEN 'completed' END, 'kill', cluster, 'c' || md5(id || '-' || n),
				       'app' || victim || '-' || id / 5000, 'q' || victim, 'node' || dice % 5000, '', '{"cpu": 4, "memory": 16384}', 'fit',
				       'Its queue uses 5120 cpu against a guarantee of 4096, and another request lacks 4 cpu on this node.',
				       'q' || claimant, 'app' || claimant || '-' || id / 5000, 'r' || n
				FROM decisions, generate_series(1, warns) n, LATERAL (SELECT
					hashint8(id * 10000 + n) & 2147483647 AS dice,
					floor(200 * ((hashint8(id + n % 3) & 65535) / 65536::float8) ^ 3)::integer AS victim,
					floor(200 * ((hashint8(-id - n % 3) & 65535) / 65536::float8) ^ 3)::integer AS claimant) draw
				WHERE id >= $1 AND id < $2
				RETURNING *
			)
			INSERT INTO claims (opened_decision, opened_at, recorded_at, ready_at, count, state, cluster, app, request, node, queue, selector, victims)
			SELECT opened_decision, opened_at, recorded_at, CASE WHEN state <> 'cancelled' THEN opened_at + lost_seconds * interval '0.1s' END, 1,
			       CASE state WHEN 'warned' THEN 'waiting' WHEN 'cancelled' THEN 'dropped' ELSE 'met' END::claim_state,
			       cluster, for_app, for_request, node, for_queue, selector, ARRAY[container]
			FROM opened WHERE age_seconds % 3 = 0`, first, first+batch)
	}
	exec(`VACUUM ANALYZE`)
}
