-- Replicas of earlier releases cannot run on this schema, so what only they used goes.
ALTER TABLE inputs DROP first_release;
DROP FUNCTION sum_preemptions, sum_claims CASCADE;
DROP TABLE preemption_hours, claim_hours;
DROP FUNCTION preemption_figures, claim_figures;

-- A document is its rows, the first whole and each later one a difference. Old rounds have no chain, and one row.
CREATE VIEW stored_inputs AS
SELECT decision_id, policy, context,
       coalesce((SELECT array_agg(snapshot ORDER BY decision_id) FROM input_chains WHERE chain = i.chain AND decision_id <= i.decision_id),
                ARRAY[i.snapshot]) AS snapshot,
       coalesce((SELECT array_agg(memory ORDER BY decision_id) FROM input_chains WHERE chain = i.chain AND decision_id <= i.decision_id),
                (SELECT ARRAY[body] FROM memories WHERE id = i.memory_id), '{""}') AS memory
FROM inputs i;

CREATE VIEW stored_answers AS
SELECT decision_id, cluster, idempotency_key, snapshot_sha256,
       coalesce((SELECT array_agg(body ORDER BY decision_id) FROM answer_chains WHERE chain = a.chain AND decision_id <= a.decision_id),
                ARRAY[a.body]) AS body
FROM answers a;

-- Who holds the token with this digest. There is always one row.
CREATE FUNCTION caller_of(digest bytea)
RETURNS TABLE (open boolean, id bigint, name text, role text, clusters text[], app text) LANGUAGE sql STABLE AS $$
    SELECT (SELECT min(id) FROM tokens WHERE issued_by IS NULL) IS NULL,
           coalesce(t.id, 0), coalesce(t.name, ''), coalesce(t.role, ''), t.clusters, coalesce(t.app, '')
    FROM (SELECT) always LEFT JOIN tokens t ON t.sha256 = digest AND t.revoked_at IS NULL AND (t.expires_at IS NULL OR t.expires_at > now())
$$;

-- The recorded_at between which a cluster's rows of a period lie, by either clock. The lists' indexes go by that.
-- OFFSET 0, here and in the queries that use these, keeps the planner from merging a subquery and leaving its index.
CREATE FUNCTION recorded_span(of_cluster text, since timestamptz, until timestamptz, by_decision boolean)
RETURNS TABLE (first timestamptz, last timestamptz) LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT since, until WHERE NOT by_decision
    UNION ALL
    SELECT min(recorded_at), max(recorded_at)
    FROM (SELECT recorded_at FROM decisions WHERE by_decision AND cluster = of_cluster AND time >= since AND time < until OFFSET 0) d
    HAVING by_decision
$$;

-- The parts of a period that the sums lack: its two ends outside the whole hours, and in those hours the newest decisions.
CREATE FUNCTION unsummed(of_cluster text, since timestamptz, first_hour timestamptz, last_hour timestamptz, until timestamptz, by_decision boolean)
RETURNS TABLE (period tstzrange, first timestamptz, last timestamptz, after bigint) LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT tstzrange(ends.since, ends.until), span.first, span.last, 0::bigint
    FROM (VALUES (since, first_hour), (last_hour, until)) ends (since, until), recorded_span(of_cluster, ends.since, ends.until, by_decision) span
    WHERE ends.since < ends.until
    UNION ALL
    SELECT tstzrange(first_hour, last_hour), min(recorded_at), max(recorded_at), through
    FROM (SELECT coalesce(max(through), 0) AS through FROM summed WHERE cluster = of_cluster) s,
         LATERAL (SELECT recorded_at FROM decisions WHERE (cluster, id) > (of_cluster, through) AND cluster <= of_cluster OFFSET 0) d
    WHERE first_hour < last_hour GROUP BY through
$$;

-- A queue and those below it. The queue '' stands for all, and gives only itself.
CREATE FUNCTION queues_below(of_cluster text, top text) RETURNS TABLE (name text) LANGUAGE sql STABLE PARALLEL SAFE AS $$
    WITH RECURSIVE below (name) AS (
        SELECT top COLLATE "C"
        UNION
        SELECT p.name FROM below, queue_parents p WHERE top <> '' AND p.cluster = of_cluster AND p.parent = below.name
    )
    SELECT name FROM below
$$;

