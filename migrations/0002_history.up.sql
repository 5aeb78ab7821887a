-- What operators read: indexes for the lists, and hourly sums for the report.

ALTER TABLE policy_changes ADD reason text NOT NULL DEFAULT '';

-- A list merges one scan for each cluster and state, so that any mix of those
-- filters is an index range. The rest of the sort key is left out: a round's rows
-- then share an entry, which Postgres stores once. The column that varies most
-- comes first, which makes a round's inserts cheaper.
CREATE INDEX decisions_listed ON decisions (cluster, changed, recorded_at);

CREATE INDEX preemptions_listed ON preemptions (cluster, state, recorded_at);
CREATE INDEX preemptions_by_queue ON preemptions (queue, cluster, state, recorded_at);
CREATE INDEX preemptions_by_app ON preemptions (app, cluster, state, recorded_at);
CREATE INDEX preemptions_by_claimant ON preemptions (for_app, cluster, state, recorded_at) WHERE for_app IS NOT NULL;
CREATE INDEX preemptions_by_container ON preemptions USING hash (container);

CREATE INDEX claims_listed ON claims (cluster, state, recorded_at);
CREATE INDEX claims_by_queue ON claims (queue, cluster, state, recorded_at);
CREATE INDEX claims_by_app ON claims (app, cluster, state, recorded_at);

CREATE INDEX checkpoints_of_cluster ON checkpoints (cluster, recorded_at);
CREATE INDEX checkpoints_of_app ON checkpoints (app, recorded_at);
CREATE INDEX checkpoints_of_task ON checkpoints (task, recorded_at);

-- What the app reported of this run. Container ids may be reused, so a report
-- counts only if it comes near the time of the preemption, and the first one wins.
ALTER TABLE preemptions ADD outcome text;

CREATE FUNCTION attach_outcome() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM set_config('preemptd.correction', 'on', true);
    UPDATE preemptions SET outcome = NEW.outcome
    WHERE container = NEW.container AND outcome IS NULL AND state <> 'cancelled'
      AND (closed_recorded_at IS NULL OR closed_recorded_at > NEW.recorded_at - interval '10 minutes')
      AND opened_decision = (
          -- OFFSET 0 keeps the search on the container, however many preemptions its app has.
          SELECT max(opened_decision) FROM (SELECT * FROM preemptions WHERE container = NEW.container OFFSET 0) runs
          WHERE cluster = NEW.cluster AND app = NEW.app);
    RETURN NULL;
END $$;
CREATE TRIGGER attach_outcome AFTER INSERT ON outcomes FOR EACH ROW EXECUTE FUNCTION attach_outcome();

-- A task can complete between a snapshot and the commit of the warning made from it.
CREATE FUNCTION attach_early_outcomes() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    decisions bigint[];
    containers text[];
BEGIN
    SELECT array_agg(p.opened_decision), array_agg(p.container) INTO decisions, containers
    FROM written p, LATERAL (
        SELECT FROM outcomes o WHERE (o.cluster, o.app, o.container) = (p.cluster, p.app, p.container)
        AND o.outcome = 'completed' AND o.recorded_at + interval '1 minute' > p.recorded_at LIMIT 1) early
    WHERE p.state = 'released' AND p.outcome IS NULL;
    IF decisions IS NOT NULL THEN
        UPDATE preemptions SET outcome = 'completed'
        WHERE (opened_decision, container) IN (SELECT * FROM unnest(decisions, containers));
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER attach_early_outcomes AFTER UPDATE ON preemptions REFERENCING NEW TABLE AS written
    EXECUTE FUNCTION attach_early_outcomes();

-- What one preemption and one claim add to a report.
CREATE FUNCTION preemption_figures(state preemption_state, outcome text, age bigint, lost bigint, size double precision)
RETURNS TABLE (warned integer, killed integer, released integer, cancelled integer,
               lost_seconds bigint, saved_seconds bigint, work_lost double precision, work_saved double precision)
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT (state = 'warned')::integer, (state = 'killed')::integer,
           (state = 'released')::integer, (state = 'cancelled')::integer,
           gone, kept, gone * size, kept * size
    FROM (SELECT CASE WHEN state = 'killed' OR state = 'released' AND outcome IS DISTINCT FROM 'completed'
                      THEN lost ELSE 0 END AS gone) loss,
         LATERAL (SELECT CASE WHEN state IN ('killed', 'released') THEN greatest(age - gone, 0) ELSE 0 END AS kept) saving
$$;

CREATE FUNCTION claim_figures(state claim_state, opened_at timestamptz, ready_at timestamptz)
RETURNS TABLE (claims integer, met integer, dropped integer, ready integer, ready_seconds double precision)
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT 1, (state = 'met')::integer, (state = 'dropped')::integer, (ready_at IS NOT NULL)::integer,
           greatest(date_part('epoch', ready_at - opened_at), 0)
