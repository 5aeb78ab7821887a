-- Replicas of earlier releases cannot run on this schema, so what only they used goes.
ALTER TABLE inputs DROP first_release;
DROP FUNCTION sum_preemptions, sum_claims CASCADE;
DROP TABLE preemption_hours, claim_hours;
DROP FUNCTION preemption_figures, claim_figures;

-- units has the latest scale that was stated for each resource. waits is a digest of who waited in the last decision:
-- inputs.changed and answers.changed, which choose the longer retention, are now also set where that changes.
ALTER TABLE clusters ADD units jsonb NOT NULL DEFAULT '{}', ADD waits bytea;

-- The Kubernetes bridge did not state its units. Its history is known by its ids, namespace/pod/uid, or by memory in bytes beside pods.
UPDATE clusters SET units = '{"cpu": "milli", "memory": "bytes", "ephemeral-storage": "bytes"}' WHERE name IN (
    SELECT cluster FROM preemptions WHERE container LIKE '%/%/%' AND resources @> '{"pods": 1}'
    UNION SELECT cluster FROM shadow_preemptions WHERE container LIKE '%/%/%' AND resources @> '{"pods": 1}'
    UNION SELECT cluster FROM queue_hours WHERE resource IN ('memory', 'pods') GROUP BY cluster
          HAVING max(used + pending) FILTER (WHERE resource = 'memory') > 2 ^ 20 * nullif(max(used + pending) FILTER (WHERE resource = 'pods'), 0));

-- asked is what its app was told to do. The three given_up columns are those of the cluster's
-- last decision when the checkpoint that held its work was given up, and reports count that loss there.
ALTER TABLE preemptions ADD task text COLLATE "C", ADD asked text, ADD started_at timestamptz,
    ADD stateless boolean NOT NULL DEFAULT false, ADD frozen boolean NOT NULL DEFAULT false,
    ADD given_up_decision bigint, ADD given_up_at timestamptz, ADD given_up_recorded_at timestamptz;
CREATE INDEX preemptions_given_up ON preemptions (cluster, given_up_recorded_at) WHERE given_up_at IS NOT NULL;

-- These indexes were half of Postgres's work in a round of new warnings. What is still open is little, and is found by its state.
DROP INDEX preemptions_by_queue, preemptions_by_app, preemptions_by_claimant, claims_by_queue, claims_by_app;
CREATE INDEX preemptions_by_queue ON preemptions (queue, cluster, state, recorded_at) WHERE state <> 'warned';
CREATE INDEX preemptions_by_app ON preemptions (app, cluster, state, recorded_at) WHERE state <> 'warned';
CREATE INDEX preemptions_by_claimant ON preemptions (for_app, cluster, state, recorded_at) WHERE state <> 'warned' AND for_app IS NOT NULL;
CREATE INDEX claims_by_queue ON claims (queue, cluster, state, recorded_at) WHERE state IN ('met', 'dropped');
CREATE INDEX claims_by_app ON claims (app, cluster, state, recorded_at) WHERE state IN ('met', 'dropped');

ALTER TABLE shadow_preemptions ADD partition text COLLATE "C" NOT NULL DEFAULT '', ADD stateless boolean NOT NULL DEFAULT false;
ALTER TABLE checkpoints ADD frozen boolean NOT NULL DEFAULT false, ADD failed_restores integer NOT NULL DEFAULT 0, ADD failure text NOT NULL DEFAULT '';

-- Each container's last word on whether it can save its work.
CREATE TABLE savings (
    recorded_at timestamptz NOT NULL DEFAULT now(),
    grace_ns    bigint NOT NULL,
    able        boolean NOT NULL,
    cluster     text COLLATE "C" NOT NULL,
    app         text COLLATE "C" NOT NULL,
    container   text COLLATE "C" NOT NULL,
    reason      text NOT NULL,
    PRIMARY KEY (cluster, app, container)
);
CREATE INDEX savings_by_age ON savings (recorded_at);

-- A queue has a row for each parent that it has had, and together they cover all time. So that no
-- row of cost_sums or queue_hours spans two trees, a move within an hour begins a row whose hour is its time.
ALTER TABLE queue_parents ADD since timestamptz NOT NULL DEFAULT '-infinity', ADD until timestamptz NOT NULL DEFAULT 'infinity',
    DROP CONSTRAINT queue_parents_pkey, ADD PRIMARY KEY (cluster, name, since);