-- What one preemption adds to a report. Naming every state makes a cluster's period a few ranges of an index.
CREATE VIEW preemption_figures AS
SELECT p.*, gone AS seconds_lost, kept AS seconds_saved
FROM preemptions p,
     LATERAL (SELECT CASE WHEN state = 'killed' OR state = 'released' AND outcome IS DISTINCT FROM 'completed' THEN lost_seconds ELSE 0 END AS gone) loss,
     LATERAL (SELECT CASE WHEN state IN ('killed', 'released') THEN greatest(age_seconds - gone, 0) ELSE 0 END AS kept) saving;

-- These three have the columns of the tables of sums, for one row each.
CREATE VIEW preemption_parts AS
SELECT opened_decision, opened_at, recorded_at, cluster, container, queue, coalesce(for_queue, '') AS for_queue,
       (state = 'warned')::integer AS warned, (state = 'killed')::integer AS killed,
       (state = 'released')::integer AS released, (state = 'cancelled')::integer AS cancelled,
       seconds_lost::float8 AS lost_seconds, seconds_saved::float8 AS saved_seconds, seconds_lost * size AS work_lost, seconds_saved * size AS work_saved
FROM preemption_figures WHERE state IN ('warned', 'killed', 'cancelled', 'released');

CREATE VIEW claim_parts AS
SELECT opened_decision, opened_at, recorded_at, cluster, app, request, node, queue,
       1 AS claims, (state = 'met')::integer AS met, (state = 'dropped')::integer AS dropped, started_elsewhere::integer AS elsewhere,
       (state = 'dropped' AND NOT started_elsewhere AND victim_went(c))::integer AS wasted,
       (ready_at IS NOT NULL)::integer AS ready, greatest(date_part('epoch', ready_at - opened_at), 0) AS ready_seconds
FROM claims c WHERE state IN ('waiting', 'ready', 'met', 'dropped');

-- Each victim, real or shadow, is shared out among those who lost and those who gained.
CREATE VIEW cost_parts AS
SELECT shadow, opened_decision, opened_at, recorded_at, cluster, app, for_app,
       side.kind COLLATE "C" AS kind, part.resource COLLATE "C" AS resource, side.queue, coalesce(side.name, '') AS name,
       part.lost * side.loses AS lost, part.saved * side.loses AS saved, part.lost * (1 - side.loses) AS caused
FROM (
    SELECT false AS shadow, opened_decision, opened_at, recorded_at, cluster, queue, app_user, app, for_queue, for_user, for_app, resources,
           seconds_lost AS lost, seconds_saved AS saved
    FROM preemption_figures WHERE state IN ('killed', 'released')
    UNION ALL
    SELECT true, opened_decision, opened_at, recorded_at, cluster, queue, app_user, app, for_queue, for_user, for_app, resources,
           lost_seconds, greatest(age_seconds - lost_seconds, 0)
    FROM shadow_preemptions WHERE state = 'taken'
) victim, LATERAL (VALUES
    ('queue', queue, NULL, 1), ('user', queue, app_user, 1), ('app', queue, app, 1), ('pair', queue, for_queue, 1),
    ('queue', for_queue, NULL, 0), ('user', for_queue, for_user, 0), ('app', for_queue, for_app, 0)
) side (kind, queue, name, loses), LATERAL (
    SELECT '', 1::float8, 0::float8 UNION ALL SELECT key, lost * value::float8, saved * value::float8 FROM jsonb_each_text(resources)
) part (resource, lost, saved)
WHERE side.queue IS NOT NULL;

-- What followed a shadow preemption. Container ids may be reused, so its outcome is
-- the first that was reported after it began, and no later than soon after it closed.
CREATE VIEW shadows_followed AS
SELECT s.*, followed_until, CASE WHEN for_app IS NULL THEN opened_at ELSE coalesce(wait_ended_at, followed_until) END AS waited_until,
       (SELECT outcome FROM outcomes o
        WHERE (o.cluster, o.app, o.container) = (s.cluster, s.app, s.container) AND s.ended_at IS NOT NULL
          AND o.recorded_at >= s.recorded_at AND o.recorded_at < coalesce(s.closed_recorded_at, now()) + interval '10 minutes'
        ORDER BY o.id LIMIT 1) AS outcome
FROM shadow_preemptions s, LATERAL (SELECT coalesce(closed_at, (SELECT time FROM clusters WHERE name = s.cluster)) AS followed_until) f;
