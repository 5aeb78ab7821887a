-- What operators read by the decisions' clock: costs, queues over time and shadow runs.
-- The first release writes none of it, and is not hindered by any of it.

-- first_for is the first claimant of a victim whose room later went to another.
ALTER TABLE preemptions ADD app_user text COLLATE "C", ADD for_user text COLLATE "C", ADD move_to text, ADD first_for jsonb;
ALTER TABLE claims ADD alternative bigint NOT NULL DEFAULT 0, ADD started_elsewhere boolean NOT NULL DEFAULT false;
ALTER TABLE queue_totals ADD claims_elsewhere bigint NOT NULL DEFAULT 0, ADD claims_wasted bigint NOT NULL DEFAULT 0;

-- This turns a period of decisions into one of recorded_at, so that no other table needs a second set of indexes.
CREATE INDEX decisions_by_time ON decisions (cluster, time) INCLUDE (recorded_at);

-- The Kubernetes bridge names a container namespace/pod/uid. A hash index would slow down where many share that part.
CREATE INDEX preemptions_by_pod ON preemptions (split_part(container, '/', 2)) WHERE container LIKE '%/%/%';

-- Whether a victim has gone for a claim that has ended.
CREATE FUNCTION victim_went(c claims) RETURNS boolean LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE
    victim text;
BEGIN
    FOREACH victim IN ARRAY c.victims LOOP
        -- OFFSET 0 keeps the search on the container, however many victims the app has had.
        IF EXISTS (SELECT FROM (SELECT * FROM preemptions WHERE container = victim OFFSET 0) p
                   WHERE (p.cluster, p.for_app, p.for_request) = (c.cluster, c.app, c.request)
                     AND p.state IN ('killed', 'released') AND p.event <> 'unreserve'
                     AND p.opened_decision < c.closed_decision AND (p.closed_decision IS NULL OR p.closed_decision > c.opened_decision))
        THEN
            RETURN true;
        END IF;
    END LOOP;
    RETURN false;
END $$;

-- Each queue's latest parent, or ''. A queue that has been removed keeps its place.
CREATE TABLE queue_parents (
    cluster text COLLATE "C" NOT NULL,
    name    text COLLATE "C" NOT NULL,
    parent  text COLLATE "C" NOT NULL,
    PRIMARY KEY (cluster, name)
);
CREATE INDEX queue_parents_by_parent ON queue_parents (cluster, parent);

-- Rounds do not write the three tables of sums. Housekeeping adds each hour once
-- its rows can no longer change, and readers take the rest from the rows.
CREATE TABLE summed (
    cluster text COLLATE "C" PRIMARY KEY,
    -- The sums hold all that this decision and the earlier ones opened.
    through bigint NOT NULL
);

CREATE TABLE preemption_sums (
    hour          timestamptz NOT NULL,
    recorded_hour timestamptz NOT NULL,
    cluster       text COLLATE "C" NOT NULL,
    queue         text COLLATE "C" NOT NULL,
    for_queue     text COLLATE "C" NOT NULL,
    warned        integer NOT NULL,
    killed        integer NOT NULL,
    released      integer NOT NULL,
    cancelled     integer NOT NULL,
    lost_seconds  double precision NOT NULL,
    saved_seconds double precision NOT NULL,
    work_lost     double precision NOT NULL,
    work_saved    double precision NOT NULL
);
CREATE INDEX preemption_sums_by_hour ON preemption_sums (hour);
CREATE INDEX preemption_sums_by_age ON preemption_sums (recorded_hour);

CREATE TABLE claim_sums (
    hour          timestamptz NOT NULL,
    recorded_hour timestamptz NOT NULL,
    cluster       text COLLATE "C" NOT NULL,
    queue         text COLLATE "C" NOT NULL,
    claims        integer NOT NULL,
    met           integer NOT NULL,
    dropped       integer NOT NULL,
    elsewhere     integer NOT NULL,
    wasted        integer NOT NULL,
    ready         integer NOT NULL,
    ready_seconds double precision NOT NULL
);
CREATE INDEX claim_sums_by_hour ON claim_sums (hour);
CREATE INDEX claim_sums_by_age ON claim_sums (recorded_hour);