-- The sums lacked the partition. Housekeeping makes them again from the rows, and reports are right meanwhile.
TRUNCATE summed, preemption_sums, claim_sums, cost_sums;
ALTER TABLE cost_sums ADD partition text COLLATE "C" NOT NULL, ADD frozen double precision NOT NULL;

-- The seconds that decisions covered were kept for the cluster, and are now for each queue and partition, in used of the
-- resource ''. The queue '' has those with too many shares to record. A queue with a guarantee has a share for as long as it exists.
WITH covered AS (
    DELETE FROM queue_hours WHERE queue = '' RETURNING cluster, hour, recorded_hour, slots
), series AS (
    SELECT cluster, queue, partition, bool_or(guaranteed > 0) AS promised, min(hour) AS first, max(hour) AS last
    FROM queue_hours WHERE queue <> '' GROUP BY 1, 2, 3
)
INSERT INTO queue_hours (cluster, queue, partition, resource, hour, recorded_hour, used, guaranteed, pending, below, slots)
SELECT cluster, queue, partition, '', hour, recorded_hour, present.seconds, 0, 0, 0, present.slots
FROM series s JOIN covered c USING (cluster), LATERAL (
    SELECT sum(seconds::float8) AS seconds, array_agg(seconds ORDER BY n) AS slots FROM (
        SELECT n, CASE WHEN value = 0 OR NOT promised OR hour > first AND hour < last THEN value WHEN EXISTS (
            SELECT FROM queue_hours h WHERE (h.cluster, h.queue, h.hour, h.partition) = (s.cluster, s.queue, c.hour, s.partition)
            AND 0 < ANY(h.slots[n : n + 2])) THEN value ELSE 0 END AS seconds
        FROM unnest(c.slots) WITH ORDINALITY AS slot (value, n)) slot) present
WHERE NOT promised OR hour BETWEEN first AND last;

-- A chain is needed only up to the last round that names it.
DROP FUNCTION drop_unused_chains CASCADE;
CREATE FUNCTION trim_input_chains() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM input_chains c WHERE chain = ANY(ARRAY(SELECT DISTINCT chain FROM gone))
    AND NOT EXISTS (SELECT FROM inputs kept WHERE kept.chain = c.chain AND kept.decision_id + 0 >= c.decision_id);
    RETURN NULL;
END $$;
CREATE TRIGGER trim_chains AFTER DELETE ON inputs REFERENCING OLD TABLE AS gone EXECUTE FUNCTION trim_input_chains();
CREATE FUNCTION trim_answer_chains() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM answer_chains c WHERE chain = ANY(ARRAY(SELECT DISTINCT chain FROM gone))
    AND NOT EXISTS (SELECT FROM answers kept WHERE kept.chain = c.chain AND kept.decision_id + 0 >= c.decision_id);
    RETURN NULL;
END $$;
CREATE TRIGGER trim_chains AFTER DELETE ON answers REFERENCING OLD TABLE AS gone EXECUTE FUNCTION trim_answer_chains();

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
RETURNS TABLE (open boolean, id bigint, name text, role text, clusters text[], app text, revoked_at timestamptz, expired_at timestamptz)
LANGUAGE sql STABLE AS $$
    SELECT (SELECT min(id) FROM tokens WHERE issued_by IS NULL) IS NULL,
           coalesce(t.id, 0), coalesce(t.name, ''), coalesce(t.role, ''), t.clusters, coalesce(t.app, ''),
           t.revoked_at, CASE WHEN t.expires_at <= now() THEN t.expires_at END
    FROM (SELECT) always LEFT JOIN tokens t ON t.sha256 = digest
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

-- A queue and those below it, each with the time in which it was there. The queue '' stands for all, and gives only itself.
CREATE FUNCTION queues_below(of_cluster text, top text) RETURNS TABLE (name text, during tstzrange) LANGUAGE sql STABLE PARALLEL SAFE AS $$
    WITH RECURSIVE below (name, during) AS (
        SELECT top COLLATE "C", tstzrange('-infinity', 'infinity')
        UNION ALL
        SELECT p.name, below.during * tstzrange(p.since, p.until) FROM below, queue_parents p
        WHERE top <> '' AND p.cluster = of_cluster AND p.parent = below.name AND p.name <> top AND below.during && tstzrange(p.since, p.until)
    )
    SELECT name, during FROM below