$$;

-- Those figures, summed by the hour of recorded_at. Rounds are the only writers
-- of the rows that are not corrections, and outcomes of those that are, so the
-- two cannot deadlock.
CREATE TABLE preemption_hours (
    hour          timestamptz NOT NULL,
    lost_seconds  bigint NOT NULL,
    saved_seconds bigint NOT NULL,
    work_lost     double precision NOT NULL,
    work_saved    double precision NOT NULL,
    warned        integer NOT NULL,
    killed        integer NOT NULL,
    released      integer NOT NULL,
    cancelled     integer NOT NULL,
    correction    boolean NOT NULL,
    cluster       text COLLATE "C" NOT NULL,
    queue         text COLLATE "C" NOT NULL,
    for_queue     text COLLATE "C" NOT NULL,
    PRIMARY KEY (hour, cluster, queue, for_queue, correction)
);

CREATE TABLE claim_hours (
    hour          timestamptz NOT NULL,
    ready_seconds double precision NOT NULL,
    claims        integer NOT NULL,
    met           integer NOT NULL,
    dropped       integer NOT NULL,
    ready         integer NOT NULL,
    cluster       text COLLATE "C" NOT NULL,
    queue         text COLLATE "C" NOT NULL,
    PRIMARY KEY (hour, cluster, queue)
);

-- Each runs once a statement, adding the new rows or taking away the old.
CREATE FUNCTION sum_preemptions() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    sign integer := TG_ARGV[0];
    from_outcome boolean := current_setting('preemptd.correction', true) IS NOT DISTINCT FROM 'on';
BEGIN
    INSERT INTO preemption_hours AS h (hour, cluster, queue, for_queue, correction,
        warned, killed, released, cancelled, lost_seconds, saved_seconds, work_lost, work_saved)
    SELECT date_bin('1 hour', p.recorded_at, 'epoch'), p.cluster, p.queue, coalesce(p.for_queue, ''), from_outcome,
           sign * sum(f.warned), sign * sum(f.killed), sign * sum(f.released), sign * sum(f.cancelled),
           sign * sum(f.lost_seconds), sign * sum(f.saved_seconds), sign * sum(f.work_lost), sign * sum(f.work_saved)
    FROM written p, preemption_figures(p.state, p.outcome, p.age_seconds, p.lost_seconds, p.size) f
    GROUP BY 1, 2, 3, 4
    ON CONFLICT (hour, cluster, queue, for_queue, correction) DO UPDATE SET
        warned = h.warned + excluded.warned, killed = h.killed + excluded.killed,
        released = h.released + excluded.released, cancelled = h.cancelled + excluded.cancelled,
        lost_seconds = h.lost_seconds + excluded.lost_seconds, saved_seconds = h.saved_seconds + excluded.saved_seconds,
        work_lost = h.work_lost + excluded.work_lost, work_saved = h.work_saved + excluded.work_saved;
    RETURN NULL;
END $$;
CREATE TRIGGER sum_inserted AFTER INSERT ON preemptions REFERENCING NEW TABLE AS written EXECUTE FUNCTION sum_preemptions(1);
CREATE TRIGGER sum_updated AFTER UPDATE ON preemptions REFERENCING NEW TABLE AS written EXECUTE FUNCTION sum_preemptions(1);
CREATE TRIGGER sum_replaced AFTER UPDATE ON preemptions REFERENCING OLD TABLE AS written EXECUTE FUNCTION sum_preemptions('-1');

CREATE FUNCTION sum_claims() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    sign integer := TG_ARGV[0];
BEGIN
    INSERT INTO claim_hours AS h (hour, cluster, queue, claims, met, dropped, ready, ready_seconds)
    SELECT date_bin('1 hour', c.recorded_at, 'epoch'), c.cluster, c.queue,
           sign * sum(f.claims), sign * sum(f.met), sign * sum(f.dropped), sign * sum(f.ready), sign * sum(f.ready_seconds)
    FROM written c, claim_figures(c.state, c.opened_at, c.ready_at) f
    GROUP BY 1, 2, 3
    ON CONFLICT (hour, cluster, queue) DO UPDATE SET
        claims = h.claims + excluded.claims, met = h.met + excluded.met, dropped = h.dropped + excluded.dropped,
        ready = h.ready + excluded.ready, ready_seconds = h.ready_seconds + excluded.ready_seconds;
    RETURN NULL;
END $$;
CREATE TRIGGER sum_inserted AFTER INSERT ON claims REFERENCING NEW TABLE AS written EXECUTE FUNCTION sum_claims(1);
CREATE TRIGGER sum_updated AFTER UPDATE ON claims REFERENCING NEW TABLE AS written EXECUTE FUNCTION sum_claims(1);
CREATE TRIGGER sum_replaced AFTER UPDATE ON claims REFERENCING OLD TABLE AS written EXECUTE FUNCTION sum_claims('-1');