CREATE TABLE cost_sums (
    hour          timestamptz NOT NULL,
    recorded_hour timestamptz NOT NULL,
    cluster       text COLLATE "C" NOT NULL,
    -- queue, pair, user or app. name is then '', the claimant's queue, the user or the app.
    kind          text COLLATE "C" NOT NULL,
    -- The row of the resource '' counts containers, and the others resource-seconds.
    resource      text COLLATE "C" NOT NULL,
    queue         text COLLATE "C" NOT NULL,
    name          text COLLATE "C" NOT NULL,
    lost          double precision NOT NULL,
    saved         double precision NOT NULL,
    caused        double precision NOT NULL
);
CREATE INDEX cost_sums_by_hour ON cost_sums (cluster, kind, resource, hour);
CREATE INDEX cost_sums_by_age ON cost_sums (recorded_hour);

-- Each round's standing, until housekeeping has added it to queue_hours.
CREATE TABLE queue_samples (
    cluster     text COLLATE "C" NOT NULL,
    decision_id bigint NOT NULL,
    time        timestamptz NOT NULL,
    recorded_at timestamptz NOT NULL,
    body        bytea NOT NULL,
    PRIMARY KEY (cluster, decision_id)
);
ALTER TABLE queue_samples ALTER body SET STORAGE EXTERNAL;

-- A share's amounts times the seconds for which they held, and its seconds below the guarantee.
-- In the row of the queue '', used is the seconds that any decision covered.
CREATE TABLE queue_hours (
    hour          timestamptz NOT NULL,
    recorded_hour timestamptz NOT NULL DEFAULT date_bin('1 hour', now(), 'epoch'),
    used          double precision NOT NULL,
    guaranteed    double precision NOT NULL,
    pending       double precision NOT NULL,
    below         double precision NOT NULL,
    cluster       text COLLATE "C" NOT NULL,
    queue         text COLLATE "C" NOT NULL,
    partition     text COLLATE "C" NOT NULL,
    resource      text COLLATE "C" NOT NULL,
    -- The same four, for each five minutes of the hour in turn.
    slots         real[] NOT NULL,
    PRIMARY KEY (cluster, queue, hour, partition, resource)
);
CREATE INDEX queue_hours_by_age ON queue_hours (recorded_hour);

CREATE TYPE shadow_state AS ENUM ('taken', 'spared', 'stand_in');

-- What observeOnly withheld, once for each victim, and what followed. No sum of real losses reads it.
CREATE TABLE shadow_preemptions (
    opened_decision    bigint NOT NULL,
    opened_at          timestamptz NOT NULL,
    recorded_at        timestamptz NOT NULL,
    deadline           timestamptz,
    -- The request's. With another, it is another wait.
    pending_since      timestamptz,
    wait_ended_at      timestamptz,
    ended_at           timestamptz,
    -- Null while later rounds still follow it.
    closed_at          timestamptz,
    closed_recorded_at timestamptz,
    age_seconds        bigint NOT NULL,
    lost_seconds       bigint NOT NULL,
    state              shadow_state NOT NULL,
    wait_outcome       text,
    event              text NOT NULL,
    cluster            text COLLATE "C" NOT NULL,
    container          text COLLATE "C" NOT NULL,
    app                text COLLATE "C" NOT NULL,
    app_user           text COLLATE "C",
    queue              text COLLATE "C" NOT NULL,
    node               text COLLATE "C" NOT NULL,
    resources          jsonb NOT NULL,
    selector           text NOT NULL,
    message            text NOT NULL,
    move_to            text,
    for_queue          text COLLATE "C",
    for_app            text COLLATE "C",
    for_user           text COLLATE "C",
    for_request        text COLLATE "C",
    PRIMARY KEY (opened_decision, container)
);
CREATE INDEX shadows_listed ON shadow_preemptions (cluster, state, recorded_at);
CREATE INDEX shadows_by_queue ON shadow_preemptions (queue, cluster, state, recorded_at);
CREATE INDEX shadows_by_app ON shadow_preemptions (app, cluster, state, recorded_at);
CREATE INDEX shadows_by_claimant ON shadow_preemptions (for_app, cluster, state, recorded_at) WHERE for_app IS NOT NULL;
CREATE INDEX shadows_by_container ON shadow_preemptions USING hash (container);
CREATE INDEX shadows_by_pod ON shadow_preemptions (split_part(container, '/', 2)) WHERE container LIKE '%/%/%';
CREATE INDEX shadows_open ON shadow_preemptions (cluster) WHERE closed_at IS NULL;
CREATE INDEX shadows_by_closing ON shadow_preemptions (closed_recorded_at) WHERE closed_recorded_at IS NOT NULL;