$$;

-- The work that a preemption lost, and the work that it did not.
CREATE VIEW preemption_figures AS
SELECT p.*, gone AS seconds_lost, kept AS seconds_saved
FROM preemptions p,
     LATERAL (SELECT CASE WHEN state = 'killed' OR state = 'released' AND outcome IS DISTINCT FROM 'completed' THEN lost_seconds ELSE 0 END AS gone) loss,
     LATERAL (SELECT CASE WHEN state IN ('killed', 'released') AND NOT stateless THEN greatest(age_seconds - gone, 0) ELSE 0 END AS kept) saving;

-- These three have the columns of the tables of sums, for one row each. Naming every state makes a cluster's period a few ranges of an index.
CREATE VIEW preemption_parts AS
SELECT opened_decision, opened_at, recorded_at, cluster, container, queue, coalesce(for_queue, '') AS for_queue,
       (state = 'warned')::integer AS warned, (state = 'killed')::integer AS killed,
       (state = 'released')::integer AS released, (state = 'cancelled')::integer AS cancelled,
       seconds_lost::float8 AS lost_seconds, seconds_saved::float8 AS saved_seconds, seconds_lost * size AS work_lost, seconds_saved * size AS work_saved
FROM preemption_figures WHERE state IN ('warned', 'killed', 'cancelled', 'released')
UNION ALL
SELECT given_up_decision, given_up_at, given_up_recorded_at, cluster, container, queue, coalesce(for_queue, ''), 0, 0, 0, 0,
       seconds_saved::float8, -seconds_saved::float8, seconds_saved * size, -seconds_saved * size
FROM preemption_figures WHERE given_up_at IS NOT NULL;

CREATE VIEW claim_parts AS
SELECT opened_decision, opened_at, recorded_at, cluster, app, request, node, queue,
       1 AS claims, (state = 'met')::integer AS met, (state = 'dropped')::integer AS dropped, started_elsewhere::integer AS elsewhere,
       (state = 'dropped' AND NOT started_elsewhere AND victim_went(c))::integer AS wasted,
       (ready_at IS NOT NULL)::integer AS ready, greatest(date_part('epoch', ready_at - opened_at), 0) AS ready_seconds
FROM claims c WHERE state IN ('waiting', 'ready', 'met', 'dropped');

-- Each victim, real or shadow, is shared out among those who lost and those who gained.
CREATE VIEW cost_parts AS
SELECT shadow, opened_decision, opened_at, recorded_at, cluster, partition, app, for_app,
       side.kind COLLATE "C" AS kind, part.resource COLLATE "C" AS resource, side.queue, coalesce(side.name, '') AS name,
       part.lost * side.loses AS lost, part.saved * side.loses AS saved, part.saved * side.loses * frozen::integer AS frozen,
       part.lost * (1 - side.loses) AS caused
FROM (
    SELECT false AS shadow, opened_decision, opened_at, recorded_at, cluster, partition, queue, app_user, app, for_queue, for_user, for_app,
           resources, frozen, 1 AS victims, seconds_lost AS lost, seconds_saved AS saved
    FROM preemption_figures WHERE state IN ('killed', 'released')
    UNION ALL
    SELECT false, given_up_decision, given_up_at, given_up_recorded_at, cluster, partition, queue, app_user, app, for_queue, for_user, for_app,
           resources, frozen, 0, seconds_saved, -seconds_saved
    FROM preemption_figures WHERE given_up_at IS NOT NULL
    UNION ALL
    SELECT true, opened_decision, opened_at, recorded_at, cluster, partition, queue, app_user, app, for_queue, for_user, for_app,
           resources, false, 1, lost_seconds, CASE WHEN stateless THEN 0 ELSE greatest(age_seconds - lost_seconds, 0) END
    FROM shadow_preemptions WHERE state = 'taken'
) victim, LATERAL (VALUES
    ('queue', queue, NULL, 1), ('user', queue, app_user, 1), ('app', queue, app, 1), ('pair', queue, for_queue, 1),
    ('queue', for_queue, NULL, 0), ('user', for_queue, for_user, 0), ('app', for_queue, for_app, 0)
) side (kind, queue, name, loses), LATERAL (
    SELECT '', victims::float8, 0::float8 UNION ALL SELECT key, lost * value::float8, saved * value::float8 FROM jsonb_each_text(resources)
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
